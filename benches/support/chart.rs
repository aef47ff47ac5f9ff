//! Draws times as groups of bars, in SVG.

const COLOURS: [&str; 5] = ["#c2410c", "#fdba74", "#1d4ed8", "#93c5fd", "#9ca3af"];
const LEFT: f64 = 150.0;
const WIDTH: f64 = 560.0;
const TOP: usize = 36;
const BAR: usize = 6;
const GAP: usize = 10;
const TICK_SECONDS: f64 = 0.25;

/// Each group has a name, and a time in seconds for each series.
pub fn bars(series: &[&str], groups: &[(String, Vec<f64>)]) -> String {
    let longest = groups.iter().flat_map(|(_, times)| times).copied().fold(TICK_SECONDS, f64::max);
    let (step, scale) = (series.len() * BAR + GAP, WIDTH / longest);
    let bottom = TOP + groups.len() * step;
    let mut parts = vec![format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" font-family="sans-serif" font-size="13">"#,
        LEFT + WIDTH + 30.0,
        bottom + 44
    )];
    parts.push(r#"<rect width="100%" height="100%" fill="white"/>"#.into());
    for seconds in (0..).map(|tick| f64::from(tick) * TICK_SECONDS).take_while(|&seconds| seconds <= longest) {
        let x = LEFT + seconds * scale;
        parts.push(format!(r##"<path d="M{x:.0} {TOP}V{bottom}" stroke="#e5e7eb"/>"##));
        parts.push(format!(r#"<text x="{x:.0}" y="{}" text-anchor="middle">{seconds}</text>"#, bottom + 14));
    }
    parts.push(format!(r#"<text x="{LEFT}" y="{}">seconds, whole process; shorter is better</text>"#, bottom + 34));
    for (index, (name, colour)) in series.iter().zip(COLOURS).enumerate() {
        let x = LEFT + index as f64 * 90.0;
        parts.push(format!(r#"<rect x="{x}" y="10" width="12" height="12" fill="{colour}"/>"#));
        parts.push(format!(r#"<text x="{}" y="21">{name}</text>"#, x + 17.0));
    }
    for ((name, times), top) in groups.iter().zip((TOP..).step_by(step)) {
        let name = name.replace('&', "&amp;").replace('<', "&lt;");
        parts.push(format!(r#"<text x="{}" y="{}" text-anchor="end">{name}</text>"#, LEFT - 8.0, top + step / 2));
        for ((seconds, colour), y) in times.iter().zip(COLOURS).zip((top..).step_by(BAR)) {
            let width = seconds * scale;
            parts.push(format!(r#"<rect x="{LEFT}" y="{y}" width="{width:.1}" height="{BAR}" fill="{colour}"/>"#));
        }
    }
    parts.join("\n") + "\n</svg>\n"
}
