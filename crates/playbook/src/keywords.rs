//! The keywords that plays, roles and blocks pass down to their tasks. Values stay unrendered.

use churten_release::Rules;
use churten_value::{Error, Map, Result, Str, Value};

use crate::fields::{Fields, as_items, scalar};

/// A keyword for which the nearest setting wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    AnyErrorsFatal,
    Become,
    BecomeExe,
    BecomeFlags,
    BecomeMethod,
    BecomeUser,
    CheckMode,
    Connection,
    Debugger,
    DelegateFacts,
    DelegateTo,
    Diff,
    IgnoreErrors,
    IgnoreUnreachable,
    NoLog,
    Notify,
    Port,
    RemoteUser,
    RunOnce,
    Throttle,
    Timeout,
}

/// What keywords are written on. Each holder takes all that the one before it does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum KeywordOwner {
    Play,
    Role,
    BlockOrTask,
}

const KEYWORDS: [(Keyword, &str, KeywordOwner); 21] = [
    (Keyword::AnyErrorsFatal, "any_errors_fatal", KeywordOwner::Play),
    (Keyword::Become, "become", KeywordOwner::Play),
    (Keyword::BecomeExe, "become_exe", KeywordOwner::Play),
    (Keyword::BecomeFlags, "become_flags", KeywordOwner::Play),
    (Keyword::BecomeMethod, "become_method", KeywordOwner::Play),
    (Keyword::BecomeUser, "become_user", KeywordOwner::Play),
    (Keyword::CheckMode, "check_mode", KeywordOwner::Play),
    (Keyword::Connection, "connection", KeywordOwner::Play),
    (Keyword::Debugger, "debugger", KeywordOwner::Play),
    (Keyword::DelegateFacts, "delegate_facts", KeywordOwner::Role),
    (Keyword::DelegateTo, "delegate_to", KeywordOwner::Role),
    (Keyword::Diff, "diff", KeywordOwner::Play),
    (Keyword::IgnoreErrors, "ignore_errors", KeywordOwner::Play),
    (Keyword::IgnoreUnreachable, "ignore_unreachable", KeywordOwner::Play),
    (Keyword::NoLog, "no_log", KeywordOwner::Play),
    (Keyword::Notify, "notify", KeywordOwner::BlockOrTask),
    (Keyword::Port, "port", KeywordOwner::Play),
    (Keyword::RemoteUser, "remote_user", KeywordOwner::Play),
    (Keyword::RunOnce, "run_once", KeywordOwner::Play),
    (Keyword::Throttle, "throttle", KeywordOwner::Play),
    (Keyword::Timeout, "timeout", KeywordOwner::Play),
];

impl Keyword {
    pub fn name(self) -> &'static str {
        KEYWORDS[self as usize].1
    }

    pub fn all() -> impl Iterator<Item = Self> {
        KEYWORDS.iter().map(|(keyword, ..)| *keyword)
    }
}

/// What one play, role, block or task sets. The lists add to those of its parents.
#[derive(Clone, Debug, Default)]
pub struct Inherited {
    nearest: Vec<(Keyword, Value)>,
    pub when: Vec<Value>,
    pub tags: Vec<Value>,
    pub environment: Vec<Value>,
    /// Default arguments by action or `group/NAME`.
    pub module_defaults: Map,
    pub collections: Option<Vec<Str>>,
    pub vars: Map,
}

impl Inherited {
    pub(crate) fn read(fields: &mut Fields, holder: KeywordOwner, rules: &Rules) -> Result<Self> {
        let mut nearest = Vec::new();
        for (keyword, name, _) in KEYWORDS.iter().filter(|(.., first)| *first <= holder) {
            if let Some(value) = fields.take_any(name) {
                nearest.push((*keyword, if *keyword == Keyword::Notify { value } else { scalar(name, value)? }));
            }
        }
        let collections = fields.take("collections").map(|names| as_items(&names).iter().map(Value::to_text).collect());
        Ok(Self {
            nearest,
            when: if holder > KeywordOwner::Play { fields.take_filled("when") } else { Vec::new() },
            tags: read_tags(fields)?,
            environment: fields.take_items("environment"),
            module_defaults: read_module_defaults(fields)?,
            collections,
            vars: fields.take_variables(rules)?,
        })
    }

    /// The keywords of an include's `apply`, which are a block's.
    pub fn applied(value: &Value, rules: &Rules) -> Result<Self> {
        let mut fields = Fields::new(value, "Block")?;
        fields.take("name");
        let keywords = Self::read(&mut fields, KeywordOwner::BlockOrTask, rules)?;
        fields.finish().map(|()| keywords)
    }

    pub fn get(&self, keyword: Keyword) -> Option<&Value> {
        self.nearest.iter().find(|(set, _)| *set == keyword).map(|(_, value)| value)
    }

    pub fn each(&self) -> impl Iterator<Item = &(Keyword, Value)> {
        self.nearest.iter()
    }

    pub fn set(&mut self, keyword: Keyword, value: impl Into<Value>) {
        self.nearest.retain(|(set, _)| *set != keyword);
        self.nearest.push((keyword, value.into()));
    }
}

fn read_tags(fields: &mut Fields) -> Result<Vec<Value>> {
    match fields.take("tags") {
        None => Ok(Vec::new()),
        Some(Value::List(tags)) => Ok(tags.iter().filter(|tag| !tag.is_none()).cloned().collect()),
        Some(Value::Str(tags)) if tags.is_template() => Ok(vec![tags.into()]),
        Some(Value::Str(tags)) => Ok(tags.split(',').map(|tag| tags.derive(tag.trim()).into()).collect()),
        Some(other) => Err(Error::parse("tags must be specified as a list").at(other.origin()).at(&fields.origin())),
    }
}

fn read_module_defaults(fields: &mut Fields) -> Result<Map> {
    let mut defaults = Map::new();
    for entry in fields.take_items("module_defaults") {
        let Value::Map(entry) = entry else {
            let message = "The field 'module_defaults' is supposed to be a dictionary or list of dictionaries.";
            return Err(Error::parse(message)
                .at(entry.origin())
                .with_help("Its keys name actions or groups, and only its values may be templates."));
        };
        defaults.update(&entry);
    }
    Ok(defaults)
}
