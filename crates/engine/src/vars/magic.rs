//! The variables that the engine provides. Each is worked out when it is read.

use std::path::PathBuf;

use churten_builtins::Scope as _;
use churten_config::{AnyKey, settings};
use churten_playbook::Keyword;
use churten_value::{List, Str, Value, map};

use super::hostvars::{AllVariables, HostVars};
use super::play_hosts::HostList;
use super::scope::Scope;
use crate::host::HostState;

const PROVIDED: [&str; 35] = [
    "inventory_hostname",
    "inventory_hostname_short",
    "group_names",
    "playbook_dir",
    "ansible_playbook_python",
    "ansible_config_file",
    "ansible_role_names",
    "ansible_play_role_names",
    "ansible_dependent_role_names",
    "role_names",
    "ansible_play_name",
    "role_name",
    "role_path",
    "role_uuid",
    "ansible_collection_name",
    "ansible_role_name",
    "groups",
    "ansible_play_hosts_all",
    "ansible_play_hosts",
    "ansible_play_batch",
    "play_hosts",
    "ansible_version",
    "ansible_check_mode",
    "ansible_diff_mode",
    "ansible_forks",
    "ansible_inventory_sources",
    "ansible_skip_tags",
    "ansible_limit",
    "ansible_run_tags",
    "ansible_verbosity",
    "hostvars",
    "environment",
    "vars",
    "ansible_search_path",
    "ansible_current_hosts",
];

/// Those that the scope has.
pub(super) fn names(scope: &Scope) -> impl Iterator<Item = Str> {
    let is_present = |name: &&str| above_layers(scope, name).is_some() || below_layers(scope, name).is_some();
    PROVIDED.into_iter().filter(is_present).map(Str::from)
}

/// Whether the variable holds only the controller's paths and settings, or names of hosts and groups. A task or a
/// dynamic inventory can take such a name from a host, so the names count only while they are all plain.
pub(super) fn holds_only_own_text(scope: &Scope, name: &str) -> bool {
    let is_shadowed = || matches!(name, "inventory_hostname_short" | "group_names") && scope.in_layers(name).is_some();
    let is_provided = PROVIDED.contains(&name) && !matches!(name, "ansible_play_name" | "environment");
    let provided = || above_layers(scope, name).or_else(|| below_layers(scope, name));
    // A role's name or path may come from a host.
    let has_no_brace = |value: Value| !value.as_str().is_some_and(|text| text.contains('{'));
    let is_default_address = || {
        matches!(name, "ansible_host" | "ansible_ssh_host")
            && ["ansible_host", "ansible_ssh_host"].iter().all(|spelling| scope.in_layers(spelling).is_none())
    };
    let is_own = is_provided && provided().is_some_and(has_no_brace) && !is_shadowed() || is_default_address();
    is_own && !scope.run().inventory.read().has_unusual_names()
}

/// A variable that no user's definition overrides.
pub(super) fn above_layers(scope: &Scope, name: &str) -> Option<Value> {
    let run = scope.run();
    Some(match name {
        "inventory_hostname" => scope.on_behalf_of.as_ref().unwrap_or(&scope.host()?.name).into(),
        "playbook_dir" => (*scope.shared.play.playbook_dir).into(),
        "groups" => run.inventory.read().groups().into(),
        // Playbooks hand this to `ansible_python_interpreter`, so it has a value even where no Python is installed.
        "ansible_playbook_python" => run.python.executable().unwrap_or("/usr/bin/python3".as_ref()).into(),
        "ansible_config_file" => run.config.file().into(),
        "ansible_version" => {
            let version = run.config.ansible_version();
            let full = version.to_string();
            let numbers = map! {
                "string" => &*full,
                "full" => &*full,
                "major" => version.major,
                "minor" => version.minor,
                "revision" => version.revision,
            };
            numbers.into()
        }
        "ansible_check_mode" => run.options.check.into(),
        "ansible_diff_mode" => run.config.flag(settings::DIFF_ALWAYS).into(),
        "ansible_forks" => run.forks().into(),
        "ansible_verbosity" => run.options.verbosity.into(),
        "ansible_inventory_sources" => run.inventory.read().sources().into(),
        "ansible_limit" => run.inventory.read().limit()?.into(),
        "ansible_run_tags" => run.wanted_tags().into(),
        "ansible_skip_tags" => run.config.list(settings::TAGS_SKIP).into(),
        _ => return of_play(scope, name),
    })
}

fn of_play(scope: &Scope, name: &str) -> Option<Value> {
    let play = &scope.shared.play;
    let exports = scope.shared.role_exports.as_ref()?;
    let context = scope.shared.context.as_ref();
    let role = || context?.role.as_ref();
    let in_batch = |is_wanted: fn(HostState) -> bool| -> Option<Value> {
        scope.host()?;
        let batch = play.play_hosts.lock().batch().to_vec();
        Some(batch.iter().filter(|host| is_wanted(host.state())).map(|host| &host.name).collect())
    };
    Some(match name {
        "hostvars" => {
            Value::object(HostVars { play: play.clone(), barrier: scope.barrier.clone(), reads: scope.reads.clone() })
        }
        "vars" => Value::object(AllVariables { scope: scope.clone(), type_name: "AllVariables" }),
        "ansible_play_name" => play.name.read().clone().into(),
        "ansible_play_hosts_all" => play.host_names(HostList::All).into(),
        "ansible_play_hosts" => play.host_names(HostList::Remaining).into(),
        "ansible_play_batch" | "play_hosts" => play.host_names(HostList::RemainingInBatch).into(),
        "ansible_current_hosts" => in_batch(|state| !state.has_failed() && state != HostState::Unreachable)?,
        "ansible_failed_hosts" => in_batch(HostState::has_failed)?,
        "role_names" | "ansible_play_role_names" => exports.role_names.clone().into(),
        "ansible_dependent_role_names" => exports.dependency_names.clone().into(),
        "ansible_role_names" => {
            let all = exports.dependency_names.iter().chain(&exports.role_names);
            all.collect::<indexmap::IndexSet<_>>().into_iter().collect()
        }
        "role_name" => role()?.role.location.name.clone().into(),
        "ansible_role_name" => role()?.role.location.full_name().into(),
        "role_path" => role()?.role.location.path.as_path().into(),
        "role_uuid" => format!("00000000-0000-4000-8000-{:012x}", role()?.unique_id).into(),
        "ansible_collection_name" => role()?.role.location.collection.clone().into(),
        "environment" => List::from(context?.environment.clone()).into(),
        "ansible_search_path" => context.map(|_| scope.search_path().iter().map(PathBuf::as_path).collect())?,
        "ansible_delegated_vars" => {
            let delegate = scope.delegate.as_ref()?;
            let variables = AllVariables { scope: (**delegate).clone(), type_name: "AllVariables" };
            map! { &delegate.host()?.name => Value::object(variables) }.into()
        }
        _ => return None,
    })
}

/// A variable that is ours only where nothing defines it.
pub(super) fn below_layers(scope: &Scope, name: &str) -> Option<Value> {
    let host = scope.host()?;
    match name {
        "group_names" => Some(scope.run().inventory.read().group_names(&host.name).into()),
        "inventory_hostname_short" if host.name.parse::<std::net::IpAddr>().is_ok() => Some((&host.name).into()),
        "inventory_hostname_short" => host.name.split('.').next().map(Value::from),
        _ if scope.sees_connection => of_connection(scope, name),
        _ => None,
    }
}

/// A variable by which a running task sees how its host is reached.
struct ConnectionVariable {
    /// The first that is set wins.
    spellings: &'static [&'static str],
    keyword: Option<Keyword>,
    /// With none, the value is the host's name.
    setting: Option<AnyKey>,
}

const CONNECTION_VARIABLES: [ConnectionVariable; 9] = [
    ConnectionVariable { spellings: &["ansible_ssh_host", "ansible_host"], keyword: None, setting: None },
    ConnectionVariable {
        spellings: &["ansible_ssh_user", "ansible_user"],
        keyword: Some(Keyword::RemoteUser),
        setting: Some(settings::DEFAULT_REMOTE_USER.any()),
    },
    ConnectionVariable {
        spellings: &["ansible_ssh_port", "ansible_port"],
        keyword: Some(Keyword::Port),
        setting: Some(settings::DEFAULT_REMOTE_PORT.any()),
    },
    ConnectionVariable {
        spellings: &["ansible_ssh_private_key_file", "ansible_private_key_file"],
        keyword: None,
        setting: Some(settings::DEFAULT_PRIVATE_KEY_FILE.any()),
    },
    ConnectionVariable {
        spellings: &["ansible_ssh_timeout", "ansible_timeout"],
        keyword: None,
        setting: Some(settings::DEFAULT_TIMEOUT.any()),
    },
    ConnectionVariable {
        spellings: &["ansible_connection"],
        keyword: Some(Keyword::Connection),
        setting: Some(settings::DEFAULT_TRANSPORT.any()),
    },
    ConnectionVariable {
        spellings: &["ansible_ssh_pipelining", "ansible_pipelining"],
        keyword: None,
        setting: Some(settings::ANSIBLE_PIPELINING.any()),
    },
    ConnectionVariable {
        spellings: &["ansible_module_compression"],
        keyword: None,
        setting: Some(settings::DEFAULT_MODULE_COMPRESSION.any()),
    },
    ConnectionVariable {
        spellings: &["ansible_shell_executable"],
        keyword: None,
        setting: Some(settings::DEFAULT_EXECUTABLE.any()),
    },
];

fn of_connection(scope: &Scope, name: &str) -> Option<Value> {
    let context = scope.shared.context.as_ref()?;
    let variable = CONNECTION_VARIABLES.iter().find(|variable| variable.spellings.contains(&name))?;
    let target = scope.delegate.as_deref().unwrap_or(scope);
    if let Some(value) = variable.spellings.iter().find_map(|name| target.in_layers(name)) {
        return Some(value);
    }
    if let Some(value) = variable.keyword.and_then(|keyword| context.written(keyword).next()) {
        return Some(value.clone());
    }
    let Some(setting) = variable.setting else { return Some((&target.host()?.name).into()) };
    match scope.run().config.get(setting) {
        Value::None => None,
        value => Some(value),
    }
}
