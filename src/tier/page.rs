//! `--jit-report`: one HTML page with the warm-up, the findings, and each unit from source to machine code.
//!
//! Every row of a unit's four columns carries the source line that it belongs to, which is what links them.

use super::diagnosis::Findings;
use super::dump::{Dump, Row};
use super::names;
use super::unit::Unit;
use crate::heap::Gc;
use crate::iseq::{Label, describe_instruction};
use crate::vm::{Code, Vm};
use foldhash::{HashMap, HashSet};
use rutile_jit::Compiled;
use std::fmt::Write;
use std::time::Duration;

const TEMPLATE: &str = include_str!("page.html");
/// Source past this many lines of one method is left out: the top level of a script can be thousands.
const MAX_SOURCE_LINES: usize = 400;

/// Text, since the unit may be gone by the time the page is written.
pub struct Record {
    title: String,
    /// Since the JIT started.
    installed_at: Duration,
    compile_time: Duration,
    size: usize,
    /// Source, instructions, IR and machine code.
    columns: [Vec<Row>; 4],
}

impl Record {
    pub fn new(vm: &Vm, unit: Gc<Unit>, compiled: &Compiled, ir: &str, times: (Duration, Duration)) -> Self {
        let frames = unit.blueprint.get().map_or(&[][..], |blueprint| &blueprint.frames);
        let machine_code = compiled
            .asm
            .iter()
            .flat_map(|listing| Dump::new(vm, &unit, &compiled.exits, false).rows(listing, compiled.bytes()));
        let columns = [source(vm, frames), instructions(vm, frames), ir_rows(vm, frames, ir), machine_code.collect()];
        Self { title: unit.title(vm), installed_at: times.0, compile_time: times.1, size: compiled.size(), columns }
    }
}

/// Each ISeq once, however often it was inlined.
fn distinct(frames: &[Gc<Code>]) -> impl Iterator<Item = Gc<Code>> {
    let mut seen = HashSet::default();
    frames.iter().copied().filter(move |code| seen.insert(std::rc::Rc::as_ptr(&code.iseq)))
}

fn source(vm: &Vm, frames: &[Gc<Code>]) -> Vec<Row> {
    let (mut rows, mut shown) = (Vec::new(), HashSet::default());
    for code in distinct(frames).filter(|code| !code.is_core) {
        let (lines, span) = (names::source_lines(vm, code.script), code.iseq.span);
        let start = rows.len();
        for number in (span.first_line.max(1)..=span.last_line).take(MAX_SOURCE_LINES) {
            let place = format!("{}:{number}", code.script.path.text(vm));
            if let Some(text) = lines.get(number as usize - 1).filter(|_| shown.insert(place.clone())) {
                rows.push(Row { place: Some(place), text: format!("{number:>4}  {text}") });
            }
        }
        if rows.len() > start {
            rows.insert(start, Row { place: None, text: format!("# {}", code.label(vm)) });
        }
    }
    rows
}

fn instructions(vm: &Vm, frames: &[Gc<Code>]) -> Vec<Row> {
    let mut rows = Vec::new();
    let (core, own): (Vec<_>, Vec<_>) = distinct(frames).partition(|code| code.is_core);
    for code in own.into_iter().chain(core) {
        rows.push(Row { place: None, text: format!("# {}", code.label(vm)) });
        rows.extend((0..code.slots.len() as u32).map(Label).map(|pc| Row {
            place: names::user_position(vm, code, pc),
            text: describe_instruction(&code.script.script, &code.iseq, &vm.symbols, pc),
        }));
    }
    rows
}

/// An instruction belongs to the line of its frame state, or else to that of the last one that had a state.
fn ir_rows(vm: &Vm, frames: &[Gc<Code>], ir: &str) -> Vec<Row> {
    let definition = |text: &str| {
        let (name, rest) = text.trim().split_once(" = state[f")?;
        let (frame, pc) = rest.split_once(']')?.0.split_once(" pc")?;
        Some((
            name.to_owned(),
            names::user_position(vm, *frames.get(frame.parse::<usize>().ok()?)?, Label(pc.parse().ok()?)),
        ))
    };
    let (mut states, mut place) = (HashMap::default(), None);
    let rows = ir.lines().map(|text| {
        if let Some((name, own)) = definition(text) {
            place.clone_from(&own);
            states.insert(name, own);
        } else if let Some(own) = text.rsplit_once(" @").and_then(|(_, state)| states.get(state)) {
            place.clone_from(own);
        }
        Row { place: place.clone(), text: text.into() }
    });
    rows.collect()
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

pub fn render(counters: &[(&str, u64)], findings: &[Findings], records: &[Record], elapsed: Duration) -> String {
    let ranked = |wanted| findings.iter().filter(move |list| list.name == wanted).flat_map(|list| list.tally.ranked());
    let mut body = String::from("<dl>");
    for (name, count) in counters {
        let (name, figure) = match name.rsplit_once('_') {
            Some((name, "percent")) => (name, format!("{count}%")),
            Some((name, "us")) => (name, format!("{:.1?}", Duration::from_micros(*count))),
            _ => (*name, count.to_string()),
        };
        let _ = write!(body, "<div><dt>{}<dd>{figure}</div>", name.replace('_', " "));
    }
    let _ = write!(
        body,
        "</dl><h2>Warm-up</h2><p>When each unit was being compiled, in a run of {elapsed:.1?}.<div class=timeline>"
    );
    for (index, record) in records.iter().enumerate() {
        let share = |time: Duration| 100.0 * time.div_duration_f64(elapsed);
        let (left, width) =
            (share(record.installed_at.saturating_sub(record.compile_time)), share(record.compile_time));
        let title = escape(&record.title);
        let _ = write!(
            body,
            "<a href=#unit{index}><span>{title}</span><b><i style=\"left:{left:.2}%;width:{width:.2}%\"></i></b></a>"
        );
    }
    body += "</div>";
    for (list, ranked) in
        findings.iter().map(|list| (list, list.tally.ranked())).filter(|(_, ranked)| !ranked.is_empty())
    {
        let _ = write!(body, "<h2>{} <small>{}</small></h2><table>", list.heading(), list.unit);
        for (count, place, what) in ranked {
            let _ = write!(body, "<tr><td>{count}<td>{}<td>{}", escape(place), escape(what));
        }
        body += "</table>";
    }

    let samples: HashMap<_, _> = ranked("hottest").map(|(count, title, _)| (title, count)).collect();
    let mut exits = HashMap::<_, Vec<_>>::default();
    for (count, place, what) in ranked("exits") {
        let noun = if count == 1 { "exit" } else { "exits" };
        exits.entry(place.split(" in ").next().unwrap_or(place)).or_default().push(format!("{count} {noun}: {what}"));
    }
    let mut order: Vec<_> = records.iter().enumerate().collect();
    order.sort_by_key(|&(index, record)| std::cmp::Reverse((samples.get(&*record.title), index)));
    body += "<h2>Units, hottest first</h2>";
    body += "<p>Point at a row to see what belongs to the same line of source, and click to bring that into view.</p>";
    for (rank, (index, record)) in order.into_iter().enumerate() {
        write_unit(&mut body, index, record, rank == 0, &exits);
    }
    TEMPLATE.replace("<!-- body -->", &body)
}

fn write_unit(body: &mut String, index: usize, record: &Record, is_open: bool, exits: &HashMap<&str, Vec<String>>) {
    let Record { title, size, compile_time, columns, .. } = record;
    let (open, title) = (if is_open { " open" } else { "" }, escape(title));
    let _ = write!(
        body,
        "<details id=unit{index}{open}><summary>{title} <small>{size} bytes, compiled in {compile_time:.1?}</small></summary><div class=columns>"
    );
    let mut numbers = HashMap::default();
    for (column, (heading, rows)) in ["Source", "ISeq", "IR", "Machine code"].iter().zip(columns).enumerate() {
        let _ = write!(body, "<section><h3>{heading}</h3><pre>");
        for Row { place, text } in rows {
            let next = numbers.len();
            let line = place.as_deref().map(|place| format!(" data-line={}", numbers.entry(place).or_insert(next)));
            let _ = write!(body, "<span{}>{}</span>", line.unwrap_or_default(), escape(text));
            for exit in
                place.as_deref().and_then(|place| exits.get(place)).filter(|_| column == 0).into_iter().flatten()
            {
                let _ = write!(body, "<mark>{}</mark>", escape(exit));
            }
        }
        *body += "</pre></section>";
    }
    *body += "</div></details>";
}
