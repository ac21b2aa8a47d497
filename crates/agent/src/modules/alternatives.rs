//! `alternatives`: installs, selects and removes one of the programs that can stand for a name.
//!
//! Declined: `family`.

use std::path::{Path, PathBuf};

use churten_value::{Map, Value, map};

use crate::host::words::CommandWords;
use crate::module_utils::{
    ModuleCall, ModuleResult, arguments, choices, decline, default, fail, optional, required, text,
};

choices!(
    enum State {
        Present = "present",
        Selected = "selected",
        Absent = "absent",
        Auto = "auto",
    }
);

arguments! {
    struct Args {
        name: String = required(),
        path: Option<PathBuf> = optional(),
        link: Option<PathBuf> = optional(),
        priority: Option<i64> = optional(),
        state: State = default("selected"),
        family: Option<String> = optional(),
        subcommands: Option<Vec<Map>> = optional().aliases(&["slaves"]),
    }
    one_of(&["path", "family"]);
}

/// A link that follows the main one.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Subcommand {
    link: String,
    name: String,
    path: String,
}

fn described(subcommand_links: &[Subcommand]) -> Map {
    let items = subcommand_links
        .iter()
        .map(|Subcommand { link, name, path }| map! { "name" => name, "path" => path, "link" => link });
    if subcommand_links.is_empty() {
        Map::new()
    } else {
        map! { "subcommands" => items.collect::<Value>() }
    }
}

/// What is known of the name, and of the task's path among its alternatives.
#[derive(Default)]
struct Current {
    is_manual: bool,
    link: Option<String>,
    selected: Option<String>,
    priority: Option<i64>,
    subcommand_links: Vec<Subcommand>,
}

impl Current {
    /// Reads Debian's display and Red Hat's, which does not say where the links are.
    fn parse(shown: &str, path: &str, given: &[Subcommand]) -> Self {
        let mut current = Self::default();
        let mut is_own = false;
        let mut links: Vec<_> = given.iter().map(|follower| (follower.name.as_str(), follower.link.as_str())).collect();
        current.is_manual =
            shown.lines().next().is_some_and(|line| line.ends_with("manual mode") || line.ends_with("manual."));
        for line in shown.lines().map(str::trim) {
            let follower = line.strip_prefix("slave ").or(line.strip_prefix("follower ")).unwrap_or_default();
            if let Some(selected) = line.strip_prefix("link currently points to ") {
                current.selected = Some(selected.into());
            } else if let Some((_, link)) = line
                .strip_prefix("link ")
                .and_then(|rest| rest.split_once(" is "))
                .filter(|(name, _)| !name.contains(' '))
            {
                current.link = Some(link.into());
            } else if let Some((name, target)) = follower.split_once(": ") {
                let link = links.iter().rfind(|(known, _)| *known == name).map_or("", |(_, link)| link);
                if is_own && target != "(null)" {
                    current.subcommand_links.push(Subcommand {
                        link: link.into(),
                        name: name.into(),
                        path: target.into(),
                    });
                }
            } else if let Some(link) = follower.split_once(" is ") {
                links.push(link);
            } else if let Some((alternative, rest)) = line.rsplit_once(" - ").filter(|_| line.starts_with('/')) {
                is_own = alternative == path;
                current.priority = current.priority.or(rest
                    .rsplit(' ')
                    .next()
                    .filter(|_| is_own)
                    .and_then(|number| number.parse().ok()));
            }
        }
        current
    }
}

fn follower(call: &ModuleCall<'_>, given: &Map) -> ModuleResult<Subcommand> {
    let get = |key: &str| given.get(key).filter(|_| given.len() == 3).map(Value::to_string);
    let complete =
        || Some(Subcommand { link: call.expand(&get("link")?), name: get("name")?, path: call.expand(&get("path")?) });
    complete().ok_or_else(|| {
        fail(format!("Each of subcommands needs name, link and path, and nothing else: {}", Value::from(given.clone())))
    })
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    let path = args.path.as_ref().filter(|_| args.family.is_none()).map(text).ok_or_else(|| decline("'family'"))?;
    let given: Option<Vec<_>> =
        args.subcommands.as_ref().map(|items| items.iter().map(|item| follower(call, item)).collect()).transpose()?;
    let program = |words: CommandWords| {
        ModuleResult::Ok(call.tool(call.require("update-alternatives")?).args(words).untranslated())
    };
    let shown = program(CommandWords::new().words(["--display", &args.name]))?.run()?;
    // The status is the same for a name that has no alternatives as for a database that cannot be read.
    let is_unknown = shown.stderr.is_empty()
        || shown.stderr.contains("no alternatives for")
        || shown.stderr.contains("No such file");
    if shown.rc < 0 || !shown.succeeded() && !is_unknown {
        return Err(shown.failure(format!(
            "Unable to list the alternatives for {}: {}",
            args.name,
            shown.stderr.trim_end()
        )));
    }
    let current = Current::parse(&shown.stdout, &path, given.as_deref().unwrap_or_default());
    let is_selected = current.selected.as_ref() == Some(&path);

    let mut before = Map::new();
    let mut after = Map::new();
    let mut steps = Vec::new();
    if let Some(priority) = current.priority {
        let state = if current.is_manual && !is_selected { "selected" } else { "present" };
        before = map! { "state" => state, "path" => &path, "priority" => priority, "link" => current.link.as_ref() };
        before.update(&described(&current.subcommand_links));
    } else if shown.succeeded() {
        before = map! { "state" => "absent" };
    }
    let sorted =
        |subcommand_links: &[Subcommand]| subcommand_links.iter().cloned().collect::<std::collections::BTreeSet<_>>();
    let are_followers_wrong = given.as_ref().is_some_and(|given| sorted(given) != sorted(&current.subcommand_links));
    let priority = args.priority.or(current.priority).unwrap_or(50);
    if args.state == State::Absent && current.priority.is_some() {
        steps.push((
            CommandWords::new().words(["--remove", &args.name, &path]),
            format!("Remove alternative '{path}' from '{}'.", args.name),
        ));
        after.insert("state", "absent");
    }
    if args.state != State::Absent && (current.priority != Some(priority) || are_followers_wrong) {
        if !Path::new(&path).exists() {
            return Err(fail(format!("Specified path {path} does not exist")));
        }
        let link = args.link.as_ref().map(text).or(current.link.clone());
        let link = link
            .ok_or_else(|| fail("Needed to install the alternative, but unable to do so as we are missing the link"))?;
        let words = CommandWords::new().words(["--install", &link, &args.name, &path]).word(priority);
        let words = given
            .iter()
            .flatten()
            .fold(words, |words, Subcommand { link, name, path }| words.word("--slave").words([link, name, path]));
        steps.push((words, format!("Install alternative '{path}' for '{}'.", args.name)));
        after = map! { "state" => "present", "path" => &path, "family" => Value::None, "priority" => priority, "link" => link };
        if call.rules().alternatives_lacks_family {
            after.remove("family");
        }
        after.update(&described(given.as_ref().unwrap_or(&current.subcommand_links)));
    }
    if args.state == State::Selected && !is_selected {
        steps.push((
            CommandWords::new().words(["--set", &args.name, &path]),
            format!("Set alternative '{path}' for '{}'.", args.name),
        ));
        after.insert("state", "selected");
    }
    if args.state == State::Auto && current.is_manual {
        steps.push((
            CommandWords::new().words(["--auto", &args.name]),
            format!("Set alternative to auto for '{}'.", args.name),
        ));
        after.insert("state", "present");
    }
    let (commands, messages): (Vec<_>, Vec<_>) = steps.into_iter().unzip();
    commands.into_iter().filter(|_| !call.check_mode).try_for_each(|words| program(words)?.succeed().map(drop))?;
    let (before, after) = if call.diff { (before, after) } else { Default::default() };
    Ok(
        map! { "changed" => !messages.is_empty(), "msg" => messages.join(" "), "diff" => map! { "before" => before, "after" => after } },
    )
}
