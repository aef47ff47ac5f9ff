//! Numeric, Integer, Float, Rational, Complex and Math, and the conversions between numbers and text.

pub mod arithmetic;
mod bits;
mod coercion;
mod conversion;
mod exact;
mod float;
mod fourier_product;
mod integer;
mod long;
mod math;
mod parse;
mod rounding;
mod text;
mod vector_product;

pub use arithmetic::{compare, float_mod, integer_op};
pub use coercion::{coerce_binary, coerce_comparison, coerce_relation};
pub use conversion::{to_float, to_integer};
pub use exact::{is_rational, rational, rational_parts};
pub use parse::{digit_value, parse_integer};
pub use text::{fixnum_text, float_to_s, with_float_text, write_float, write_integer};

crate::core_source!("numeric.rb");
crate::core_source!("rational.rb");
crate::core_source!("complex.rb");
