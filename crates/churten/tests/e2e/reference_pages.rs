//! Keeps the manual's tables of settings and keywords current, and compares both with the reference's names.

use std::collections::BTreeMap;
use std::fs;

use churten_config::{Setting, Support, settings};
use churten_playbook::keyword_names;
use churten_release::Rules;
use churten_report::{ADDED_CALLBACKS, STDOUT_CALLBACKS};

use crate::support::{check_page, repository};

const GENERATED: &str = "<!-- Generated from the code. To update it, run the tests with UPDATE_DOCS=1. -->";

fn listed(file: &str) -> Vec<Vec<String>> {
    let text = fs::read_to_string(repository("tests/reference-names").join(file)).unwrap();
    let rows: Vec<Vec<String>> =
        text.lines().skip(1).map(|line| line.split('\t').map(String::from).collect()).collect();
    assert!(rows.len() > 50);
    rows
}

#[test]
fn every_setting_of_the_reference_is_known_by_all_its_names() {
    let mut wrong = Vec::new();
    for mut row in listed("settings.tsv") {
        // The host's own name is the default here, not a variable.
        row[3] = row[3].replace("inventory_hostname ", "");
        let ours = settings::all().find(|setting| setting.name == row[0]);
        let ours = ours
            .map(|setting| [setting.name.into(), setting.ini.join(" "), setting.env.join(" "), setting.vars.join(" ")]);
        if ours.as_ref().is_none_or(|ours| ours[..] != row) {
            wrong.push(format!("{row:?} is here {ours:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn code(names: &[&str]) -> String {
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

fn table(heading: &str, last: &str, cell: impl Fn(&Setting) -> Option<String>) -> String {
    let mut rows = Vec::new();
    for setting in settings::all().filter(|setting| setting.ini.len() + setting.env.len() + setting.vars.len() > 0) {
        let Some(cell) = cell(setting) else { continue };
        // A plugin often repeats one of Ansible's own settings, with more names.
        let covers = |other: &Setting| {
            let parts = [(other.ini, setting.ini), (other.env, setting.env), (other.vars, setting.vars)];
            other.support == setting.support
                && parts.iter().all(|(more, fewer)| fewer.iter().all(|name| more.contains(name)))
                && parts.iter().any(|(more, fewer)| more != fewer)
        };
        if !settings::all().any(covers) {
            rows.push((
                setting.ini.is_empty(),
                format!("| {} | {} | {} | {cell} |\n", code(setting.ini), code(setting.env), code(setting.vars)),
            ));
        }
    }
    rows.sort();
    rows.dedup();
    let rows: String = rows.into_iter().map(|(_, row)| row).collect();
    format!("\n## {heading}\n\n| `ansible.cfg` | Environment | Variables | {last} |\n|---|---|---|---|\n{rows}")
}

#[test]
fn the_page_of_settings_is_current() {
    let default = |setting: &Setting| match setting.default {
        None | Some("") => String::new(),
        Some(text) if text.len() > 100 => "(a long list)".into(),
        Some(text) => format!("`{}`", text.replace("{home}", "~/.ansible")),
    };
    let callbacks = |key: &str, all: &[(&str, &str)]| {
        let rows: String = all.iter().map(|(name, gives)| format!("| `{name}` | {gives} |\n")).collect();
        format!("\n| `{key}` | Gives |\n|---|---|\n{rows}")
    };
    let page = [
        format!(
            "# Settings\n\n{GENERATED}\n\n\
             Churten reads the first of these files that exists: the one that `ANSIBLE_CONFIG` names, `./ansible.cfg` (unless\n\
             the folder is world-writable), `~/.ansible.cfg` and `/etc/ansible/ansible.cfg`. The environment beats the file, a\n\
             flag beats both, and a variable beats all three. Of several names in one cell, the last that is set wins.\n\
             `defaults.forks` stands for `forks` under `[defaults]`. As in Ansible, a key that no setting has is not read.\n"
        ),
        table("Settings that work", "Default", |setting| (setting.support == Support::Works).then(|| default(setting))),
        table("Settings that only older releases read", "Default", |setting| {
            (setting.support == Support::Removed).then(|| default(setting))
        }),
        table("Settings that get a warning", "Why it has no effect", |setting| match setting.support {
            Support::Warned(reason) => Some(reason.into()),
            _ => None,
        }),
        table("Settings that no result depends on", "Default", |setting| {
            (setting.support == Support::Harmless).then(|| default(setting))
        }),
        format!(
            "\n## Callbacks\n{}{}",
            callbacks("stdout_callback", STDOUT_CALLBACKS),
            callbacks("callbacks_enabled", ADDED_CALLBACKS)
        ),
    ];
    check_page("docs/reference/settings.md", &page.concat());
}

#[test]
fn the_page_of_older_releases_is_current() {
    let mut page = format!(
        "# Rules of older releases\n\n{GENERATED}\n\n\
         Each row says what the named releases of ansible-core do, where 2.22 does something else. Churten does the same when it\n\
         [follows one of them](../releases.md).\n"
    );
    for rules in Rules::TABLE.chunk_by(|one, next| one.subject == next.subject) {
        page += &format!("\n## {}\n\n| Releases | Rule |\n|---|---|\n", rules[0].subject);
        for rule in rules {
            let range = |&(first, last): &(u8, u8)| {
                if first == last { format!("2.{first}") } else { format!("2.{first} to 2.{last}") }
            };
            let releases: Vec<String> = rule.minors.iter().map(range).collect();
            page += &format!("| {} | {} |\n", releases.join(", "), rule.description.trim());
        }
    }
    check_page("docs/reference/releases.md", &page);
}

fn holders() -> BTreeMap<&'static str, Vec<&'static str>> {
    let mut holders = BTreeMap::<_, Vec<_>>::new();
    for (holder, names) in keyword_names() {
        names.into_iter().for_each(|name| holders.entry(name).or_default().push(holder));
    }
    holders
}

#[test]
fn every_keyword_of_the_reference_is_taken_in_the_same_places() {
    let holders = holders();
    let ours = |name: &str| holders.get(name).map(|holders| holders.join(" ")).unwrap_or_default();
    let wrong: Vec<_> = listed("keywords.tsv")
        .into_iter()
        .filter(|row| ours(&row[0]) != row[1])
        .map(|row| (ours(&row[0]), row))
        .collect();
    assert_eq!(wrong, []);
}

#[test]
fn the_page_of_keywords_is_current() {
    let mut page = format!(
        "# Keywords\n\n{GENERATED}\n\n\
         Each means what it does in ansible-core 2.22. Any other key stops the run, with its position and the nearest valid name.\n\
         A task also takes `with_LOOKUP`, and `listen` is for handlers only.\n\
         Unlike in Ansible, a block also takes [a loop and retries](../blocks.md).\n\n\
         | Keyword | Play | Role | Block | Task |\n|---|---|---|---|---|\n"
    );
    for (name, holders) in holders() {
        let cells = keyword_names().map(|(holder, _)| if holders.contains(&holder) { "yes" } else { "" });
        page += &format!("| `{name}` | {} |\n", cells.join(" | "));
    }
    check_page("docs/reference/keywords.md", &page);
}
