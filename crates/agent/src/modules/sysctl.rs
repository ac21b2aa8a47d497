//! `sysctl`: keeps a kernel setting in a file, and in the running kernel.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use churten_value::{Value, map, path};

use crate::files::attributes::Attributes;
use crate::files::replace::Writing;
use crate::files::settings;
use crate::host::words::CommandWords;
use crate::module_utils::{ModuleCall, ModuleResult, arguments, choices, default, fail, optional, required, text};

choices!(
    enum State {
        Present = "present",
        Absent = "absent",
    }
);

arguments! {
    struct Args {
        name: String = required().aliases(&["key"]),
        value: String = optional().aliases(&["val"]),
        state: State = default("present"),
        sysctl_file: PathBuf = default("/etc/sysctl.conf"),
        reload: bool = default(true),
        sysctl_set: bool = default(false),
        ignoreerrors: bool = default(false),
    }
    required_if("state", "present", &["value"]);
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    let name = args.name.trim();
    let is_present = args.state == State::Present;
    let value = Value::from(&args.value).to_flag().map_or(args.value.trim(), |flag| if flag { "1" } else { "0" });
    if name.is_empty() || is_present && args.value.is_empty() {
        return Err(fail(format!("{} cannot be blank", if name.is_empty() { "name" } else { "value" })));
    }
    if name.contains('\n') || value.contains('\n') {
        return Err(fail("'name' and 'value' must each be one line."));
    }
    let sysctl = call.require("sysctl")?;
    let before = settings::read(&args.sysctl_file)?.unwrap_or_default();
    let in_file = before.lines().filter_map(setting).rfind(|(key, _)| *key == name).map(|(_, value)| value);
    let is_file_wrong = in_file != is_present.then_some(value);
    let running = running(name);
    let is_kernel_wrong =
        is_present && running.as_ref().is_none_or(|now| !now.split_whitespace().eq(value.split_whitespace()));
    let is_changed = is_file_wrong || is_kernel_wrong && (args.reload || args.sysctl_set);
    if call.check_mode || !is_changed {
        return Ok(map! { "changed" => is_changed });
    }
    let apply = |option: &str, operand: String, failure: &str| {
        let words = CommandWords::new().flag("-e", args.ignoreerrors).word(option).operands(&[operand]);
        let ran = call.tool(&sysctl).args(words).untranslated().run()?;
        // Some versions report these and still succeed.
        let is_refusal = |line: &str| {
            line.starts_with("sysctl: setting key")
                && [": Invalid argument", ": Read-only file system"].iter().any(|end| line.ends_with(end))
        };
        if ran.succeeded() && !ran.stderr.lines().any(is_refusal) {
            Ok(())
        } else {
            Err(fail(format!("{failure}: {}{}", ran.stdout, ran.stderr)))
        }
    };
    if args.sysctl_set && is_kernel_wrong {
        apply("-w", format!("{name}={value}"), &format!("setting {name} failed"))?;
    }
    if is_file_wrong {
        let after = rewritten(&before, name, is_present.then_some(value));
        let file =
            if call.rules().sysctl_replaces_links { args.sysctl_file.clone() } else { path::real(&args.sysctl_file) };
        settings::replace(call, &Writing::plain(Attributes::default()), &file, after)?;
    }
    if args.reload {
        apply("-p", text(&args.sysctl_file), "Failed to reload sysctl")?;
    }
    Ok(map! { "changed" => true })
}

fn setting(line: &str) -> Option<(&str, &str)> {
    line.split_once('=').map(|(key, value)| (key.trim(), value.trim())).filter(|(key, _)| !key.starts_with(['#', ';']))
}

/// Empty for a setting that the kernel lacks, and `None` for one that cannot be read, such as `vm.drop_caches`.
fn running(name: &str) -> Option<String> {
    // Where dots part the name, a slash stands for a dot in an interface's name.
    let is_dotted = name.chars().find(|letter| "./".contains(*letter)) == Some('.');
    let path = if is_dotted {
        name.split('.').map(|part| part.replace('/', ".")).collect::<Vec<_>>().join("/")
    } else {
        name.into()
    };
    match std::fs::read_to_string(Path::new("/proc/sys").join(path.trim_start_matches('/'))) {
        Err(error) if error.kind() == ErrorKind::NotFound => Some(String::new()),
        value => value.ok(),
    }
}

/// Every setting is written as `key=value`, and only its first line is kept.
fn rewritten(before: &str, name: &str, value: Option<&str>) -> String {
    let mut seen = HashSet::new();
    let own = value.map(|value| format!("{name}={value}"));
    let keep = |line: &str| match setting(line) {
        None => Some(line.trim().to_owned()),
        Some((key, _)) if !seen.insert(key.to_owned()) => None,
        Some((key, _)) if key == name => own.clone(),
        Some((key, value)) => Some(format!("{key}={value}")),
    };
    let mut lines: Vec<_> = before.lines().filter_map(keep).collect();
    lines.extend(own.filter(|_| !seen.contains(name)));
    settings::join(lines)
}
