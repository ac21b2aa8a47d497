//! What each action does with a prepared call: act on the controller, make one request, or talk with the host.

mod assemble;
mod assert;
mod copy;
mod debug;
mod facts;
mod fetch;
mod foreign;
mod include_vars;
mod inventory;
mod managers;
mod pause;
mod plugin;
mod raw;
mod reboot;
mod script;
mod set;
mod specification;
mod template;
mod unarchive;

use churten_protocol::{Attachment, Content, Request, native_module};
use churten_value::{Error, ErrorKind, Map, Result, Value};

pub(crate) use foreign::{go_without_agent, hand_over, has_python_module, prefers_python};
pub(crate) use plugin::reset_unlinked;

use crate::task::{Call, Verdict};

type Act = fn(&Call<'_>) -> Result<Verdict>;

pub(crate) enum Plan {
    /// Runs on the controller, and needs no link.
    Here(Act),
    /// One request, which may be sent before an earlier item is answered. Making it had no effect.
    Request(Box<Request>),
    /// Anything else that needs the host.
    Talk(Act),
}

#[derive(Clone, Copy)]
enum Kind {
    Here(Act),
    Talk(Act),
    /// Works out its plan from the call, without any effect.
    Planned(fn(&Call<'_>) -> Result<Plan>),
}

/// The actions that have a part on the controller, by full name. A plain native module needs no line.
const ACTIONS: &[(&str, Kind)] = &[
    ("ansible.builtin.add_host", Kind::Here(inventory::add_host)),
    ("ansible.builtin.assemble", Kind::Planned(assemble::plan)),
    ("ansible.builtin.assert", Kind::Here(assert::assert)),
    ("ansible.builtin.async_status", Kind::Planned(managers::async_status)),
    ("ansible.builtin.copy", Kind::Planned(copy::plan)),
    ("ansible.builtin.debug", Kind::Here(debug::debug)),
    ("ansible.builtin.fail", Kind::Here(assert::fail)),
    ("ansible.builtin.fetch", Kind::Talk(fetch::fetch)),
    ("ansible.builtin.gather_facts", Kind::Talk(facts::gather)),
    ("ansible.builtin.group_by", Kind::Here(inventory::group_by)),
    ("ansible.builtin.include_vars", Kind::Here(include_vars::include_vars)),
    ("ansible.builtin.package", Kind::Planned(managers::package)),
    ("ansible.builtin.pause", Kind::Here(pause::pause)),
    ("ansible.builtin.raw", Kind::Talk(raw::raw)),
    ("ansible.builtin.reboot", Kind::Talk(reboot::reboot)),
    ("ansible.builtin.script", Kind::Planned(script::plan)),
    ("ansible.builtin.service", Kind::Planned(managers::service)),
    ("ansible.builtin.set_fact", Kind::Here(set::set_fact)),
    ("ansible.builtin.set_stats", Kind::Here(set::set_stats)),
    ("ansible.builtin.template", Kind::Planned(template::plan)),
    ("ansible.builtin.unarchive", Kind::Planned(unarchive::plan)),
    ("ansible.builtin.validate_argument_spec", Kind::Here(specification::validate)),
    ("ansible.builtin.wait_for_connection", Kind::Talk(reboot::wait_for_connection)),
];

/// The actions with a part on the controller that may still run in the background.
const ASYNC_ACTIONS: [&str; 3] = ["ansible.builtin.package", "ansible.builtin.service", "ansible.builtin.gather_facts"];

fn kind(name: &str) -> Option<Kind> {
    ACTIONS.iter().find(|(known, _)| *known == name).map(|(_, kind)| *kind)
}

pub(crate) fn is_native(name: &str) -> bool {
    let is_structure = matches!(name.strip_prefix("ansible.builtin."), Some("meta" | "include_tasks" | "include_role"));
    is_structure || kind(name).is_some() || native_module(name).is_some()
}

pub(crate) fn runs_on_controller(name: &str) -> bool {
    matches!(kind(name), Some(Kind::Here(_)))
}

/// The full names of the actions that have a native part on the controller.
pub fn native_actions() -> impl Iterator<Item = &'static str> {
    ACTIONS.iter().map(|(name, _)| *name)
}

pub(crate) fn plan(call: &Call<'_>) -> Result<Plan> {
    let kind = kind(call.name());
    if call.async_limit > 0 && kind.is_some() && !ASYNC_ACTIONS.contains(&call.name()) {
        return Err(complaint(format!("This action ({}) does not support async.", call.job.task.written.action)));
    }
    if call.name() == "ansible.builtin.fetch" {
        fetch::confine(call)?;
    }
    match (kind, native_module(call.name())) {
        (Some(Kind::Here(act)), _) => Ok(Plan::Here(act)),
        _ if call.why_unlinked().is_some() => Ok(Plan::Talk(plugin::run_unlinked)),
        _ if foreign::is_preferred(call) => foreign::plan(call),
        (Some(Kind::Talk(act)), _) => Ok(Plan::Talk(act)),
        (Some(Kind::Planned(plan)), _) => plan(call),
        (None, Some(module)) => request(call, module, call.args.clone(), Vec::new()),
        (None, None) => foreign::plan(call),
    }
}

fn request(call: &Call<'_>, module: &str, args: Map, attachments: Vec<Attachment>) -> Result<Plan> {
    Ok(Plan::Request(Box::new(Request { attachments, ..call.request(module, args)? })))
}

/// How much memory an attachment holds until its request is answered.
pub(crate) fn size_in_flight(attachment: &Attachment) -> usize {
    if let Content::Bytes(bytes) = &attachment.content { bytes.len() } else { 0 }
}

/// A fault in the task's arguments, whose `msg` is this text alone.
fn complaint(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Options, message)
}

/// Refuses any argument that is not in `valid`.
fn check_names(call: &Call<'_>, valid: &[&str]) -> Result<()> {
    let unknown = call.args.keys().map(Value::to_text).find(|name| !valid.contains(&name.as_str()));
    unknown.map_or(Ok(()), |name| {
        let (action, all) = (&call.job.task.written.action, valid.join(", "));
        Err(complaint(format!(
            "Unsupported parameters for ({action}) module: {name}. Supported parameters include: {all}."
        ))
        .at(name.origin())
        .suggesting(&name, valid.iter().copied()))
    })
}

/// An argument that is set to something.
fn given<'c>(call: &'c Call<'_>, name: &str) -> Option<&'c Value> {
    call.args.get(name).filter(|value| !value.is_none())
}

fn switch(call: &Call<'_>, name: &str, usual: bool) -> Result<bool> {
    let invalid =
        |value: &Value| complaint(format!("argument '{name}': The value {} is not a valid boolean.", value.repr()));
    given(call, name).map_or(Ok(usual), |value| value.to_flag().ok_or_else(|| invalid(value).at(value.origin())))
}

fn integer(call: &Call<'_>, name: &str) -> Result<Option<i64>> {
    let convert = |value: &Value| {
        let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).map(|number: f64| number as i64);
        number.ok_or_else(|| {
            complaint(format!("argument '{name}': The value {} is not an integer.", value.repr())).at(value.origin())
        })
    };
    given(call, name).map(convert).transpose()
}
