//! The `date` library: Date and DateTime.

mod strptime;

crate::core_library!("date", "date.rb");
crate::core_library!("date", "date_time.rb");
crate::core_library!("date", "fields.rb");
crate::core_library!("date", "parse.rb");
crate::core_library!("date", "zones.rb");
