//! A result's `diff`, as unified text.

use std::ops::Range;
use std::time::{Duration, Instant};

use churten_config::{Config, settings};
use churten_events::Outcome;
use churten_value::{Map, Value};
use churten_vault::secrets;
use similar::{Algorithm, DiffTag};

use crate::color::ColorRole;
use crate::console::Console;
use crate::results::Format;

#[derive(Default)]
pub(crate) struct Diff(pub Vec<(ColorRole, String)>);

#[derive(Clone, Copy)]
pub(crate) struct DiffFormatter {
    format: Format,
    context: usize,
}

impl DiffFormatter {
    pub fn new(config: &Config, format: Format) -> Self {
        Self { format, context: config.int(settings::DIFF_CONTEXT).unwrap_or(3).clamp(0, 1 << 30) as usize }
    }

    /// Both sides are masked whole, since a secret may have several lines.
    pub fn diff(&self, outcome: &Outcome) -> Diff {
        let given = outcome.result.get("diff").map(secrets::mask_value).unwrap_or_default();
        let mut diff = Diff::default();
        let parts = given.as_list().map_or(std::slice::from_ref(&given), |parts| parts);
        for part in parts.iter().filter_map(Value::as_map) {
            for (side, name) in [("dst", "destination"), ("src", "source")] {
                if part.contains_key(&*format!("{side}_binary")) {
                    diff.push(ColorRole::Plain, format!("diff skipped: {name} file appears to be binary\n"));
                }
                if let Some(limit) = part.get(&*format!("{side}_larger")) {
                    diff.push(ColorRole::Plain, format!("diff skipped: {name} file size is greater than {limit}\n"));
                }
            }
            self.compare(part, &mut diff);
            if let Some(prepared) = part.get("prepared").filter(|prepared| prepared.is_truthy()) {
                diff.push(ColorRole::Plain, prepared.to_string());
            }
        }
        diff
    }

    fn compare(&self, part: &Map, diff: &mut Diff) {
        let text = |side: &str| {
            Some(match part.get(side)? {
                Value::None => String::new(),
                mapping @ Value::Map(_) => self.format.side(mapping),
                other => other.to_string(),
            })
        };
        let Some(before) = text("before") else { return };
        let Some(after) = text("after") else { return };
        let [before, after] = [&before, &after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        let deadline = Instant::now() + Duration::from_secs(1);
        let changes = similar::capture_diff_slices_deadline(Algorithm::Myers, &before, &after, Some(deadline));
        let hunks = similar::group_diff_ops(changes, self.context);
        if hunks.is_empty() {
            return;
        }
        for (tone, mark, side) in [(ColorRole::DiffRemove, "---", "before"), (ColorRole::DiffAdd, "+++", "after")] {
            let name = part.get(&*format!("{side}_header")).map(|name| format!(": {name}")).unwrap_or_default();
            diff.push(tone, format!("{mark} {side}{name}\n"));
        }
        for hunk in &hunks {
            let Some((first, last)) = hunk.first().zip(hunk.last()) else { continue };
            let old = extent(first.old_range().start..last.old_range().end);
            let new = extent(first.new_range().start..last.new_range().end);
            diff.push(ColorRole::DiffLines, format!("@@ -{old} +{new} @@\n"));
            for (tag, old, new) in hunk.iter().map(similar::DiffOp::as_tag_tuple) {
                if tag == DiffTag::Equal {
                    diff.lines(ColorRole::Plain, ' ', &before[old]);
                } else {
                    diff.lines(ColorRole::DiffRemove, '-', &before[old]);
                    diff.lines(ColorRole::DiffAdd, '+', &after[new]);
                }
            }
        }
        diff.push(ColorRole::Plain, "\n".into());
    }
}

fn extent(lines: Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}

impl Diff {
    fn push(&mut self, tone: ColorRole, text: String) {
        self.0.push((tone, text));
    }

    fn lines(&mut self, tone: ColorRole, mark: char, lines: &[&str]) {
        for line in lines {
            let end = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            self.push(tone, format!("{mark}{line}{end}"));
        }
    }

    pub fn text(&self) -> String {
        self.0.iter().map(|(_, text)| text.as_str()).collect()
    }

    pub fn show(&self, console: &mut Console) {
        let Some(((tone, last), others)) = self.0.split_last() else { return };
        let spans = others.iter().map(|(tone, text)| (*tone, text.as_str()));
        console.spans(spans.chain([(*tone, last.strip_suffix('\n').unwrap_or(last))]), &self.text());
    }
}
