//! The variables that the engine provides. Each is worked out when it is read.

use std::path::PathBuf;

use churten_builtins::Scope as _;
use churten_playbook::Keyword;
use churten_value::{List, Result, Str, Value, map};

use super::Scope;
use super::hostvars::{AllVariables, HostVars};
use crate::stage::Hosts;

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

impl Scope {
    pub(super) fn provided_names(&self) -> impl Iterator<Item = Str> {
        let present = |name: &&str| self.magic(name).is_some() || matches!(self.fallback(name), Ok(Some(_)));
        PROVIDED.into_iter().filter(present).map(Str::from)
    }

    /// A variable that no user's definition overrides.
    pub(super) fn magic(&self, name: &str) -> Option<Value> {
        let stage = &self.base.stage;
        let run = &stage.run;
        Some(match name {
            "inventory_hostname" => self.on_behalf_of.as_ref().unwrap_or(&self.host()?.name).into(),
            "playbook_dir" => (*stage.base).into(),
            "groups" => run.inventory.read().groups().into(),
            // Playbooks hand this to `ansible_python_interpreter`, so it has a value even where no Python is installed.
            "ansible_playbook_python" => run.python.executable().unwrap_or("/usr/bin/python3".as_ref()).into(),
            "ansible_config_file" => run.config.file().into(),
            "ansible_version" => {
                map! { "string" => "2.22.0", "full" => "2.22.0", "major" => 2, "minor" => 22, "revision" => 0 }.into()
            }
            "ansible_check_mode" => run.options.check.into(),
            "ansible_diff_mode" => run.defaults.diff.into(),
            "ansible_forks" => run.defaults.forks.into(),
            "ansible_verbosity" => run.options.verbosity.into(),
            "ansible_inventory_sources" => run.inventory.read().sources().into(),
            "ansible_limit" => run.inventory.read().limit()?.into(),
            "ansible_run_tags" => crate::plan::wanted_tags(&run.config).into(),
            "ansible_skip_tags" => run.config.list("TAGS_SKIP").into(),
            _ => return self.of_play(name),
        })
    }

    fn of_play(&self, name: &str) -> Option<Value> {
        let (stage, exports) = (&self.base.stage, self.base.exports.as_ref()?);
        let place = self.base.place.as_ref();
        let role = || place?.role.as_ref();
        let in_batch = |failed: bool| -> Value {
            let batch = stage.roster.lock().batch().to_vec();
            let wanted = |standing: &crate::host::Standing| match failed {
                true => standing.failed,
                false => !standing.failed && !standing.unreachable,
            };
            batch.iter().filter(|host| wanted(&host.standing.lock())).map(|host| &host.name).collect()
        };
        Some(match name {
            "hostvars" => Value::object(HostVars { stage: stage.clone(), gate: self.gate.clone() }),
            "vars" => Value::object(AllVariables { scope: self.clone(), type_name: "AllVariables" }),
            "ansible_play_name" => stage.name.read().clone().into(),
            "ansible_play_hosts_all" => stage.host_names(Hosts::All).into(),
            "ansible_play_hosts" => stage.host_names(Hosts::Remaining).into(),
            "ansible_play_batch" | "play_hosts" => stage.host_names(Hosts::RemainingInBatch).into(),
            "ansible_current_hosts" => self.host().map(|_| in_batch(false))?,
            "ansible_failed_hosts" => self.host().map(|_| in_batch(true))?,
            "role_names" | "ansible_play_role_names" => exports.role_names.clone().into(),
            "ansible_dependent_role_names" => exports.dependency_names.clone().into(),
            "ansible_role_names" => {
                let all = exports.dependency_names.iter().chain(&exports.role_names);
                all.collect::<indexmap::IndexSet<_>>().into_iter().collect()
            }
            "role_name" => role()?.role.location.name.clone().into(),
            "ansible_role_name" => role()?.role.location.full_name().into(),
            "role_path" => role()?.role.location.path.as_path().into(),
            "role_uuid" => format!("00000000-0000-4000-8000-{:012x}", role()?.serial).into(),
            "ansible_collection_name" => role()?.role.location.collection.clone().into(),
            "environment" => List::from(place?.environment.clone()).into(),
            "ansible_search_path" => place.map(|_| self.search_path().iter().map(PathBuf::as_path).collect())?,
            "ansible_delegated_vars" => {
                let delegate = self.delegate.as_ref()?;
                let variables = AllVariables { scope: (**delegate).clone(), type_name: "AllVariables" };
                map! { &delegate.host()?.name => Value::object(variables) }.into()
            }
            _ => return None,
        })
    }

    /// A variable that is ours only where nothing defines it.
    pub(super) fn fallback(&self, name: &str) -> Result<Option<Value>> {
        let Some(host) = self.host() else { return Ok(None) };
        let run = &self.base.stage.run;
        match name {
            "group_names" => return Ok(Some(run.inventory.read().group_names(&host.name).into())),
            "inventory_hostname_short" if host.name.parse::<std::net::IpAddr>().is_ok() => {
                return Ok(Some((&host.name).into()));
            }
            "inventory_hostname_short" => return Ok(host.name.split('.').next().map(Value::from)),
            _ => {}
        }
        // A running task also sees how its host is reached.
        let (Some(place), true) = (&self.base.place, self.sees_link) else { return Ok(None) };
        let (spellings, keyword, setting): (&[&str], _, _) = match name {
            "ansible_host" | "ansible_ssh_host" => (&["ansible_ssh_host", "ansible_host"], None, ""),
            "ansible_user" | "ansible_ssh_user" => {
                (&["ansible_ssh_user", "ansible_user"], Some(Keyword::RemoteUser), "DEFAULT_REMOTE_USER")
            }
            "ansible_port" | "ansible_ssh_port" => {
                (&["ansible_ssh_port", "ansible_port"], Some(Keyword::Port), "DEFAULT_REMOTE_PORT")
            }
            "ansible_private_key_file" | "ansible_ssh_private_key_file" => {
                (&["ansible_ssh_private_key_file", "ansible_private_key_file"], None, "DEFAULT_PRIVATE_KEY_FILE")
            }
            "ansible_timeout" | "ansible_ssh_timeout" => {
                (&["ansible_ssh_timeout", "ansible_timeout"], None, "DEFAULT_TIMEOUT")
            }
            "ansible_connection" => (&[], Some(Keyword::Connection), "DEFAULT_TRANSPORT"),
            "ansible_pipelining" | "ansible_ssh_pipelining" => {
                (&["ansible_ssh_pipelining", "ansible_pipelining"], None, "ANSIBLE_PIPELINING")
            }
            "ansible_module_compression" => (&[], None, "DEFAULT_MODULE_COMPRESSION"),
            "ansible_shell_executable" => (&[], None, "DEFAULT_EXECUTABLE"),
            _ => return Ok(None),
        };
        let reached = self.delegate.as_deref().unwrap_or(self);
        let set = spellings.iter().chain([&name]).find_map(|name| reached.in_layers(name));
        let set = set.or_else(|| place.written(keyword?).next().cloned());
        Ok(set.or_else(|| match setting {
            "" => reached.host().map(|host| (&host.name).into()),
            setting => Some(run.config.get(setting)).filter(|value| !value.is_none()),
        }))
    }
}
