//! The page of a run, as HTML with no script and nothing to fetch. All of the run's text goes through `escape`.

use std::cmp::Reverse;
use std::fmt::Write as _;
use std::time::Duration;

use churten_events::Tally;
use indexmap::{IndexMap, IndexSet};

use super::summary::{CellStatus, Host, Row, Summary};
use crate::color::ColorRole;
use crate::markup::escape;

const STYLE: &str = include_str!("page.css");

/// With more hosts than this, those with the same results share a column.
const COLUMNS: usize = 40;

const NAMED: usize = 8;

const SLOWEST: usize = 15;

const MARKS: [(CellStatus, &str, char); 6] = [
    (CellStatus::Skipped, "skipped", '–'),
    (CellStatus::Ok, "ok", '✓'),
    (CellStatus::Changed, "changed", '●'),
    (CellStatus::Ignored, "ignored", '!'),
    (CellStatus::Failed, "failed", '✕'),
    (CellStatus::Unreachable, "unreachable", '?'),
];

fn word(mark: CellStatus) -> &'static str {
    MARKS[mark as usize].1
}

pub(super) fn page(run: &Summary) -> String {
    let title = escape(&run.playbooks.join(", "));
    let sections = [
        ("Failures", failures(run)),
        ("Hosts and tasks", matrix(run)),
        ("Where the time went", times(run)),
        ("Diffs", diffs(run)),
        ("Recap", recap(run)),
        ("Warnings", run.warnings.iter().map(|warning| format!("<p>{}</p>\n", escape(warning))).collect()),
    ];
    let sections = sections.iter().filter(|(_, body)| !body.is_empty());
    let body: String = sections.map(|(name, body)| format!("<section>\n<h2>{name}</h2>\n{body}</section>\n")).collect();
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>{title} · Churten</title>\n<style>\n{STYLE}</style>\n<h1>{title}</h1>\n{}{body}</html>\n",
        verdict(run)
    )
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn duration(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds if seconds < 0.01 => format!("{:.1} ms", seconds * 1000.0),
        seconds if seconds < 1.0 => format!("{:.0} ms", seconds * 1000.0),
        seconds => format!("{seconds:.2} s"),
    }
}

fn has_failed(tally: &Tally) -> bool {
    tally.failed + tally.unreachable > 0
}

fn verdict(run: &Summary) -> String {
    let hosts = |holds: fn(&Tally) -> bool| run.hosts.values().filter(|host| holds(&host.tally)).count();
    let all = count(run.hosts.len(), "host");
    let (mark, text) = match (hosts(has_failed), hosts(|tally| tally.changed > 0)) {
        _ if !run.complete || !run.errors.is_empty() => (CellStatus::Failed, "The run stopped before its end".into()),
        (0, 0) => (CellStatus::Ok, format!("No changes on {all}")),
        (0, changed) => {
            (CellStatus::Changed, format!("{changed} of {all} {}", if run.check { "would change" } else { "changed" }))
        }
        (failed, _) => (CellStatus::Failed, format!("{failed} of {all} failed")),
    };
    let tasks = count(run.rows.len(), "task");
    let time = duration(run.start.elapsed());
    let mut mode = String::from(if run.check { " · check mode" } else { "" });
    if run.replayed > 0 {
        let _ = write!(mode, " · {} replayed from a journal", count(run.replayed, "result"));
    }
    format!(
        "<p><strong class=\"{}\">{text}</strong> <span class=\"dim\">{tasks} · {time} · {}{mode}</span></p>\n",
        word(mark),
        run.date
    )
}

/// The first few, and the rest behind a click.
fn names(all: &[String]) -> String {
    let (first, rest) = all.split_at(all.len().min(NAMED));
    let more = format!("<details><summary>and {} more</summary>{}</details>", rest.len(), escape(&rest.join(", ")));
    format!("<div class=\"names\">{}{}</div>", escape(&first.join(", ")), if rest.is_empty() { "" } else { &more })
}

fn article(anchor: &str, row: &Row, body: &str) -> String {
    format!(
        "<article id=\"{anchor}\">\n<h3>{} <span class=\"dim\">{}</span></h3>\n{body}</article>\n",
        escape(&row.title()),
        escape(&row.path)
    )
}

fn failures(run: &Summary) -> String {
    let mut html: String =
        run.errors.iter().map(|error| format!("<pre>{}</pre>\n", escape(error.trim_end()))).collect();
    let mut rows: Vec<_> = run.rows.iter().enumerate().filter(|(_, row)| !row.failures.is_empty()).collect();
    rows.sort_by_key(|(_, row)| row.failures.keys().all(|(mark, _)| *mark == CellStatus::Ignored));
    for (index, row) in rows {
        let entries = row.failures.iter().map(|((mark, reason), hosts)| {
            format!("<span class=\"tag {0}\">{0}</span> {1}<pre>{2}</pre>\n", word(*mark), names(hosts), escape(reason))
        });
        html += &article(&format!("failure-{index}"), row, &entries.collect::<String>());
    }
    html
}

fn diffs(run: &Summary) -> String {
    let line = |(tone, text): &(ColorRole, String)| match tone {
        ColorRole::DiffAdd => format!("<ins>{}</ins>", escape(text)),
        ColorRole::DiffRemove => format!("<del>{}</del>", escape(text)),
        ColorRole::DiffLines => format!("<span class=\"dim\">{}</span>", escape(text)),
        _ => escape(text),
    };
    let rows = run.rows.iter().enumerate().filter(|(_, row)| !row.diffs.is_empty());
    rows.map(|(index, row)| {
        let entries = row.diffs.iter().map(|(diff, hosts)| {
            format!("{}<pre>{}</pre>\n", names(hosts), diff.iter().map(line).collect::<String>().trim_end())
        });
        article(&format!("diff-{index}"), row, &entries.collect::<String>())
    })
    .collect()
}

/// The hosts that failed come first.
fn by_trouble(run: &Summary) -> Vec<(&str, &Host)> {
    let mut hosts: Vec<_> = run.hosts.iter().map(|(name, host)| (name.as_str(), host)).collect();
    hosts.sort_by_key(|(name, host)| (!has_failed(&host.tally), *name));
    hosts
}

fn matrix(run: &Summary) -> String {
    if run.rows.is_empty() {
        return String::new();
    }
    let mut columns = IndexMap::<_, Vec<&str>>::new();
    for (name, host) in by_trouble(run) {
        let own_column = if run.hosts.len() <= COLUMNS { Some(name) } else { None };
        columns.entry((&host.marks, own_column)).or_default().push(name);
    }
    let mut html: String =
        MARKS.iter().map(|(_, word, sign)| format!("<span class=\"tag {word}\">{sign} {word}</span> ")).collect();
    html += "\n<div class=\"wide\"><table class=\"matrix\">\n<tr><th>Task<th class=\"number\">Time";
    for hosts in columns.values() {
        let others = if hosts.len() > 1 { format!(" +{}", hosts.len() - 1) } else { String::new() };
        let _ = write!(
            html,
            "<th class=\"host\" title=\"{}\"><span>{}{others}</span>",
            escape(&hosts.join(", ")),
            escape(hosts[0])
        );
    }
    let mut play = None;
    for (index, row) in run.rows.iter().enumerate() {
        if play.replace(row.play) != Some(row.play) {
            let name = escape(run.plays.get(row.play).map_or("", String::as_str));
            let _ = write!(html, "\n<tr><th class=\"play\" colspan=\"{}\">{name}", columns.len() + 2);
        }
        let _ = write!(
            html,
            "\n<tr><td title=\"{}\">{}<td class=\"number\">{}",
            escape(&row.path),
            escape(&row.title()),
            duration(row.time)
        );
        let has_various_items = row.shared_item().is_none();
        for ((marks, _), hosts) in &columns {
            html += &cell(marks.get(index).copied().flatten(), index, row);
            if has_various_items {
                html += &items_in_cell(row, hosts);
            }
        }
    }
    html + "\n</table></div>\n"
}

fn cell(mark: Option<CellStatus>, index: usize, row: &Row) -> String {
    let Some(mark) = mark else { return "<td>".into() };
    let (_, word, sign) = MARKS[mark as usize];
    match mark {
        CellStatus::Changed if !row.diffs.is_empty() => {
            format!("<td class=\"{word}\"><a href=\"#diff-{index}\">{sign}</a>")
        }
        _ if mark >= CellStatus::Ignored => format!("<td class=\"{word}\"><a href=\"#failure-{index}\">{sign}</a>"),
        _ => format!("<td class=\"{word}\">{sign}"),
    }
}

/// The items of a column's hosts. A long text is cut short by the style, and is whole in the tooltip.
fn items_in_cell(row: &Row, hosts: &[&str]) -> String {
    let items: IndexSet<&str> = hosts.iter().filter_map(|host| row.items.get(*host)).map(String::as_str).collect();
    let text = escape(&items.into_iter().collect::<Vec<_>>().join(", "));
    if text.is_empty() { text } else { format!("<div class=\"item\" title=\"{text}\">{text}</div>") }
}

fn times(run: &Summary) -> String {
    let bars = |heading: &str, mut entries: Vec<(String, Duration)>| {
        entries.sort_by_key(|(_, time)| Reverse(*time));
        let Some(longest) = entries.first().map(|(_, time)| time.as_secs_f64().max(1e-6)) else { return String::new() };
        let rows = entries.iter().take(SLOWEST).map(|(name, time)| {
            let width = time.as_secs_f64() / longest * 100.0;
            format!(
                "<tr><td>{}<td class=\"number\">{}<td class=\"bar\"><div style=\"width:{width:.0}%\"></div>\n",
                escape(name),
                duration(*time)
            )
        });
        format!("<table class=\"times\">\n<tr><th colspan=\"3\">{heading}\n{}</table>\n", rows.collect::<String>())
    };
    bars("Slowest tasks", run.rows.iter().map(|row| (row.title(), row.time)).collect())
        + &bars("Slowest hosts", run.hosts.iter().map(|(name, host)| (name.to_string(), host.time)).collect())
}

fn recap(run: &Summary) -> String {
    const HEADINGS: [&str; 7] = ["ok", "changed", "unreachable", "failed", "skipped", "rescued", "ignored"];
    if !run.complete || run.hosts.is_empty() {
        return String::new();
    }
    let mut html = format!(
        "<div class=\"wide\"><table>\n<tr><th>Host{}",
        HEADINGS.map(|name| format!("<th class=\"number\">{name}")).concat()
    );
    for (name, host) in by_trouble(run) {
        let Tally { ok, changed, unreachable, failed, skipped, rescued, ignored } = host.tally;
        let _ = write!(html, "\n<tr><td>{}", escape(name));
        for (heading, number) in HEADINGS.into_iter().zip([ok, changed, unreachable, failed, skipped, rescued, ignored])
        {
            let _ = write!(html, "<td class=\"number {}\">{number}", if number > 0 { heading } else { "dim" });
        }
    }
    html + "\n</table></div>\n"
}
