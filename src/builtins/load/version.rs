//! The `RUBY_*` constants, and the same under `Ruby`.

use crate::builtins::prelude::*;

const VERSION: &str = "4.0.6";
const ENGINE_VERSION: &str = env!("CARGO_PKG_VERSION");
/// Of the Ruby release that this one follows.
const RELEASE_DATE: &str = "2026-07-14";
pub const COPYRIGHT: &str = "rutile - Copyright (C) The Rutile contributors";

fn platform() -> String {
    format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS)
}

/// `RUBY_DESCRIPTION`
pub fn description() -> String {
    format!("rutile {ENGINE_VERSION} (ruby {VERSION}) +PRISM [{}]", platform())
}

#[initializer(Ruby)]
fn declare(vm: &mut Vm, ruby: Class) -> Result<()> {
    let text = |text: &str| vm.ascii(text).frozen(vm).value();
    let constants = [
        ("RUBY_VERSION", text(VERSION)),
        ("RUBY_PATCHLEVEL", Value::fixnum(0)),
        ("RUBY_RELEASE_DATE", text(RELEASE_DATE)),
        ("RUBY_REVISION", text(ENGINE_VERSION)),
        ("RUBY_PLATFORM", text(&platform())),
        ("RUBY_ENGINE", text("rutile")),
        ("RUBY_ENGINE_VERSION", text(ENGINE_VERSION)),
        ("RUBY_COPYRIGHT", text(COPYRIGHT)),
        ("RUBY_DESCRIPTION", text(&description())),
    ];
    for (name, value) in constants {
        vm.define_constant(vm.object_class(), vm.symbols.intern(name), value);
        vm.define_constant(ruby, vm.symbols.intern(name.trim_start_matches("RUBY_")), value);
    }
    Ok(())
}
