//! Which requests may be sent ahead of their turn as probes. A probe runs in check mode, so a module is listed here only if
//! its check mode writes nothing, and gives the very result of a real run when there is nothing to change.

use churten_value::Value;

use crate::{Content, Reply, Request, Source};

/// The modules whose arguments say only where to look.
const WITHOUT_CONTENT: [&str; 6] = ["apt", "copy", "file", "group", "package", "stat"];

/// The modules whose arguments hold text for a file, or a command.
const WITH_CONTENT: [&str; 5] = ["blockinfile", "command", "lineinfile", "replace", "shell"];

const PACKAGE_ARGUMENTS: [&str; 6] = ["install_recommends", "name", "package", "pkg", "state", "use"];

/// Whether some calls of this module can be probed.
pub fn may_be_probed(module: &str) -> bool {
    WITHOUT_CONTENT.contains(&module) || WITH_CONTENT.contains(&module)
}

impl Request {
    pub fn can_be_probed(&self) -> bool {
        let has = |name: &str| self.args.get(name).is_some_and(|value| !value.is_none());
        let is_plain = self.background.is_none() && self.timeout.is_none() && !has("attributes") && !has("attr");
        let is_plain_package = || {
            self.args.keys().all(|name| name.as_str().is_some_and(|name| PACKAGE_ARGUMENTS.contains(&name)))
                && self.args.get("state").is_none_or(|state| matches!(state.as_str(), Some("present" | "absent")))
        };
        is_plain
            && match self.module.as_str() {
                "apt" => is_plain_package(),
                "package" => is_plain_package() && self.args.get_str("use") == Some("apt"),
                "command" | "shell" => !self.check_mode && (has("creates") || has("removes")),
                "copy" => {
                    let is_one_file = matches!(&self.attachments[..], [one] if !matches!(one.content, Content::Folder | Content::Link(_)));
                    is_one_file && !matches!(self.source, Source::Tree(_))
                }
                module => may_be_probed(module),
            }
    }

    /// Whether the request itself holds text that the playbook wants on the host. A probe's files are only checksums.
    pub fn has_content_in_arguments(&self) -> bool {
        WITH_CONTENT.contains(&self.module.as_str()) || !self.environment.is_empty()
    }
}

impl Reply {
    /// Whether the module ended well, changed nothing and had nothing to warn of.
    pub fn is_nothing_to_change(&self) -> bool {
        let Self::Done(result) = self else { return false };
        ["changed", "failed", "skipped", "warnings"].iter().all(|key| !result.get(*key).is_some_and(Value::is_truthy))
    }
}
