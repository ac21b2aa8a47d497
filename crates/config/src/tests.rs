use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::Mutex;

use churten_value::{Notice, Result};

use crate::{Config, settings};

struct Loaded {
    config: Result<Config>,
    warnings: Vec<String>,
    folder: tempfile::TempDir,
}

fn load_in(mode: u32, text: &str, environment: &[(&str, &str)]) -> Loaded {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("ansible.cfg"), text).unwrap();
    fs::set_permissions(folder.path(), fs::Permissions::from_mode(mode)).unwrap();
    let environment = environment.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    let warnings = Mutex::new(Vec::new());
    let notices = |notice: Notice| warnings.lock().unwrap().push(notice.message);
    let config = Config::load_from(&environment, folder.path(), &notices);
    Loaded { config, warnings: warnings.into_inner().unwrap(), folder }
}

fn load(text: &str, environment: &[(&str, &str)]) -> Loaded {
    load_in(0o700, text, environment)
}

#[test]
fn names_are_unique_and_defaults_have_their_type() {
    let config = Config::default();
    for (index, setting) in settings::all().enumerate() {
        let key = settings::named(setting.name).unwrap();
        assert_eq!(key.index, index, "{}", setting.name);
        assert_eq!(config.get(key).is_none(), setting.default.is_none(), "{}", setting.name);
    }
}

#[test]
fn a_file_means_the_same_however_it_was_saved() {
    for text in [
        "[defaults]\nforks = 7\n",
        "\u{feff}[defaults]\r\nforks = 7\r\n",
        "\n# café\n[defaults]  \n\tFORKS:\t7 ; enough",
        "[DEFAULT]\nforks=7.0\n[defaults]\n",
    ] {
        assert_eq!(load(text, &[]).config.unwrap().int(settings::DEFAULT_FORKS), Some(7), "{text:?}");
    }
}

#[test]
fn the_environment_beats_the_file_and_later_names_beat_earlier_ones() {
    let text = "[defaults]\nforks=7\ntimeout=3\npoll_interval=2\n[ssh_connection]\ntimeout=4\n";
    let config = load(text, &[("ANSIBLE_FORKS", "9"), ("ANSIBLE_POLL_INTERVAL", "")]).config.unwrap();
    let numbers =
        [settings::DEFAULT_FORKS, settings::DEFAULT_TIMEOUT, settings::SSH_TIMEOUT, settings::DEFAULT_POLL_INTERVAL]
            .map(|name| config.int(name));
    assert_eq!(numbers, [9, 3, 4, 15].map(Some));
}

#[test]
fn paths_start_at_the_files_folder_and_defaults_follow_the_home() {
    let loaded = load("[defaults]\nroles_path = a:/b\ninventory = x,\n  y\nhome = /h\nremote_user = 'me'", &[]);
    let config = loaded.config.unwrap();
    let folder = loaded.folder.path();
    assert_eq!(config.paths(settings::DEFAULT_ROLES_PATH), [folder.join("a"), "/b".into()]);
    assert_eq!(config.paths(settings::DEFAULT_HOST_LIST), [folder.join("x"), folder.join("y")]);
    assert_eq!(config.text(settings::DEFAULT_LOCAL_TMP), Some("/h/tmp"));
    assert_eq!(config.text(settings::SSH_REMOTE_USER), Some("me"));
}

#[test]
fn mistakes_are_refused_with_their_line() {
    for (text, line, message) in [
        ("forks=1", 1, "before the first"),
        ("[defaults]\nforks", 2, "no `key = value`"),
        ("[defaults]\nforks=1\nForks=2", 3, "appears twice"),
        ("[defaults]\n[defaults]", 2, "appears twice"),
        ("[defaults]\n\nforks=5 # five", 3, "forks has an invalid value"),
        ("[defaults]\ngathering=never", 2, "gathering has an invalid value"),
    ] {
        let error = load(text, &[]).config.unwrap_err();
        assert!(error.message().contains(message), "{error}");
        assert_eq!(error.origin().unwrap().line, line);
    }
}

#[test]
fn doubtful_and_ineffective_settings_are_named() {
    let loaded = load("[defaults]\nforce_handlers = yes # why\ndebug = on\nkeep_remote_files = no", &[]);
    assert!(!loaded.config.unwrap().flag(settings::DEFAULT_FORCE_HANDLERS));
    let expected = [
        "'yes # why' is no boolean, so the setting force_handlers is false.",
        "The setting debug has no effect: it traces Ansible's own Python processes, which Churten does not run.",
    ];
    let mut warnings = loaded.warnings;
    warnings.sort();
    assert_eq!(warnings, expected);
}

#[test]
fn a_world_writable_folder_counts_only_when_named() {
    let ignored = load_in(0o777, "[defaults]\nforks=77", &[]);
    assert_ne!(ignored.config.unwrap().int(settings::DEFAULT_FORKS), Some(77));
    assert!(ignored.warnings[0].contains("world writable"));
    let named = load_in(0o777, "[defaults]\nforks=77", &[("ANSIBLE_CONFIG", ".")]);
    assert_eq!((named.config.unwrap().int(settings::DEFAULT_FORKS), named.warnings.len()), (Some(77), 0));
}
