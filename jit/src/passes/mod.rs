//! The optimiser.

use crate::ir::Function;

/// Renumbers blocks, values and states; frame ids and program counters stay.
pub fn optimize(function: &mut Function) {
    function.compact();
}
