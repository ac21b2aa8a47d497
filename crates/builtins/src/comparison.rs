//! `--against`: evaluates each template a second time under another release's rules, and keeps the places that differ.
//! The second evaluation calls nothing, says nothing, and its value goes nowhere.

use churten_jinja::{Args, Joining};
use churten_value::{Origin, Result, Value};

use crate::difference::{self, Difference, Outcome, Subject};
use crate::text_results::without_omitted_keys;
use crate::{Runtime, Templar, recorded_calls, taint};

impl Runtime {
    /// The places whose values have differed so far, in the order of their files and lines.
    pub fn differences(&self) -> Vec<Difference> {
        let mut found: Vec<Difference> =
            self.comparison.iter().flat_map(|comparison| comparison.differences.lock().clone().into_values()).collect();
        found.sort_by_key(|difference| {
            (difference.origin.file.clone(), difference.origin.line, difference.origin.column)
        });
        found
    }
}

impl Templar {
    /// What `evaluate` gives under this templar's own rules.
    #[inline]
    pub(crate) fn compared(
        &self,
        subject: Subject,
        origin: Option<&Origin>,
        evaluate: impl Fn(&Self) -> Result<Value>,
    ) -> Result<Value> {
        match origin {
            Some(origin) if self.runtime().comparison.is_some() => self.evaluate_under_both(subject, origin, &evaluate),
            _ => evaluate(self),
        }
    }

    fn evaluate_under_both(
        &self,
        subject: Subject,
        origin: &Origin,
        evaluate: &dyn Fn(&Self) -> Result<Value>,
    ) -> Result<Value> {
        let comparison = match &self.runtime().comparison {
            Some(comparison)
                if !recorded_calls::is_replaying() && !comparison.differences.lock().contains_key(origin) =>
            {
                comparison
            }
            _ => return evaluate(self),
        };
        let other = self.with_dialect(|dialect| *dialect = comparison.dialect);
        let (own, outcomes, unmatched) = recorded_calls::record_and_replay(
            || evaluate(self),
            |own| taint::tracked(|| (self.outcome(own.clone()), other.outcome(evaluate(&other)))).0,
        );
        let is_interrupted = |outcome: &Outcome| outcome.as_ref().is_err_and(|error| error.interruption().is_some());
        let own_release = self.runtime().config.ansible_version().release;
        let found = match unmatched {
            _ if is_interrupted(&outcomes.0) => None,
            Some(name) if outcomes.0.is_ok() => Some((
                format!(
                    "{} calls {name} differently under {}, so its value there is not known.",
                    subject.words(),
                    comparison.release
                ),
                "Mend the variables that go into the call first.",
            )),
            _ if is_interrupted(&outcomes.1) => None,
            _ => difference::describe(subject, (own_release, &outcomes.0), (comparison.release, &outcomes.1)),
        };
        if let Some((message, mend)) = found {
            let difference = Difference { origin: origin.clone(), message, mend };
            comparison.differences.lock().entry(origin.clone()).or_insert(difference);
        }
        own
    }

    /// A result as a task's argument would get it.
    fn outcome(&self, result: Result<Value>) -> Outcome {
        Ok(self.store(&result?)?.as_ref().map(without_omitted_keys))
    }

    /// Makes a call that must not be repeated, or whose result may change.
    pub(crate) fn once(
        &self,
        name: impl FnOnce() -> String,
        args: Args,
        call: impl FnOnce(Args) -> Result<Value>,
    ) -> Result<Value> {
        if self.runtime().comparison.is_some() { recorded_calls::once(name(), args, call) } else { call(args) }
    }

    /// What `set_fact` stores for an argument that is already rendered.
    pub fn fact(&self, value: &Value, origin: Option<&Origin>) -> Result<Value> {
        self.compared(Subject::Fact, origin, |templar| {
            let reads_words =
                templar.rules().set_fact_reads_booleans && templar.0.dialect.joining != Joining::AnyLiteral;
            let is_any = |words: [&str; 2]| {
                reads_words
                    && value.as_str().is_some_and(|text| words.iter().any(|word| text.eq_ignore_ascii_case(word)))
            };
            Ok(if is_any(["true", "yes"]) {
                true.into()
            } else if is_any(["false", "no"]) {
                false.into()
            } else {
                value.clone()
            })
        })
    }
}
