use rutile::iseq::IseqKind;
use rutile::sym;
use rutile::vm::Vm;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let mut arguments = std::env::args().skip(1).filter(|argument| !argument.starts_with("--"));
    let (source, path) = match arguments.next().expect("a script") {
        flag if flag == "-e" => (arguments.next().expect("a program").into_bytes(), flag),
        path => (std::fs::read(&path).expect("a readable script"), path),
    };
    let (status, _vm) = Vm::run(|vm| {
        vm.define_constant(vm.object_class(), sym!("ARGV"), vm.array_from(arguments.map(|text| vm.utf8(&text))));
        let outcome = vm.run_file(&source, path.as_bytes(), IseqKind::Main);
        vm.finish(outcome)
    });
    std::process::exit(status)
}
