//! `locale_gen`: compiles or drops locales, through `/etc/locale.gen`.
//!
//! Declined: under the rules of older releases, a host that has `/var/lib/locales/supported.d`.

use std::path::Path;

use churten_value::{Map, map};

use crate::files::settings;
use crate::module_utils::{ModuleCall, ModuleResult, arguments, choices, decline, default, fail, required};

const LIST: &str = "/etc/locale.gen";
/// `locale -a` writes these in lower case and without hyphens.
const CHARSETS: [&str; 10] =
    ["UTF-8", "EUC-JP", "EUC-KR", "EUC-TW", "ISO-8859-15", "CP1251", "KOI8-R", "ARMSCII-8", "GBK", "GB18030"];

choices!(
    enum State {
        Absent = "absent",
        Present = "present",
    }
);

arguments! {
    struct Args {
        name: Vec<String> = required(),
        state: State = default("present"),
    }
}

fn as_listed(name: &str) -> String {
    CHARSETS.iter().fold(name.into(), |name: String, charset| {
        name.replace(&format!(".{charset}"), &format!(".{}", charset.replace('-', "").to_lowercase()))
    })
}

/// The charset, if this is the locale's line, whether or not it is commented out.
fn charset<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    line.strip_prefix('#')
        .unwrap_or(line)
        .trim_start()
        .strip_prefix(name)?
        .strip_prefix(' ')
        .filter(|charset| !charset.is_empty())
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    let rules = call.rules();
    if rules.locale_gen_lacks_mechanism && Path::new("/var/lib/locales/supported.d").exists() {
        return Err(decline("A host that has /var/lib/locales/supported.d"));
    }
    let list = settings::read(Path::new(LIST))?
        .ok_or_else(|| fail(format!("{LIST} is missing. Is the package \"locales\" installed?")))?;
    let missing = || -> ModuleResult<Vec<&str>> {
        let compiled = call.tool(call.require("locale")?).arg("-a").untranslated().succeed()?.stdout;
        Ok(args
            .name
            .iter()
            .map(String::as_str)
            .filter(|name| !compiled.lines().any(|line| line == as_listed(name) || line == *name))
            .collect())
    };
    let mut supported = String::new();
    for path in ["/usr/share/i18n/SUPPORTED", "/usr/local/share/i18n/SUPPORTED"] {
        supported += &settings::read(Path::new(path))?.unwrap_or_default();
        supported.push('\n');
    }
    if rules.locale_gen_lacks_mechanism {
        supported.clone_from(&list);
    }
    let supported = |name: &str| supported.lines().find_map(|line| charset(line, name));
    let before = missing()?;
    let unknown: Vec<_> = before.iter().copied().filter(|name| supported(name).is_none()).collect();
    if !unknown.is_empty() {
        return Err(fail(format!(
            "The following locales you have entered are not available on your system: {}",
            unknown.join(", ")
        )));
    }
    // The names count as one: with `absent`, nothing happens unless all of them are there.
    let is_wanted = args.state == State::Present;
    // Ansible reports what it finds changed afterwards, which in check mode is nothing.
    let mut is_changed = rules.locale_gen_predicts_changes && before.is_empty() != is_wanted;
    if before.is_empty() != is_wanted && !call.check_mode {
        let mut lines: Vec<_> = list.lines().map(String::from).collect();
        for name in &args.name {
            let old = lines.clone();
            for line in &mut lines {
                *line = charset(line, name)
                    .map_or(line.clone(), |charset| format!("{}{name} {charset}", if is_wanted { "" } else { "# " }));
            }
            // Ansible adds a line wherever it changed none, even beside one that is already in force.
            if is_wanted && lines == old && !rules.locale_gen_adds_no_lines {
                lines.extend(supported(name).map(|charset| format!("{name} {charset}")));
            }
        }
        settings::rewrite(call, Path::new(LIST), settings::join(lines))?;
        call.tool(call.require("locale-gen")?).untranslated().streamed().succeed()?;
        is_changed = missing()?.is_empty() == is_wanted;
    }
    Ok(describe(call, &args, is_changed))
}

fn describe(call: &ModuleCall<'_>, args: &Args, is_changed: bool) -> Map {
    let rules = call.rules();
    let mut result = map! { "changed" => is_changed, "name" => args.name.clone() };
    if rules.locale_gen_returns_one_name {
        result.insert("name", args.name.join(","));
    }
    if rules.locale_gen_predicts_changes {
        result.insert("msg", "OK");
        return if call.check_mode {
            map! { "changed" => is_changed }
        } else {
            result
        };
    }
    if !rules.locale_gen_lacks_mechanism {
        result.insert("mechanism", "glibc");
    }
    result.insert("ubuntu_mode", false);
    if call.diff {
        result.insert("diff", Map::new());
    }
    result
}
