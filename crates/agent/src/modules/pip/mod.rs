//! `pip`: installs and removes Python packages with the host's own pip, in a virtual environment if one is named.
//!
//! Declined: check mode for a path or a URL.

mod requirement;

use std::path::{Path, PathBuf};

use churten_value::{map, path, shell};

use requirement::Requirement;

use crate::facts::find_interpreter;
use crate::files::lookup;
use crate::host::program::ProgramOutput;
use crate::host::search_path::is_executable;
use crate::host::words::CommandWords;
use crate::module_utils::convert::Choice;
use crate::module_utils::{
    Context, ModuleCall, ModuleResult, arguments, choices, decline, default, fail, optional, text,
};

choices!(
    enum State {
        Present = "present",
        Absent = "absent",
        Latest = "latest",
        Reinstalled = "forcereinstall",
    }
);

arguments! {
    struct Args {
        name: Option<Vec<String>> = optional(),
        version: Option<String> = optional(),
        requirements: Option<String> = optional(),
        state: State = default("present"),
        editable: bool = default(false),
        extra_args: String = optional(),
        executable: Option<PathBuf> = optional(),
        virtualenv: Option<PathBuf> = optional(),
        virtualenv_command: PathBuf = default("virtualenv"),
        virtualenv_python: Option<String> = optional(),
        virtualenv_site_packages: bool = default(false),
        break_system_packages: bool = default(false),
        chdir: Option<PathBuf> = optional(),
        umask: String = optional(),
    }
    one_of(&["name", "requirements"]);
    exclusive(&["name", "requirements"]);
    exclusive(&["executable", "virtualenv"]);
    exclusive(&["editable", "requirements"]);
}

struct Pip<'a> {
    call: &'a ModuleCall<'a>,
    args: &'a Args,
    environment: Option<PathBuf>,
    umask: Option<u32>,
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let mut args: Args = call.arguments()?;
    args.chdir.take_if(|folder| folder.as_os_str().is_empty());
    args.virtualenv_python.take_if(|python| python.is_empty());
    let umask =
        (!args.umask.is_empty()).then(|| u32::from_str_radix(args.umask.trim_start_matches("0o"), 8)).transpose();
    let named = args.virtualenv.as_ref().filter(|folder| !folder.as_os_str().is_empty());
    let environment = named.map(|folder| path::absolute(&args.chdir.clone().unwrap_or_default().join(folder)));
    let pip = Pip { call, args: &args, environment, umask: umask.context(|| "umask must be an octal integer".into())? };
    let items = items(&args)?;
    let extra = shell::split(&args.extra_args)?;
    let missing = match &pip.environment {
        Some(folder) if !lookup::exists(&folder.join("bin/activate"))? => Some(folder),
        _ => None,
    };
    let requirements = args.requirements.as_ref().filter(|file| !file.is_empty());
    let is_idle = items.is_empty() && requirements.is_none();
    if is_idle && missing.is_none() {
        call.warn("No valid name or requirements file found.");
        return Ok(map! { "changed" => false });
    }
    if call.check_mode {
        let is_unknowable = missing.is_some() || !extra.is_empty() || items.is_empty() || args.state == State::Latest;
        return if is_unknowable { Ok(map! { "changed" => true }) } else { pip.predict(&items) };
    }
    let mut command = missing.map(|folder| pip.creation(folder)).transpose()?.unwrap_or_default();
    let mut printed = if missing.is_some() { pip.succeed(&command)? } else { ProgramOutput::default() };
    if is_idle && call.rules().pip_overlooks_new_environments {
        call.warn("No valid name or requirements file found.");
        return Ok(map! { "changed" => false });
    }
    let mut is_changed = missing.is_some();
    if !is_idle {
        let verb: &[_] = match args.state {
            State::Present => &["install"],
            State::Absent => &["uninstall", "-y"],
            State::Latest => &["install", "-U"],
            State::Reinstalled => &["install", "-U", "--force-reinstall"],
        };
        let start = pip.program()?.words(verb).words(extra).option("-r", requirements);
        let is_editable = |place: usize| args.editable && (place == 0 || !call.rules().pip_repeats_no_editable);
        command = items
            .iter()
            .enumerate()
            .fold(start, |words, (place, item)| words.flag("-e", is_editable(place)).word(item));
        // pip installs these again every time, so only the listing tells whether anything changed.
        let is_from_source =
            |item: &String| ["git+", "svn+", "hg+", "bzr+"].iter().any(|system| item.starts_with(system));
        let before = (requirements.is_some() || items.iter().any(is_from_source)).then(|| pip.list()).transpose()?;
        let ran = pip.succeed(&command)?;
        is_changed |= match before {
            _ if args.state == State::Absent => ran.stdout.contains("Successfully uninstalled"),
            Some((_, before)) => before.stdout != pip.list()?.1.stdout,
            None => ran.stdout.contains("Successfully installed"),
        };
        printed = ProgramOutput { rc: 0, stdout: printed.stdout + &ran.stdout, stderr: printed.stderr + &ran.stderr };
    }
    Ok(map! {
        "changed" => is_changed,
        "cmd" => command.0,
        "name" => args.name.clone(),
        "version" => args.version.as_ref(),
        "state" => args.state.name(),
        "requirements" => args.requirements.as_ref(),
        "virtualenv" => pip.environment.as_deref(),
        "stdout" => printed.stdout,
        "stderr" => printed.stderr,
    })
}

fn items(args: &Args) -> ModuleResult<Vec<String>> {
    let items = requirement::regroup(args.name.as_deref().unwrap_or_default());
    let Some(version) = args.version.as_deref().map(str::trim_start) else { return Ok(items) };
    match &items[..] {
        _ if args.state == State::Latest => Err(fail("version is incompatible with state=latest")),
        [_, _, ..] => Err(fail(
            "'version' argument is ambiguous when installing multiple package distributions. Put each version after its name.",
        )),
        [item] if Requirement::parse(item).is_some_and(|requirement| !requirement.bounds.is_empty()) => Err(fail(
            "The 'version' argument conflicts with any version specifier provided along with a package name. Keep only one.",
        )),
        [item] if Requirement::parse(item).is_some() => Ok(vec![format!(
            "{item}{}{version}",
            if version.starts_with(|first: char| first.is_ascii_digit()) { "==" } else { "" }
        )]),
        _ => Ok(items),
    }
}

impl Pip<'_> {
    fn run(&self, command: &CommandWords) -> ModuleResult<ProgramOutput> {
        let Self { call, args, .. } = self;
        let (name, words) = command.0.split_first().ok_or_else(|| fail("virtualenv_command is empty"))?;
        let mut program = call.tool(name).args(words).umask(self.umask).streamed();
        if let Some(folder) = &self.environment {
            program =
                program.env("PATH", &format!("{}/bin:{}", folder.display(), call.variable("PATH").unwrap_or_default()));
        }
        if args.break_system_packages {
            program = program.env("PIP_BREAK_SYSTEM_PACKAGES", "1");
        }
        program.folder(Some(&args.chdir.clone().unwrap_or_else(std::env::temp_dir))).run()
    }

    fn succeed(&self, command: &CommandWords) -> ModuleResult<ProgramOutput> {
        let ran = self.run(command)?;
        let is_gone_already = self.args.state == State::Absent
            && ran.rc == 1
            && [&ran.stdout, &ran.stderr].iter().any(|text| text.contains("not installed"));
        if ran.succeeded() || is_gone_already {
            return Ok(ran);
        }
        let parts =
            [("stdout: ", &ran.stdout), ("\n:stderr: ", &ran.stderr)].into_iter().filter(|(_, text)| !text.is_empty());
        Err(fail(parts.map(|(label, text)| format!("{label}{text}")).collect::<String>())
            .with("cmd", command.0.clone()))
    }

    /// The words that start pip.
    fn program(&self) -> ModuleResult<CommandWords> {
        let found = match (&self.environment, &self.args.executable) {
            (Some(folder), _) => {
                ["bin/pip3", "bin/pip"].iter().map(|name| folder.join(name)).find(|path| is_executable(path))
            }
            (None, Some(executable)) => self.call.which(&text(executable)),
            (None, None) => {
                const HAS_PIP: &str = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('pip'))";
                match find_interpreter(self.call) {
                    Some(python) if self.call.tool(&python).args(["-c", HAS_PIP]).run()?.succeeded() => {
                        let module = if self.call.rules().pip_runs_its_main_module { "pip.__main__" } else { "pip" };
                        return Ok(CommandWords::new().word(text(python)).words(["-m", module]));
                    }
                    _ => self.call.which("pip3"),
                }
            }
        };
        found.map(|path| CommandWords::new().word(text(path))).ok_or_else(|| match &self.environment {
            Some(folder) => fail(format!("Unable to find pip in the virtualenv, {}.", folder.display())),
            None => fail(format!(
                "Unable to find any of {} to use.  pip needs to be installed.",
                self.args.executable.as_ref().map_or("pip3".into(), text)
            )),
        })
    }

    fn list(&self) -> ModuleResult<(String, ProgramOutput)> {
        let command = self.program()?.words(["list", "--format=freeze"]);
        Ok((command.0.join(" "), self.succeed(&command)?))
    }

    /// The command that makes the virtual environment.
    fn creation(&self, folder: &Path) -> ModuleResult<CommandWords> {
        let mut words = shell::split(&text(&self.args.virtualenv_command))?;
        let is_venv = words.first().is_some_and(|name| name == "pyvenv")
            || words.join(" ").replace("-m ", "-m").contains(" -mvenv");
        if is_venv && self.args.virtualenv_python.is_some() {
            return Err(fail(
                "virtualenv_python should not be used when using the venv module or pyvenv as virtualenv_command",
            ));
        }
        if let Some(name) = words.first_mut().filter(|name| !name.contains('/')) {
            *name = text(self.call.require(name)?);
        }
        let python =
            self.args.virtualenv_python.clone().or_else(|| find_interpreter(self.call).map(text)).filter(|_| !is_venv);
        let words = CommandWords(words).flag("--system-site-packages", self.args.virtualenv_site_packages);
        Ok(words.words(python.map(|python| format!("-p{python}"))).word(text(folder)))
    }

    fn predict(&self, items: &[String]) -> ModuleResult {
        let parse = |item: &String| {
            Requirement::parse(item)
                .ok_or_else(|| decline(format!("Check mode for '{item}', which is not a package's name,")))
        };
        let requirements: Vec<_> = items.iter().map(parse).collect::<ModuleResult<_>>()?;
        let (command, listed) = self.list()?;
        let is_wrong = |requirement: &Requirement| match self.args.state {
            State::Absent => requirement.is_in(&listed.stdout),
            State::Present => !requirement.is_in(&listed.stdout),
            _ => false,
        };
        Ok(
            map! { "changed" => requirements.iter().any(is_wrong), "cmd" => command, "stdout" => &listed.stdout, "stderr" => &listed.stderr },
        )
    }
}
