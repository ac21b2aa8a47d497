//! `deb822_repository`: writes one of apt's `.sources` files, with the key that signs it.
//!
//! Declined: FTP.

use std::path::{Path, PathBuf};

use churten_value::{Value, map};

use crate::files::attributes::Attributes;
use crate::files::diff::Changes;
use crate::files::replace::Writing;
use crate::files::{lookup, settings};
use crate::host::web;
use crate::module_utils::convert::Choice;
use crate::module_utils::{
    Context, ModuleCall, ModuleResult, arguments, choices, default, fail, optional, required, text,
};

const KEYRINGS: &str = "/etc/apt/keyrings";

choices!(
    enum State {
        Present = "present",
        Absent = "absent",
    }
);

choices!(
    enum Kind {
        Binary = "deb",
        Source = "deb-src",
    }
);

arguments! {
    struct Args {
        name: String = required(),
        state: State = default("present"),
        mode: Value = default("0644"),
        types: Vec<Kind> = default("deb"),
        uris: Option<Vec<String>> = optional(),
        suites: Option<Vec<String>> = optional(),
        components: Option<Vec<String>> = optional(),
        architectures: Option<Vec<String>> = optional(),
        languages: Option<Vec<String>> = optional(),
        targets: Option<Vec<String>> = optional(),
        include: Option<Vec<String>> = optional(),
        exclude: Option<Vec<String>> = optional(),
        signed_by: Option<String> = optional(),
        inrelease_path: Option<String> = optional(),
        date_max_future: Option<i64> = optional(),
        enabled: Option<bool> = optional(),
        trusted: Option<bool> = optional(),
        pdiffs: Option<bool> = optional(),
        by_hash: Option<bool> = optional(),
        check_date: Option<bool> = optional(),
        check_valid_until: Option<bool> = optional(),
        allow_insecure: Option<bool> = optional(),
        allow_weak: Option<bool> = optional(),
        allow_downgrade_to_insecure: Option<bool> = optional(),
        _needs_no_python_library: bool = default(false).named("install_python_debian"),
    }
    exclusive(&["exclude", "include"]);
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    let sources = |stem: &str| PathBuf::from(format!("/etc/apt/sources.list.d/{stem}.sources"));
    let mut stem = older_stem(&args.name);
    if !call.rules().deb822_simplifies_file_names && !lookup::exists(&sources(&stem))? {
        stem = args.name.replace(' ', "-");
    }
    if stem.contains('/') {
        return Err(fail(format!("The name '{}' becomes a file's name, so it cannot hold a slash.", args.name)));
    }
    let file = sources(&stem);
    let keyring = |extension: &str| PathBuf::from(format!("{KEYRINGS}/{stem}.{extension}"));
    if args.state == State::Absent {
        let mut is_changed = false;
        for path in [file.clone(), keyring("asc"), keyring("gpg")] {
            if lookup::exists(&path)? {
                is_changed = true;
                if !call.check_mode {
                    std::fs::remove_file(&path).cannot("remove", &path)?;
                }
            }
        }
        return Ok(
            map! { "changed" => is_changed, "repo" => Value::None, "dest" => text(file), "key_filename" => text(keyring("gpg")) },
        );
    }
    let mut key_file = args.signed_by.clone().filter(|key| Path::new(key).is_file());
    let mut is_changed = false;
    if let Some(url) = args
        .signed_by
        .as_deref()
        .filter(|key| key.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(char::is_alphabetic)))
    {
        let key = web::document(call, url.trim_end(), true)?;
        if key.is_empty() {
            return Err(fail(format!("The key at {} is empty.", churten_http::mask_url(url))));
        }
        let path = keyring(if String::from_utf8_lossy(&key).contains("-----BEGIN PGP PUBLIC KEY BLOCK-----") {
            "asc"
        } else {
            "gpg"
        });
        if !call.check_mode && lookup::content(&path)?.as_ref() != Some(&key) {
            let mut open_to_all = Attributes::default().with_mode(Some("0755".into()));
            open_to_all.owner = Some("0".into());
            open_to_all.group = Some("0".into());
            std::fs::create_dir_all(KEYRINGS).cannot("create", Path::new(KEYRINGS))?;
            open_to_all.apply(call, Path::new(KEYRINGS), &mut Changes::default())?;
        }
        is_changed = keep(call, &path, &key, &"0644".into())?;
        key_file = Some(text(path));
    }
    let content = paragraph(call, &args, key_file.as_ref().or(args.signed_by.as_ref()));
    is_changed |= keep(call, &file, content.as_bytes(), &args.mode)?;
    Ok(map! { "changed" => is_changed, "repo" => content, "dest" => text(file), "key_filename" => key_file })
}

/// The name that earlier versions of Ansible gave the file, which is kept where such a file exists.
fn older_stem(name: &str) -> String {
    let mut letters: Vec<_> =
        name.to_lowercase().chars().map(|letter| if letter.is_whitespace() { '_' } else { letter }).collect();
    letters.dedup_by(|one, other| [*one, *other] == ['_', '_']);
    letters
        .into_iter()
        .map(|letter| if letter == '_' { '-' } else { letter })
        .filter(|letter| letter.is_ascii_alphanumeric() || *letter == '-')
        .collect()
}

fn keep(call: &ModuleCall<'_>, path: &Path, content: &[u8], mode: &Value) -> ModuleResult<bool> {
    let attributes = Attributes::default().with_mode(Some(mode.clone()));
    if lookup::content(path)?.is_some_and(|old| old == content) {
        return attributes.apply(call, path, &mut Changes::default());
    }
    if !call.check_mode {
        settings::replace(call, &Writing::plain(attributes), path, content)?;
    }
    Ok(true)
}

/// The fields are in the alphabetical order of their arguments, so that a file that Ansible wrote is left alone.
fn paragraph(call: &ModuleCall<'_>, args: &Args, key: Option<&String>) -> String {
    let flag = |flag: Option<bool>| flag.map(|flag| if flag { "yes" } else { "no" }.to_owned());
    let list = |items: &Option<Vec<String>>| items.as_ref().map(|items| items.join(" "));
    let mut fields = [
        ("Allow-Downgrade-To-Insecure", flag(args.allow_downgrade_to_insecure)),
        ("Allow-Insecure", flag(args.allow_insecure)),
        ("Allow-Weak", flag(args.allow_weak)),
        ("Architectures", list(&args.architectures)),
        ("By-Hash", flag(args.by_hash)),
        ("Check-Date", flag(args.check_date)),
        ("Check-Valid-Until", flag(args.check_valid_until)),
        ("Components", list(&args.components)),
        ("Date-Max-Future", args.date_max_future.map(|seconds| seconds.to_string())),
        ("Enabled", flag(args.enabled)),
        ("Exclude", list(&args.exclude)),
        ("Include", list(&args.include)),
        ("Inrelease-Path", args.inrelease_path.clone()),
        ("Languages", list(&args.languages)),
        ("X-Repolib-Name", Some(args.name.clone())),
        ("Pdiffs", flag(args.pdiffs)),
        ("Signed-By", key.cloned()),
        ("Suites", list(&args.suites)),
        ("Targets", list(&args.targets)),
        ("Trusted", flag(args.trusted)),
        ("Types", Some(args.types.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(" "))),
        ("URIs", list(&args.uris)),
    ];
    if call.rules().deb822_keeps_the_order_of_arguments {
        let place = |field: &str| {
            let argument = field.trim_start_matches("X-Repolib-").to_lowercase().replace('-', "_");
            call.args.keys().position(|name| name.as_str() == Some(&argument)).unwrap_or(usize::MAX)
        };
        fields.sort_by_key(|(field, _)| place(field));
    }
    let field = |(name, value): (&str, Option<String>)| match value? {
        value if value.contains('\n') => {
            let lines = value.trim().lines().map(str::trim).map(|line| if line.is_empty() { "." } else { line });
            Some(lines.fold(format!("{name}:"), |field, line| format!("{field}\n    {line}")))
        }
        value if value.is_empty() => Some(format!("{name}:")),
        value => Some(format!("{name}: {value}")),
    };
    settings::join(fields.into_iter().filter_map(field))
}
