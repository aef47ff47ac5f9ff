//! Process, Signal and ENV, and Kernel's methods that start and end processes.

mod clock;
mod environment;
mod etc;
mod identity;
mod signal;
mod spawn;
mod title;

crate::core_source!("process.rb");
crate::core_source!("command.rb");
crate::core_source!("signal.rb");
crate::core_source!("identity.rb");
crate::core_source!("environment.rb");
crate::core_library!("etc", "etc.rb");
crate::core_library!("rutile/process_times", "times.rb");
