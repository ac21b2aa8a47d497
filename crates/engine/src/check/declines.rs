//! Finds the tasks that a native module would hand to Python because of an argument that is known before the run.
//! The modules decide for themselves. A test runs one task for each case here, and checks that they agree.

use churten_value::{Map, Value};

use super::checker::Checker;
use super::report::Concern;
use super::static_scope::StaticScope;
use crate::actions::prefers_python;
use crate::plan::Task;

impl Checker<'_> {
    pub fn declined_arguments(&mut self, task: &Task, view: &StaticScope) {
        let Some(module) = task.action.native_module else { return };
        if prefers_python(self.run, &task.action, &task.written.action) {
            return;
        }
        for (name, written) in task.written.args.iter().filter(|(name, _)| may_decide(&name.to_text())) {
            let values = view.values(task, written).unwrap_or_default();
            if values.iter().any(|value| is_declined(module, &name.to_text(), value, &task.written.args)) {
                let message = format!("The native {module} module does not cover this value of '{name}'.");
                self.find(Concern::HandedOver, name.origin().or(task.origin()), message, None);
                self.count("module", &task.action.name, Ok(false), task.origin());
            }
        }
    }
}

/// Other arguments are not rendered, since that takes time for each item of a loop.
fn may_decide(argument: &str) -> bool {
    const ARGUMENTS: &str = "archive bare body_format ciphers encoding family local section_has_values \
        separate_git_dir src track_submodules unix_socket url use use_gssapi verify_commit";
    ARGUMENTS.split(' ').any(|name| name == argument)
}

fn is_declined(module: &str, argument: &str, value: &Value, all_arguments: &Map) -> bool {
    let text = value.to_string().to_lowercase();
    let is_on = value.to_flag() == Some(true);
    match (module, argument) {
        _ if value.is_none() => false,
        ("alternatives", "family") => true,
        ("blockinfile" | "lineinfile" | "replace", "encoding") => !["utf-8", "utf8", "utf_8"].contains(&text.as_str()),
        ("find", "encoding") => all_arguments.contains_key("contains") && !["utf-8", "utf8"].contains(&text.as_str()),
        ("get_url" | "uri", "ciphers") => value.is_truthy(),
        ("get_url" | "uri", "url") => text.starts_with("ftp:") || module == "uri" && text.starts_with("file:"),
        ("get_url" | "uri", "use_gssapi") => is_on,
        ("git", "archive" | "separate_git_dir") => value.is_truthy(),
        ("git", "bare" | "track_submodules" | "verify_commit") => is_on,
        ("hostname", "use") => !["debian", "systemd"].contains(&text.as_str()),
        ("ini_file", "section_has_values") => value.is_truthy(),
        ("uri", "body_format") => text == "form-multipart",
        ("uri", "src") => all_arguments.get("remote_src").is_none_or(|remote| remote.to_flag() == Some(false)),
        ("uri", "unix_socket") => true,
        ("user", "local") => is_on,
        _ => false,
    }
}
