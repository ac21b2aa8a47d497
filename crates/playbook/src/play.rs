//! A playbook's entries: plays, and imports of other playbooks.

use churten_config::PluginName;
use churten_value::{Error, Notice, Origin, Result, Value, pairs};

use crate::block::{Steps, read_steps};
use crate::fields::{Fields, as_items};
use crate::keywords::{Inherited, Keyword, KeywordOwner};
use crate::role::RoleReference;
use crate::rules::ParseRules;

#[derive(Debug)]
pub enum Entry {
    Play(Box<Play>),
    Import(Box<PlaybookImport>),
}

#[derive(Debug, Default)]
pub struct Play {
    pub origin: Option<Origin>,
    pub name: Option<Value>,
    pub hosts: Value,
    pub keywords: Inherited,
    pub gather_facts: Option<Value>,
    pub gather_subset: Option<Value>,
    pub gather_timeout: Option<Value>,
    pub fact_path: Option<Value>,
    /// Each entry lists alternatives, of which the first that exists is read.
    pub vars_files: Vec<Vec<Value>>,
    pub vars_prompt: Vec<Prompt>,
    pub validate_argspec: Option<Value>,
    pub force_handlers: Option<Value>,
    pub max_fail_percentage: Option<Value>,
    pub serial: Option<Value>,
    pub strategy: Option<Value>,
    pub order: Option<Value>,
    pub roles: Vec<RoleReference>,
    pub pre_tasks: Steps,
    pub tasks: Steps,
    pub post_tasks: Steps,
    pub handlers: Steps,
}

#[derive(Debug)]
pub struct PlaybookImport {
    pub target: Value,
    /// `vars`, `when` and `tags`, which pass to the imported plays.
    pub keywords: Inherited,
}

/// One entry of `vars_prompt`.
#[derive(Debug)]
pub struct Prompt {
    pub name: Value,
    pub prompt: Option<Value>,
    pub default: Option<Value>,
    pub private: Option<Value>,
    pub confirm: Option<Value>,
    pub encrypt: Option<Value>,
    pub salt_size: Option<Value>,
    pub salt: Option<Value>,
    pub untrusted: Option<Value>,
}

impl Entry {
    pub(crate) fn parse(value: &Value, rules: &ParseRules<'_>) -> Result<Self> {
        let mut fields = Fields::new(value, "Play")?;
        let import =
            fields.rest().keys().find(|key| PluginName::shortest(&key.to_text()) == "import_playbook").cloned();
        let Some(key) = import else {
            return Ok(Self::Play(Box::new(Play::read(&mut fields, rules)?)));
        };
        let mut fields = Fields::new(value, "PlaybookInclude")?;
        let target = fields.rest().remove(&key).filter(|target| target.as_str().is_some_and(|name| !name.is_empty()));
        let target = target.ok_or_else(|| Error::parse("import_playbook needs a file's name.").at(key.origin()))?;
        let target =
            if rules.release.import_playbook_takes_the_first_word { first_word(target, rules)? } else { target };
        fields.take("name");
        let keywords = Inherited::read(&mut fields, KeywordOwner::Role, rules.release)?;
        fields.finish()?;
        for keyword in Keyword::all().filter(|keyword| keywords.get(*keyword).is_some()) {
            let message = format!("'{}' has no effect on import_playbook, here as in Ansible.", keyword.name());
            rules.notices.notice(Notice::warning(message).at(key.origin()));
        }
        Ok(Self::Import(Box::new(PlaybookImport { target, keywords })))
    }
}

fn first_word(target: Value, rules: &ParseRules<'_>) -> Result<Value> {
    let text = target.to_text();
    let words = pairs::split(text.trim()).map_err(|error| error.at(text.origin()))?;
    let [first, second, ..] = &words[..] else { return Ok(target) };
    let message = format!("import_playbook ignores all that follows the file's name, from '{}' on.", second.trim());
    rules.notices.notice(Notice::warning(message).at(text.origin()));
    Ok(text.derive(first.trim()).into())
}

impl Play {
    pub(crate) fn read(fields: &mut Fields, rules: &ParseRules<'_>) -> Result<Self> {
        let origin = fields.origin();
        let tasks = ParseRules { handler: false, ..*rules };
        let handlers = ParseRules { handler: true, ..*rules };
        let mut keywords = Inherited::read(fields, KeywordOwner::Play, rules.release)?;
        if let Some(user) = fields.take_scalar("user")? {
            if keywords.get(Keyword::RemoteUser).is_some() {
                return Err(Error::parse("both 'user' and 'remote_user' are set for this play.").at(&origin));
            }
            keywords.set(Keyword::RemoteUser, user);
        }
        let hosts = fields.take_any("hosts");
        let play = Self {
            origin: origin.clone(),
            name: fields.take_scalar("name")?,
            hosts: hosts.clone().unwrap_or_default(),
            keywords,
            gather_facts: fields.take_scalar("gather_facts")?,
            gather_subset: fields.take("gather_subset"),
            gather_timeout: fields.take_scalar("gather_timeout")?,
            fact_path: fields.take_scalar("fact_path")?,
            vars_files: fields.take_items("vars_files").iter().map(as_items).collect(),
            vars_prompt: fields.take_items("vars_prompt").iter().map(Prompt::parse).collect::<Result<_>>()?,
            validate_argspec: fields.take_scalar("validate_argspec")?,
            force_handlers: fields.take_scalar("force_handlers")?,
            max_fail_percentage: fields.take_scalar("max_fail_percentage")?,
            serial: fields.take("serial"),
            strategy: fields.take_scalar("strategy")?,
            order: fields.take_scalar("order")?,
            roles: RoleReference::parse_list(&fields.take("roles").unwrap_or_default(), false, rules.release)?,
            pre_tasks: read_steps(fields, "pre_tasks", &tasks)?,
            tasks: read_steps(fields, "tasks", &tasks)?,
            post_tasks: read_steps(fields, "post_tasks", &tasks)?,
            handlers: read_steps(fields, "handlers", &handlers)?,
        };
        fields.finish()?;
        check_hosts(hosts.as_ref()).map_err(|error| error.at(play.hosts.origin()).at(&origin))?;
        Ok(play)
    }
}

fn check_hosts(hosts: Option<&Value>) -> Result<()> {
    let problem = match hosts {
        None => "The field 'hosts' is required but was not set.".into(),
        Some(hosts) if !hosts.is_truthy() => "Hosts list cannot be empty. Please check your playbook".into(),
        Some(Value::Str(_) | Value::Object(_)) => return Ok(()),
        Some(Value::List(hosts)) => match hosts.iter().find(|host| host.as_str().is_none()) {
            None => return Ok(()),
            Some(Value::None) => "Hosts list cannot contain values of 'None'. Please check your playbook".into(),
            Some(host) => format!("Hosts list contains an invalid host value: '{host}'"),
        },
        Some(_) => "Hosts list must be a sequence or string. Please check your playbook.".into(),
    };
    Err(Error::parse(problem))
}

impl Prompt {
    fn parse(value: &Value) -> Result<Self> {
        let mut fields = Fields::new(value, "vars_prompt entry")?;
        let missing = || Error::parse("Invalid vars_prompt data structure, missing 'name' key").at(value.origin());
        let prompt = Self {
            name: fields.take("name").ok_or_else(missing)?,
            prompt: fields.take("prompt"),
            default: fields.take("default"),
            private: fields.take("private"),
            confirm: fields.take("confirm"),
            encrypt: fields.take("encrypt"),
            salt_size: fields.take("salt_size"),
            salt: fields.take("salt"),
            untrusted: fields.take("unsafe"),
        };
        fields.finish().map(|()| prompt)
    }
}
