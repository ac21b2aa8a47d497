//! `authorized_key`: keeps public keys in a user's `authorized_keys`. A key is known by its blob alone.

use std::fs::{DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, lchown};
use std::path::{Path, PathBuf};

use churten_value::{map, path};

use crate::files::attributes::Attributes;
use crate::files::paths::folder_of;
use crate::files::replace::Writing;
use crate::files::{label, settings};
use crate::host::accounts::{self, Key, User};
use crate::host::web;
use crate::module_utils::convert::Choice;
use crate::module_utils::{
    Context, ModuleCall, ModuleResult, arguments, choices, default, fail, optional, required, text,
};

choices!(
    enum State {
        Absent = "absent",
        Present = "present",
    }
);

arguments! {
    struct Args {
        user: String = required(),
        key: String = required(),
        state: State = default("present"),
        path: Option<PathBuf> = optional(),
        manage_dir: bool = default(true),
        key_options: Option<String> = optional(),
        comment: Option<String> = optional(),
        exclusive: bool = default(false),
        follow: bool = default(false),
        validate_certs: bool = default(true),
    }
}

#[derive(Clone, Debug, Default)]
struct Entry {
    /// The blob, or the whole of a line that is no key.
    identity: String,
    /// Empty for a line that is no key.
    kind: String,
    options: Vec<String>,
    comment: String,
}

fn is_kind(word: &str) -> bool {
    let plain = word
        .trim_start_matches("webauthn-")
        .trim_start_matches("sk-")
        .trim_end_matches("@openssh.com")
        .trim_end_matches("-cert-v01");
    let algorithms = ["ssh-rsa", "ssh-dss", "ssh-ed25519", "ssh-xmss", "rsa-sha2-256", "rsa-sha2-512"];
    algorithms.contains(&plain) || matches!(plain.strip_prefix("ecdsa-sha2-nistp"), Some("256" | "384" | "521"))
}

/// Splits at the commas that are outside quotes.
fn options(text: &str) -> Vec<String> {
    let mut quote = None;
    let mut is_escaped = false;
    let is_separator = |letter: char| {
        match (quote, letter) {
            _ if is_escaped => {}
            (None, '"' | '\'') => quote = Some(letter),
            (Some(open), _) if open == letter => quote = None,
            _ => {}
        }
        is_escaped = letter == '\\';
        letter == ',' && quote.is_none()
    };
    text.split(is_separator).filter(|option| !option.is_empty()).map(String::from).collect()
}

impl Entry {
    fn key(line: &str) -> Option<Self> {
        let line = line.replace("\\#", "#");
        let words: Vec<_> = line.split_ascii_whitespace().collect();
        let (before, rest) = words.split_at(words.iter().position(|word| is_kind(word))?);
        let [kind, blob, comment @ ..] = rest else { return None };
        let entry = || Self {
            identity: (*blob).into(),
            kind: (*kind).into(),
            options: options(&before.join(" ")),
            comment: comment.join(" "),
        };
        (before.first() != Some(&"#")).then(entry)
    }

    fn is_same(&self, other: &Self) -> bool {
        let by_name = |entry: &Self| {
            let mut options = entry.options.clone();
            options.sort_by(|one, other| one.split('=').next().cmp(&other.split('=').next()));
            options
        };
        (&self.kind, &self.comment, by_name(self)) == (&other.kind, &other.comment, by_name(other))
    }

    fn line(&self) -> String {
        let Self { identity, kind, options, comment } = self;
        if kind.is_empty() {
            identity.clone()
        } else if options.is_empty() {
            format!("{kind} {identity} {comment}")
        } else {
            format!("{} {kind} {identity} {comment}", options.join(","))
        }
    }
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    let wanted = wanted(call, &args)?;
    let user = accounts::user(Key::Name(&args.user))?;
    let named = match (&user, &args.path) {
        (Some(user), None) => Path::new(&user.home).join(".ssh/authorized_keys"),
        (_, Some(path)) if user.is_some() || call.check_mode => path.clone(),
        _ if call.check_mode => {
            return Err(fail("Either user must exist or you must provide full path to key file in check mode"));
        }
        _ => return Err(fail(format!("Failed to lookup user {}: there is no such user", args.user))),
    };
    let file = if args.follow { path::real(&named) } else { named.clone() };
    let before = settings::read(&file)?.unwrap_or_default();
    let mut result = map! {
        "user" => &args.user,
        "key" => &args.key,
        "state" => args.state.name(),
        "path" => args.path.as_deref(),
        "keyfile" => text(&file),
        "manage_dir" => args.manage_dir,
        "key_options" => args.key_options.as_ref(),
        "comment" => args.comment.as_ref(),
        "exclusive" => args.exclusive,
        "follow" => args.follow,
        "validate_certs" => args.validate_certs,
    };
    let Some(after) = plan(&before, &wanted, args.state, args.exclusive) else { return Ok(result) };
    if let Some(user) = user.filter(|_| !call.check_mode) {
        if args.manage_dir {
            manage_folder(call, folder_of(&named), &user, args.follow)?;
        }
        std::fs::create_dir_all(folder_of(&file)).cannot("create", folder_of(&file))?;
        settings::replace(
            call,
            &Writing::plain(Attributes::default().with_mode(Some("0600".into())).owned_by(&user)),
            &file,
            &after,
        )?;
    }
    if call.diff {
        result.insert("diff", map! { "before_header" => text(&file), "after_header" => text(&file), "before" => before, "after" => after });
    }
    result.insert("changed", true);
    Ok(result)
}

fn wanted(call: &ModuleCall<'_>, args: &Args) -> ModuleResult<Vec<Entry>> {
    let is_elsewhere = args.key.starts_with("http") || args.key.starts_with("file");
    let fetched = is_elsewhere.then(|| web::document(call, args.key.trim_end(), args.validate_certs)).transpose()?;
    let keys = fetched.as_deref().map_or(args.key.as_str().into(), String::from_utf8_lossy);
    let [given_options, comment] = [&args.key_options, &args.comment]
        .map(|given| given.as_deref().map(|text| text.trim_end_matches(['\r', '\n'])));
    if [given_options, comment].iter().flatten().any(|text| text.contains('\n')) {
        return Err(fail("'key_options' and 'comment' must each be one line."));
    }
    let parse = |line: &str| {
        let entry = Entry::key(line).ok_or_else(|| fail(format!("invalid key specified: {line}")))?;
        Ok(Entry {
            options: given_options.map_or(entry.options, options),
            comment: comment.map_or(entry.comment, Into::into),
            ..entry
        })
    };
    let lines = keys.trim_start_matches('\u{feff}').lines();
    lines.filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#')).map(parse).collect()
}

/// The new content, if it differs in its keys. Of lines that repeat, the last is kept, and a changed key goes last.
fn plan(before: &str, wanted: &[Entry], state: State, is_exclusive: bool) -> Option<String> {
    let mut entries: Vec<Entry> = Vec::new();
    for entry in before
        .lines()
        .map(|line| Entry::key(line).unwrap_or_else(|| Entry { identity: line.into(), ..Entry::default() }))
    {
        entries.retain(|known| known.identity != entry.identity);
        entries.push(entry);
    }
    let mut is_changed = false;
    for entry in wanted {
        let place = entries.iter().position(|known| known.identity == entry.identity);
        if place.map_or(state == State::Present, |place| state == State::Absent || !entries[place].is_same(entry)) {
            place.map(|place| entries.remove(place));
            if state == State::Present {
                entries.push(entry.clone());
            }
            is_changed = true;
        }
    }
    let count = entries.len();
    entries.retain(|known| {
        !is_exclusive || state == State::Absent || wanted.iter().any(|entry| entry.identity == known.identity)
    });
    (is_changed || entries.len() < count).then(|| settings::join(entries.iter().map(Entry::line)))
}

/// The user may have made the folder a link to anywhere, so root follows it only when the task says so.
fn manage_folder(call: &ModuleCall<'_>, folder: &Path, user: &User, follows: bool) -> ModuleResult<()> {
    if !folder.exists() {
        DirBuilder::new()
            .mode(0o700)
            .create(folder)
            .context(|| format!("Failed to create directory {}", folder.display()))?;
        label::restore(call, folder)?;
    }
    let folder = if follows { path::real(folder) } else { folder.into() };
    lchown(&folder, Some(user.uid), Some(user.gid)).cannot("change the owner of", &folder)?;
    if folder.is_symlink() {
        Ok(())
    } else {
        std::fs::set_permissions(&folder, Permissions::from_mode(0o700)).cannot("set the mode of", &folder)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_never_joins_a_last_line_that_has_no_newline() {
        let key = [Entry::key("ssh-ed25519 AAAA me").unwrap()];
        assert_eq!(plan("# note", &key, State::Present, false).unwrap(), "# note\nssh-ed25519 AAAA me\n");
    }

    #[test]
    fn options_keep_their_quoted_commas_in_any_order() {
        let key = Entry::key(r#"no-pty,command="echo \"a,b\"" ssh-rsa AAAA"#).unwrap();
        assert_eq!(key.options, ["no-pty", r#"command="echo \"a,b\"""#]);
        assert_eq!(plan(r#"command="echo \"a,b\"",no-pty ssh-rsa AAAA"#, &[key], State::Present, true), None);
    }
}
