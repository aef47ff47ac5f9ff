//! The IR as text, for dumps and tests.
//!
//! ```text
//! b0(v0: Any):
//!   s0 = state[f0 pc4] v0, _
//!   v1 = guard[Fixnum] v0 @s0
//!   v2 = unbox_int v1
//!   v3 = less v2, 10
//!   branch v3, b1(#nil), b1(v1)
//! ```
//!
//! Constants stand in place: `10`, `1.5` and `true` are unboxed, and `#10`, `#nil` and `#0x7f00:String` are Ruby
//! values. States and virtual values come before their first use.

mod names;
mod parse;
mod print;
