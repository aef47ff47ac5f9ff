//! Runs the `.ir` files of this folder. Each names its passes, and shows a function before and after them.
//!
//! `all` is the whole pipeline, and `clean` the passes that tidy up. `BLESS=1` rewrites what follows `--- after`.

use rutile_jit::ir::{Function, verify};
use rutile_jit::passes::{Pass, optimize, run_passes};
use std::fs;
use std::path::Path;

const CLEAN: [Pass; 4] = [Pass::Params, Pass::Simplify, Pass::DeadCode, Pass::Blocks];

fn passes_named(name: &str) -> Vec<Pass> {
    let is_named = |pass: &Pass| format!("{pass:?}").eq_ignore_ascii_case(&name.replace('_', ""));
    if name == "clean" { CLEAN.into() } else { vec![Pass::ALL.into_iter().find(is_named).expect(name)] }
}

fn output(head: &str) -> Result<String, String> {
    let (comment, before) = head.split_once("--- before\n").ok_or("no `--- before`")?;
    let names = comment.lines().find_map(|line| line.strip_prefix("passes: ")).ok_or("no `passes:`")?;
    let mut function: Function = before.parse()?;
    verify(&function)?;
    if names == "all" {
        optimize(&mut function);
    } else {
        run_passes(&mut function, &names.split(", ").flat_map(passes_named).collect::<Vec<_>>())?;
    }
    verify(&function)?;
    verify(&function.to_string().parse()?)?;
    Ok(function.to_string())
}

#[test]
fn snapshots() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut failures = Vec::new();
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "ir")) {
        let text = fs::read_to_string(&path).unwrap();
        let (head, expected) = text.split_once("\n--- after\n").unwrap_or((&text, ""));
        match output(head) {
            Ok(actual) if actual == expected => {}
            Ok(actual) if std::env::var_os("BLESS").is_some() => {
                fs::write(path, format!("{head}\n--- after\n{actual}")).unwrap()
            }
            Ok(actual) | Err(actual) => failures.push(format!("{}:\n{actual}", path.display())),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
