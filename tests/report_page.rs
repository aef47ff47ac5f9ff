//! The page of `--jit-report` as a browser shows it. It needs `chromium` on the `PATH`.

mod support;

use std::fs;
use std::process::Command;

const PROGRAM: &str = r#"def twice(x) = x + x # </script><script>document.title = "taken"</script><b>
def long(x) = twice(x) + twice(x + 1) * twice(x + 2) - twice(x + 3) * twice(x + 4) +
  twice(x + 5) * x
9.times { long(1) }
[:long, :twice].each { RubyVM::JIT.compile(method(_1)) }
twice(0.5)"#;

/// Does what a reader would, and leaves what it sees in place of the page.
const READER: &str = r##"<script>
  const link = document.querySelector(".timeline a"), unit = document.querySelector(link.hash);
  const wasOpen = unit.open;
  link.click();
  const rows = [...unit.querySelectorAll("section:first-child [data-line]")];
  const row = rows.find(row => row.textContent.includes("twice(x + 5)"));
  row.dispatchEvent(new MouseEvent("mouseover", { bubbles: true }));
  row.click();
  const columns = [...unit.querySelectorAll("pre")];
  document.documentElement.textContent = JSON.stringify({
    title: document.title,
    opened: [wasOpen, unit.open],
    linked: columns.map(column => column.querySelector(".linked") != null),
    scrolled: columns[3].scrollTop > 0,
    text: rows.some(row => row.textContent.endsWith('"taken"<' + "/script><b>")),
    mark: unit.querySelector("mark").textContent,
    fetched: performance.getEntriesByType("resource").length,
  });
</script>"##;

#[test]
fn the_columns_are_linked_and_source_stays_text() {
    let folder = format!("{}/report_page", env!("CARGO_TARGET_TMPDIR"));
    let path = format!("{folder}/report.html");
    fs::create_dir_all(&folder).unwrap();
    let outcome =
        support::run(support::rutile().arg(format!("--jit-report={path}")).args(["-e", PROGRAM]), support::TIME_LIMIT);
    assert!(outcome.status.success(), "{}", outcome.ending());
    fs::write(&path, fs::read_to_string(&path).unwrap() + READER).unwrap();

    let mut browser = Command::new("chromium");
    browser.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ]);
    browser.args(["--disable-component-update", "--disable-sync", &format!("--user-data-dir={folder}/profile")]);
    // SAFETY: `geteuid` has no preconditions. Chromium does not start as root with its sandbox.
    browser.args((unsafe { libc::geteuid() } == 0).then_some("--no-sandbox"));
    let seen = support::run(browser.args(["--dump-dom", &path]), support::TIME_LIMIT);
    let expected = concat!(
        r#"{"title":"Rutile JIT report","opened":[false,true],"linked":[true,true,true,true],"scrolled":true,"#,
        r#""text":true,"mark":"1 exit: `+` expected Integer, got Float","fetched":0}"#
    );
    assert!(seen.stdout.contains(expected), "{}\n{}", seen.stdout, seen.ending());
}
