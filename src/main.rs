//! The `rutile` program.

#[global_allocator]
static ALLOCATOR: rutile::Allocator = rutile::Allocator;

fn main() {
    rutile::Allocator::prepare();
    std::process::exit(rutile::cli::main())
}
