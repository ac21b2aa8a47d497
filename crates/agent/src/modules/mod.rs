//! The native modules, one to a file. The list of them is in the protocol's catalogue, which the controller reads too.
//! They are declared here by hand, because `cargo fmt` does not see a file that a macro declares.

mod alternatives;
mod apt;
mod apt_key;
mod apt_repository;
mod assemble;
mod async_status;
mod authorized_key;
mod blockinfile;
mod command;
mod copy;
mod cron;
mod deb822_repository;
mod debconf;
mod dnf;
mod dnf5;
mod dpkg_selections;
mod file;
mod find;
mod get_url;
mod getent;
mod git;
mod group;
mod hostname;
mod ini_file;
mod known_hosts;
mod lineinfile;
mod locale_gen;
mod modprobe;
mod mount;
mod package;
mod package_facts;
mod pacman;
mod pam_limits;
mod ping;
mod pip;
mod replace;
mod rpm_key;
mod script;
mod service;
mod service_facts;
mod setup;
mod shell;
mod slurp;
mod stat;
mod sysctl;
mod systemd;
mod sysvinit;
mod tempfile;
mod timezone;
mod unarchive;
mod uri;
mod user;
mod wait_for;
mod yum_repository;
mod zypper;

use churten_protocol::{Reply, Request, with_native_modules};
use churten_value::Map;

use crate::files::{description, label};
use crate::link::RequestLink;
use crate::module_utils::{ModuleCall, ModuleError, ModuleResult, decline};

type Module = fn(&ModuleCall<'_>) -> ModuleResult;

macro_rules! table {
    ($($module:ident: $($name:literal),+;)*) => {
        const MODULES: &[(&str, Module)] = &[$((stringify!($module), $module::run)),*];
    };
}

with_native_modules!(table);

pub(crate) fn find(name: &str) -> ModuleResult<Module> {
    let found = MODULES.iter().find(|(module, _)| *module == name);
    found
        .map(|(_, run)| *run)
        .or_else(|| crate::python::find(name))
        .ok_or_else(|| decline(format!("The module '{name}'")))
}

pub(crate) fn run(request: &Request, request_link: &RequestLink<'_>) -> Reply {
    let call = ModuleCall::new(request, request_link);
    let mut result = match label::decline_if_unsure(&call).and_then(|()| find(&request.module)?(&call)) {
        Ok(result) | Err(ModuleError::Failed(result)) => result,
        Err(stop) => return stop.into(),
    };
    if crate::python::find(&request.module).is_none() {
        description::describe(&mut result);
    }
    let warnings = call.take_warnings();
    if !warnings.is_empty() {
        result.insert("warnings", warnings);
    }
    if let Some(arguments) = call.invocation.take() {
        result.insert("invocation", churten_value::map! { "module_args" => arguments });
    }
    let secrets = call.secrets.take();
    if !secrets.is_empty() {
        result.insert("_ansible_new_secrets", secrets);
    }
    Reply::Done(result)
}

impl<'a> ModuleCall<'a> {
    /// Answers the call with another module, as `package` does.
    pub(crate) fn run_other_module(&self, module: &str, args: Map) -> ModuleResult {
        self.within(Request { module: module.into(), args, ..self.request.clone() }, find(module)?)
    }
}
