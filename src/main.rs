//! The `rutile` program.

#[global_allocator]
static ALLOCATOR: rutile::Allocator = rutile::Allocator;

/// Rust's own start-up allocates before `main`.
// SAFETY: the section holds pointers to C functions, which the loader calls; this one needs nothing of Rust's runtime.
#[used]
#[unsafe(link_section = ".init_array")]
static PREPARE_ALLOCATOR: extern "C" fn() = rutile::Allocator::prepare;

fn main() {
    std::process::exit(rutile::cli::main())
}
