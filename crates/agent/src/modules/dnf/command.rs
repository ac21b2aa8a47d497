//! Runs the `dnf` program with the settings that Ansible's module gives to dnf's library.

use churten_value::{Value, path};

use super::common::{Common, items};
use super::transaction::{Operation, read_table};
use crate::host::program::ProgramOutput;
use crate::host::rpm::Package;
use crate::host::words::CommandWords;
use crate::module_utils::{ModuleCall, ModuleError, ModuleResult, decline, fail};

pub(super) struct Dnf<'a> {
    pub(super) call: &'a ModuleCall<'a>,
    pub(super) args: &'a Common,
}

impl Dnf<'_> {
    /// The packages' metadata is loaded, and fetched again if it has expired.
    pub(super) fn update_cache(&self) -> ModuleResult<()> {
        self.succeed(&["makecache"]).map(drop)
    }

    /// Whether a repository has a package of exactly this name.
    pub(super) fn offers(&self, name: &str) -> ModuleResult<bool> {
        let ran = self.succeed(&["repoquery", "--queryformat=%{name}", name])?;
        Ok(ran.stdout.lines().any(|line| line == name))
    }

    /// What the command would do.
    pub(super) fn plan(&self, command: &[&str]) -> ModuleResult<Vec<(Operation, Package)>> {
        let ran = self.run(&[&["--assumeno"], command].concat())?;
        if ran.succeeded() {
            return Ok(Vec::new());
        }
        if !ran.stderr.contains("Operation aborted") {
            return Err(failure(&ran));
        }
        read_table(&ran.stdout).ok_or_else(|| decline("The table that this dnf prints"))
    }

    pub(super) fn succeed(&self, command: &[&str]) -> ModuleResult<ProgramOutput> {
        let ran = self.run(command)?;
        if ran.succeeded() { Ok(ran) } else { Err(failure(&ran)) }
    }

    /// The program refuses to enable a repository that does not exist, and Ansible passes over it.
    fn run(&self, command: &[&str]) -> ModuleResult<ProgramOutput> {
        let is_version_4 = |program: &std::path::PathBuf| {
            path::real(program).file_name().is_some_and(|name| name == "dnf-3" || name == "dnf")
        };
        let program = ["dnf-3", "dnf"].iter().filter_map(|name| self.call.which(name)).find(is_version_4);
        let program = program.ok_or_else(|| decline("A host without version 4 of the dnf program"))?;
        let mut enabled = items(&self.args.enablerepo);
        loop {
            let dnf = self.call.program(&program).untranslated().env("DNF_DISABLE_ALIASES", "1");
            let ran = dnf.args(self.options(&enabled)).args(command).protected().streamed().run()?;
            let is_unknown = |name: &&str| ran.stderr.contains(&format!("Unknown repo: '{name}'"));
            match enabled.iter().position(is_unknown) {
                Some(position) if !ran.succeeded() => enabled.remove(position),
                _ => return Ok(ran),
            };
        }
    }

    fn options(&self, enabled: &[&str]) -> CommandWords {
        let args = self.args;
        let each = |option: &str, values: &[&str]| -> Vec<String> {
            values.iter().filter(|value| !value.is_empty()).map(|value| format!("{option}={value}")).collect()
        };
        let setting = |name: &str, is_on: bool| format!("--setopt={name}={}", u8::from(is_on));
        let best = args.best.or(args.nobest.map(|nobest| !nobest));
        CommandWords::new()
            .words(["--assumeyes", "--color=never", "--debuglevel=2"])
            .word(setting("gpgcheck", !args.disable_gpg_check))
            .word(setting("sslverify", args.sslverify))
            .word(setting("install_weak_deps", args.install_weak_deps))
            .word(setting("clean_requirements_on_remove", args.autoremove))
            .words(best.map(|best| setting("best", best)))
            .flag("--nogpgcheck", args.disable_gpg_check)
            .flag("--allowerasing", args.allowerasing)
            .words(each("--disablerepo", &items(&args.disablerepo)))
            .words(each("--enablerepo", enabled))
            .words(each("--disableplugin", &items(&args.disable_plugin)))
            .words(each("--disableexcludes", &[&args.disable_excludes]))
            .words(each("--exclude", &items(&args.exclude)))
    }
}

/// It starts with the words of Ansible's message, which playbooks test for.
fn failure(ran: &ProgramOutput) -> ModuleError {
    let complaint = ran.stderr.trim_end();
    let mut failures = Vec::new();
    let message = if let Some((_, names)) = complaint.rsplit_once("Unable to find a match: ") {
        failures.extend(names.split_whitespace().map(|name| format!("No package {name} available.")));
        "Failed to install some of the specified packages".into()
    } else if let Some(start) = complaint.find("\n Problem") {
        format!("Depsolve Error occurred: {}", &complaint[start..])
    } else if complaint.contains("GPG check FAILED") {
        format!("Failed to validate GPG signature for a package: {complaint}")
    } else {
        complaint.trim_start_matches("Error: ").into()
    };
    let error = fail(message).with("rc", 1).with("results", Vec::<Value>::new());
    if failures.is_empty() { error } else { error.with("failures", failures) }
}
