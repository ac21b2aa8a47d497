//! `modprobe`: loads or unloads a kernel module, now and at boot.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use churten_value::{map, shell};

use crate::files::{lookup, settings};
use crate::host::words::CommandWords;
use crate::module_utils::convert::Choice;
use crate::module_utils::{Context, ModuleCall, ModuleResult, arguments, choices, default, fail, required};

choices!(
    enum State {
        Absent = "absent",
        Present = "present",
    }
);

choices!(
    enum Persistence {
        Untouched = "disabled",
        Present = "present",
        Absent = "absent",
    }
);

arguments! {
    struct Args {
        name: String = required(),
        state: State = default("present"),
        params: String = default(""),
        persistent: Persistence = default("disabled"),
    }
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    if args.persistent != Persistence::Untouched && args.name.contains(['/', '\n']) {
        return Err(fail(format!("'{}' is not the name of a kernel module.", args.name)));
    }
    let mut result =
        map! { "changed" => false, "name" => &args.name, "params" => &args.params, "state" => args.state.name() };
    let is_changed = load(call, &args).and_then(|is_changed| Ok(persist(call, &args)? | is_changed));
    result.insert("changed", is_changed.map_err(|stop| stop.over(&result))?);
    Ok(result)
}

fn is_loaded(name: &str) -> ModuleResult<bool> {
    let read = |path: String| std::fs::read_to_string(&path).cannot("read", Path::new(&path));
    let built_in =
        || read(format!("/lib/modules/{}/modules.builtin", rustix::system::uname().release().to_string_lossy()));
    Ok(read("/proc/modules".into())?.lines().any(|line| line.split(' ').next() == Some(&name.replace('-', "_")))
        || built_in()?.lines().any(|line| line.ends_with(&format!("/{name}.ko"))))
}

fn load(call: &ModuleCall<'_>, args: &Args) -> ModuleResult<bool> {
    let modprobe = call.require("modprobe")?;
    let is_wanted = args.state == State::Present;
    if is_loaded(&args.name)? == is_wanted {
        return Ok(false);
    }
    let operands: Vec<_> = [args.name.clone()]
        .into_iter()
        .chain(if is_wanted { shell::split(&args.params)? } else { Vec::new() })
        .collect();
    let run = |words: CommandWords| call.tool(&modprobe).args(words.operands(&operands)).untranslated().run();
    let ran = run(CommandWords::new().flag("-n", call.check_mode).flag("-r", !is_wanted))?;
    if !ran.succeeded() {
        return Err(ran.failure(&ran.stderr));
    }
    if !is_wanted || call.check_mode || is_loaded(&args.name)? {
        return Ok(true);
    }
    // The name is an alias, or stands for a command.
    let again = run(CommandWords::new().words(["-n", "--first-time"]))?;
    if !again.succeeded() {
        call.warn(again.stderr);
    }
    Ok(false)
}

/// The files of one folder, and how to find the module's settings in a line of them.
struct Folder<'a> {
    path: &'a str,
    files: Vec<(PathBuf, String)>,
    prefix: String,
}

impl<'a> Folder<'a> {
    fn read(path: &'a str, prefix: String) -> ModuleResult<Self> {
        let mut files = Vec::new();
        for file in lookup::list_matching(Path::new(path), "*")? {
            if lookup::is_file(&file)? {
                let content = settings::read(&file)?.unwrap_or_default();
                files.push((file, content));
            }
        }
        Ok(Self { path, files, prefix })
    }

    /// The one word after the prefix. A line that has several is somebody else's.
    fn setting<'l>(&self, line: &'l str) -> Option<&'l str> {
        let word = line.split(['#', ';']).next()?.trim().strip_prefix(&self.prefix)?;
        if word.is_empty() || word.contains(' ') { None } else { Some(word) }
    }

    fn settings(&self) -> BTreeSet<&str> {
        self.files.iter().flat_map(|(_, content)| content.lines()).filter_map(|line| self.setting(line)).collect()
    }

    /// Comments out the settings that `is_stale` picks, and writes the wanted ones to the module's own file.
    fn replace(
        &self,
        call: &ModuleCall<'_>,
        name: &str,
        is_stale: impl Fn(&str) -> bool,
        wanted: Option<&[&str]>,
    ) -> ModuleResult<()> {
        let is_stale = |line: &str| self.setting(line).is_some_and(&is_stale);
        for (file, content) in self.files.iter().filter(|(_, content)| content.lines().any(is_stale)) {
            settings::rewrite(
                call,
                file,
                settings::join(content.lines().map(|line| format!("{}{line}", if is_stale(line) { "#" } else { "" }))),
            )?;
        }
        let lines = wanted
            .map(|wanted| wanted.iter().map(|word| format!("{}{word}", self.prefix)).collect::<Vec<_>>().join("\n"));
        lines.map_or(Ok(()), |lines| {
            settings::rewrite(call, Path::new(&format!("{}/{name}.conf", self.path)), lines + "\n")
        })
    }
}

fn persist(call: &ModuleCall<'_>, args: &Args) -> ModuleResult<bool> {
    if args.persistent == Persistence::Untouched {
        return Ok(false);
    }
    let name = args.name.as_str();
    let is_wanted = args.persistent == Persistence::Present;
    let parameters: Vec<_> = args.params.split_whitespace().filter(|_| is_wanted).collect();
    let names = Folder::read("/etc/modules-load.d", String::new())?;
    let options = Folder::read("/etc/modprobe.d", format!("options {name} "))?;
    let is_name_wrong = names.settings().contains(name) != is_wanted;
    let are_options_wrong = options.settings() != parameters.iter().copied().collect();
    if is_name_wrong && !call.check_mode {
        names.replace(call, name, |word| word == name, is_wanted.then_some(&[name]))?;
    }
    if are_options_wrong && !call.check_mode {
        options.replace(call, name, |_| true, is_wanted.then_some(&parameters))?;
    }
    Ok(is_name_wrong || are_options_wrong)
}
