//! Warns of variables and tags whose names Ansible keeps for itself.

use std::collections::HashSet;
use std::sync::LazyLock;

use churten_value::{Notice, Value};

use super::RunContext;

/// A variable of one of these names hides what templates would otherwise find.
const TEMPLATE_GLOBALS: [&str; 12] =
    ["cycler", "dict", "joiner", "lipsum", "lookup", "namespace", "now", "omit", "q", "query", "range", "undef"];

/// Keywords that Ansible lets a variable be named after.
const FREE_KEYWORDS: [&str; 5] = ["gather_subset", "listen", "role", "user", "vars"];

/// `--tags` and `--skip-tags` give these a meaning of their own.
const RESERVED_TAGS: [&str; 3] = ["all", "tagged", "untagged"];

static RESERVED_VARIABLES: LazyLock<HashSet<&'static str>> = LazyLock::new(|| {
    let keywords = churten_playbook::keyword_names().into_iter().flat_map(|(_, names)| names);
    keywords.filter(|name| !FREE_KEYWORDS.contains(name)).chain(TEMPLATE_GLOBALS).collect()
});

impl RunContext {
    pub fn warn_of_reserved_variables<'a>(&self, names: impl IntoIterator<Item = &'a Value>) {
        for name in names {
            if name.as_str().is_some_and(|name| RESERVED_VARIABLES.contains(name)) {
                self.notice(Notice::warning(format!("Found variable using reserved name '{name}'.")).at(name.origin()));
            }
        }
    }

    pub fn warn_of_reserved_tags(&self, tags: &[Value]) {
        for tag in tags {
            if tag.as_str().is_some_and(|tag| RESERVED_TAGS.contains(&tag)) {
                let message =
                    format!("Found reserved tagnames: '{tag}' has its own meaning in --tags and --skip-tags.");
                self.notice(Notice::warning(message).at(tag.origin()));
            }
        }
    }
}
