//! A place whose value differs between two releases, described without the value, which may be a secret.

use churten_release::Release;
use churten_value::{ErrorKind, Origin, Result, Value};

#[derive(Clone, Debug)]
pub struct Difference {
    pub origin: Origin,
    pub message: String,
    /// How to write it so that both releases agree.
    pub mend: &'static str,
}

/// What was evaluated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subject {
    Template,
    File,
    Condition,
    Loop,
    Fact,
}

/// `None` for `omit`.
pub(crate) type Outcome = Result<Option<Value>>;

impl Subject {
    pub fn words(self) -> &'static str {
        match self {
            Self::Template => "The template",
            Self::File => "The template file",
            Self::Condition => "The condition",
            Self::Loop => "The loop",
            Self::Fact => "The fact",
        }
    }
}

/// The message and the mend, or `None` if the outcomes are the same.
pub(crate) fn describe(
    subject: Subject,
    (own_release, own): (Release, &Outcome),
    (other_release, other): (Release, &Outcome),
) -> Option<(String, &'static str)> {
    let (verb, own_part, other_part) = match (own, other) {
        (Err(_), Err(_)) | (Ok(None), Ok(None)) => return None,
        (Ok(Some(own)), Ok(Some(other))) => {
            let (own_part, other_part) = first_difference(own, other)?;
            let verb = if std::ptr::eq(own_part, own) { "gives" } else { "holds" };
            (verb, own_part, other_part)
        }
        _ => {
            let (own, other) = (outcome_words(own), outcome_words(other));
            let mend = match subject {
                Subject::Condition => {
                    "Write an expression without {{ }} that gives a boolean. For a name that is in a variable, use lookup('vars', name)."
                }
                _ => {
                    "Give each value that may be undefined a default where it is first read, and convert text with a filter such as `int` or `from_yaml`."
                }
            };
            return Some((
                format!("{} {own} under {own_release}, and {other} under {other_release}.", subject.words()),
                mend,
            ));
        }
    };
    let (own_kind, other_kind) = (kind_words(own_part), kind_words(other_part));
    if own_kind != other_kind {
        let message = format!(
            "{} {verb} {own_kind} under {own_release}, and {other_kind} under {other_release}.",
            subject.words()
        );
        return Some((message, mend_for_kinds(subject, own_part, other_part)));
    }
    let what = match (own_part, other_part) {
        (Value::Str(own), Value::Str(other)) if subject == Subject::File => {
            let same = own.split('\n').zip(other.split('\n')).take_while(|(own, other)| own == other).count();
            format!("other text, from line {} of its output,", same + 1)
        }
        (Value::Str(_), _) => "other text".into(),
        (Value::List(_) | Value::Map(_), _) => format!("{own_kind} with other entries"),
        _ => "another value".into(),
    };
    let message = format!("{} {verb} {what} under {other_release} than under {own_release}.", subject.words());
    Some((message, "Mend the variables that it reads first, then look for `omit`, null and tuples in it."))
}

/// The innermost parts that differ in type or value.
fn first_difference<'a>(own: &'a Value, other: &'a Value) -> Option<(&'a Value, &'a Value)> {
    match (own, other) {
        (Value::List(left), Value::List(right)) if left.len() == right.len() => {
            left.iter().zip(right.iter()).find_map(|(left, right)| first_difference(left, right))
        }
        (Value::Map(left), Value::Map(right)) if left.keys().eq(right.keys()) => {
            left.values().zip(right.values()).find_map(|(left, right)| first_difference(left, right))
        }
        _ if own.type_name() == other.type_name() && own.to_string() == other.to_string() => None,
        _ => Some((own, other)),
    }
}

fn outcome_words(outcome: &Outcome) -> String {
    match outcome {
        Err(error) if error.kind() == ErrorKind::Undefined => "is undefined".into(),
        Err(_) => "fails".into(),
        Ok(None) => "is omitted".into(),
        Ok(Some(value)) => format!("gives {}", kind_words(value)),
    }
}

fn kind_words(value: &Value) -> &'static str {
    match value {
        Value::None => "null",
        Value::Bool(true) => "true",
        Value::Bool(false) => "false",
        Value::Int(_) | Value::BigInt(_) | Value::Float(_) => "a number",
        Value::Str(text) if text.is_empty() => "empty text",
        Value::Str(_) => "text",
        Value::Bytes(_) => "bytes",
        Value::List(_) | Value::Tuple(_) => "a list",
        Value::Map(_) => "a mapping",
        Value::Object(_) => "a date or a time",
    }
}

fn mend_for_kinds(subject: Subject, own: &Value, other: &Value) -> &'static str {
    match (own, other) {
        (Value::Bool(_), Value::Bool(_)) => {
            "Mend the variables that it reads, or convert them here with `int`, `string` or `bool`."
        }
        (Value::Bool(_), _) if subject == Subject::Fact => {
            "Write true or false without quotes, or end the template with `| bool`."
        }
        (Value::Bool(_), _) => "Give the boolean itself, as in `{{ a == b }}`, or add `| bool` wherever it is read.",
        (Value::List(_) | Value::Map(_), _) => {
            "Build it in one `{{ }}` with nothing around it, or add `| from_yaml` wherever it is read."
        }
        (_, Value::None) => {
            "To keep the empty text, end the expression with `| default('', true)`, or add `{% else %}{{ '' }}`."
        }
        _ => {
            "To keep the text, end the expression with `| string`. If a number is meant, add `| int` wherever it is read."
        }
    }
}
