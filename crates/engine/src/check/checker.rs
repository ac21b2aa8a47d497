//! What is collected while playbooks are checked. Each kind of check adds its methods in a file of its own.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use churten_value::{Error, Origin, Str};

use super::report::{CheckReport, Concern, Finding};
use crate::context::RunContext;

pub(super) struct Checker<'a> {
    pub run: &'a RunContext,
    pub report: CheckReport,
    /// The template files that have been read.
    pub files: HashSet<PathBuf>,
    /// How often each variable is read other than to convert it, if it is read at all.
    pub raw_reads: HashMap<Str, isize>,
    /// Findings that count only if their variable is read as it is.
    pub suspects: Vec<(Str, Finding)>,
    /// The variables that have been looked at, by their position.
    pub variables: HashSet<(Origin, Str)>,
}

impl<'a> Checker<'a> {
    pub fn new(run: &'a RunContext) -> Self {
        Self {
            run,
            report: CheckReport::default(),
            files: HashSet::new(),
            raw_reads: HashMap::new(),
            suspects: Vec::new(),
            variables: HashSet::new(),
        }
    }

    pub fn find(&mut self, concern: Concern, origin: Option<&Origin>, message: String, help: Option<&str>) {
        self.report.findings.insert(Finding {
            concern,
            origin: origin.cloned(),
            message,
            help: help.map(str::to_owned),
        });
    }

    pub fn fail(&mut self, concern: Concern, error: &Error) {
        self.report.findings.insert(Finding::of_error(concern, error));
    }

    pub fn into_report(mut self) -> CheckReport {
        for (name, finding) in self.suspects {
            if self.raw_reads.get(&name).is_none_or(|count| *count > 0) {
                self.report.findings.insert(finding);
            }
        }
        self.report
    }
}
