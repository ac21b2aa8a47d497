//! The `junit` callback: an XML file for each playbook, with a test case for each task on each host.

use std::collections::HashMap;
use std::fmt::Write as _;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::time::Instant;

use churten_config::{Config, settings};
use churten_events::{Event, Outcome, Status, Task};
use churten_value::{Notice, path};

use super::interface::Callback;
use crate::console::Console;
use crate::markup::{attribute, element_text};
use crate::results::{self, Format};

pub(crate) struct Junit {
    config: Config,
    playbook: String,
    play: String,
    started: HashMap<u64, Instant>,
    cases: Vec<Case>,
}

struct Case {
    name: String,
    class: String,
    seconds: f64,
    verdict: CaseResult,
}

enum CaseResult {
    Passed {
        output: String,
    },
    Skipped {
        reason: String,
    },
    /// A task that failed is an `error`; one that a setting or its name turns into a fault is a `failure`.
    Fault {
        element: &'static str,
        message: String,
        output: String,
    },
}

impl Junit {
    pub fn new(config: &Config) -> Self {
        let config = config.clone();
        Self { config, playbook: String::new(), play: String::new(), started: HashMap::new(), cases: Vec::new() }
    }

    fn title(&self, task: &Task) -> String {
        if task.no_log || task.args.is_empty() || self.config.flag(settings::JUNIT_HIDE_TASK_ARGUMENTS) {
            return task.name.trim().to_owned();
        }
        format!("{} {}", task.name.trim(), results::task_arguments(task))
    }

    fn class(&self, task: &Task) -> String {
        let Some(origin) = &task.origin else { return String::new() };
        let mut file = match self.config.text(settings::JUNIT_TASK_RELATIVE_PATH).filter(|base| !base.is_empty()) {
            Some(base) => relative(&origin.file, &path::absolute(Path::new(base))),
            None => origin.file.to_path_buf(),
        };
        if let Some(prefix) =
            self.config.text(settings::JUNIT_REPLACE_OUT_OF_TREE_PATH).filter(|_| file.starts_with(".."))
        {
            file = format!("{prefix}{}", file.file_name().unwrap_or_default().display()).into();
        }
        let file = file.to_string_lossy();
        let bare = file.strip_suffix(".yml").filter(|_| self.config.flag(settings::JUNIT_TASK_CLASS));
        bare.map_or_else(|| format!("{file}:{}", origin.line), String::from)
    }

    /// An unreachable host is a fault, so that a run which reached nobody does not look like a pass.
    fn verdict(&self, outcome: &Outcome) -> CaseResult {
        let result = results::public(outcome);
        let title = self.title(&outcome.task);
        let text = |name: &str| result.get(name).map(ToString::to_string);
        let broke = matches!(outcome.status, Status::Failed | Status::Unreachable);
        let faulty = match outcome.status {
            Status::Skipped => return CaseResult::Skipped { reason: text("skip_reason").unwrap_or("skipped".into()) },
            _ if broke && !outcome.ignored => true,
            _ if broke && self.config.flag(settings::JUNIT_FAIL_ON_IGNORE) => true,
            _ => result.is_set("changed") && self.config.flag(settings::JUNIT_FAIL_ON_CHANGE),
        };
        let output = Format::plain(0).result(&result, Some(0), outcome.always_shown);
        if (faulty && title.contains("EXPECTED FAILURE")) || faulty == title.contains("TOGGLE RESULT") {
            return CaseResult::Passed { output };
        }
        let message = outcome.error.as_ref().map(ToString::to_string).or_else(|| text("msg"));
        let message = message.unwrap_or_else(|| format!("rc={}", text("rc").unwrap_or("0".into())));
        CaseResult::Fault { element: if broke { "error" } else { "failure" }, message, output }
    }

    fn add(&mut self, task: &Task, host: &str, verdict: CaseResult) {
        let title = self.title(task);
        let prefixed = title.starts_with(self.config.text(settings::JUNIT_TEST_CASE_PREFIX).unwrap_or_default());
        let left_out = results::gathers_facts(task) && !self.config.flag(settings::JUNIT_INCLUDE_SETUP_TASKS_IN_REPORT);
        if (prefixed || matches!(verdict, CaseResult::Fault { .. })) && !left_out {
            let seconds = self.started.get(&task.id).map_or(0.0, |start| start.elapsed().as_secs_f64());
            let name = format!("[{host}] {}: {title}", self.play);
            self.cases.push(Case { name, class: self.class(task), seconds, verdict });
        }
    }

    fn document(&self) -> String {
        let count = |wanted: &str| self.cases.iter().filter(|case| case.verdict.element() == wanted).count();
        let faults = format!(r#"disabled="0" errors="{}" failures="{}""#, count("error"), count("failure"));
        let seconds = self.cases.iter().fold(0.0, |sum, case| sum + case.seconds);
        let size = format!(r#"tests="{}" time="{seconds:.6}""#, self.cases.len());
        let mut xml = format!("<?xml version=\"1.0\" ?>\n<testsuites {faults} {size}>\n");
        let name = attribute(&self.playbook);
        let skipped = count("skipped");
        let _ = writeln!(xml, "\t<testsuite {faults} name=\"{name}\" skipped=\"{skipped}\" {size}>");
        for Case { name, class, seconds, verdict } in &self.cases {
            let (attributes, text) = match verdict {
                CaseResult::Passed { output: text } | CaseResult::Skipped { reason: text } => (String::new(), text),
                CaseResult::Fault { element, message, output } => {
                    (format!(r#" message="{}" type="{element}""#, attribute(message)), output)
                }
            };
            let class = attribute(class);
            let name = attribute(name);
            let element = verdict.element();
            let _ = writeln!(xml, "\t\t<testcase classname=\"{class}\" name=\"{name}\" time=\"{seconds:.6}\">");
            let _ = writeln!(xml, "\t\t\t<{element}{attributes}>{}</{element}>\n\t\t</testcase>", element_text(text));
        }
        xml + "\t</testsuite>\n</testsuites>\n"
    }

    fn write(&self, console: &mut Console) {
        let folder = PathBuf::from(self.config.text(settings::JUNIT_OUTPUT_DIR).unwrap_or_default());
        let file = folder.join(format!("{}-{}.xml", self.playbook, jiff::Timestamp::now().strftime("%s.%6f")));
        if let Err(error) = fs::create_dir_all(&folder).and_then(|()| fs::write(&file, self.document())) {
            console.notice(&Notice::warning(format!("Could not write {}: {error}.", file.display())));
        }
    }
}

impl CaseResult {
    fn element(&self) -> &'static str {
        match self {
            Self::Passed { .. } => "system-out",
            Self::Skipped { .. } => "skipped",
            Self::Fault { element, .. } => element,
        }
    }
}

fn relative(file: &Path, base: &Path) -> PathBuf {
    let shared = file.components().zip(base.components()).take_while(|(a, b)| a == b).count();
    base.components().skip(shared).map(|_| Component::ParentDir).chain(file.components().skip(shared)).collect()
}

impl Callback for Junit {
    fn handle_event(&mut self, event: &Event<'_>, console: &mut Console) {
        match event {
            Event::PlaybookStart { path } => self.playbook = path.file_stem().unwrap_or_default().display().to_string(),
            Event::PlayStart(play) => self.play.clone_from(&play.name),
            Event::TaskStart(task) => {
                self.started.insert(task.id, Instant::now());
            }
            Event::Done(outcome) => self.add(&outcome.task, &outcome.host, self.verdict(outcome)),
            Event::Included { task, name, .. } => {
                self.add(task, "include", CaseResult::Passed { output: (*name).into() })
            }
            Event::Recap { .. } => self.write(console),
            _ => {}
        }
    }
}
