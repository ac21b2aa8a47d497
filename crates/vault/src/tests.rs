use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;

use churten_value::{Notice, Value, map};

use super::*;

/// Written by ansible-vault, with the password `pw`.
const SAMPLE: &str = "\
$ANSIBLE_VAULT;1.2;AES256;dev
61323730613535643538383336666530393661393536666532663738363763326664376362643762
3164613464383231666338636161623565656638623666300a633263333664333431653865353832
35646639333264303538396262376631333132616230313135313563303730626466303335623462
6438303934383835370a663636383137623861313236353766383835623032336466373261353761
3062
";

fn keyring(keys: &[(&str, &str)]) -> Keyring {
    let keys = keys.iter().map(|(id, password)| Key { id: id.to_string(), password: password.as_bytes().into() });
    Keyring { keys: keys.collect(), matching_id: None }
}

fn loader(keys: &[(&str, &str)]) -> Loader {
    Loader::new(keyring(keys), DuplicateKeys::Error, Arc::new(|_: Notice| {}))
}

#[test]
fn ansibles_text_opens_however_it_was_saved() {
    for text in [SAMPLE.to_owned(), format!("\u{feff}{}", SAMPLE.replace('\n', " \r\n"))] {
        assert_eq!(keyring(&[("other", "pw")]).decrypt(text.as_bytes()).unwrap().0, b"a {{ 1 + 1 }}");
    }
}

#[test]
fn matching_ids_keeps_other_keys_out() {
    let strict = Keyring { matching_id: Some("default".into()), ..keyring(&[("other", "pw")]) };
    assert!(strict.decrypt(SAMPLE.as_bytes()).is_err());
}

#[test]
fn any_data_comes_back_and_no_damage_goes_unnoticed() {
    let mut random = fastrand::Rng::with_seed(1);
    for length in [0, 15, 16, 100] {
        let data: Vec<u8> = (0..length).map(|_| random.u8(..)).collect();
        let mut text = encrypt(&data, b"key", None, None).unwrap().into_bytes();
        assert_eq!(Envelope::parse(&text).unwrap().open(b"key"), Some(data));
        let at = random.usize(26..100);
        text[at] = if text[at] == b'1' { b'2' } else { b'1' };
        assert_eq!(Envelope::parse(&text).ok().and_then(|envelope| envelope.open(b"key")), None);
    }
    for _ in 0..2000 {
        let mut text = SAMPLE.as_bytes().to_vec();
        text[random.usize(31..SAMPLE.len())] = random.u8(128..);
        assert!(Envelope::parse(&text).is_err());
    }
}

#[test]
fn an_inline_value_needs_its_password_only_when_read() {
    let text = format!("x: !vault |\n  {}", SAMPLE.replace('\n', "\n  "));
    let resolve = |loader: Loader| match &loader.parse(&text, Path::new("v.yml"), true).unwrap().as_map().unwrap()["x"]
    {
        Value::Object(object) => object.resolve(),
        other => panic!("{other:?}"),
    };
    assert!(resolve(Loader::default()).unwrap_err().to_string().contains("no vault secrets found"));
    let plain = resolve(loader(&[("dev", "pw")])).unwrap().unwrap();
    assert_eq!((plain.as_str(), plain.is_plain()), (Some("a {{ 1 + 1 }}"), true));
}

#[test]
fn a_vaulted_files_values_are_secret_and_a_changed_file_is_read_again() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("vars.yml");
    let loader = loader(&[("default", "key")]);
    fs::write(&file, encrypt(b"pin: [918273, swordfish]", b"key", None, None).unwrap()).unwrap();
    let value = loader.load(&file).unwrap();
    assert_eq!(secrets::mask_value(&value).repr(), "{'pin': ['$REDACTED$', '$REDACTED$']}");
    fs::write(&file, r#"{"a": 1e3, "b": {"__ansible_unsafe": "{{ x }}"}}"#).unwrap();
    let value = loader.load(&file).unwrap();
    assert_eq!((value.repr().as_str(), value.is_plain()), ("{'a': 1000.0, 'b': '{{ x }}'}", true));
    assert!(loader.parse("a: 1\na: 2", &file, true).is_err());
}

#[test]
fn secrets_are_masked_in_every_form() {
    for secret in ["abcd", "cdef\n", "tw\"o\nlïnes"] {
        secrets::register(secret);
    }
    assert_eq!(secrets::mask("<abcdef abcdabcd>"), "<$REDACTED$ $REDACTED$>");
    assert_eq!(secrets::mask(r#""tw\"o\nl\u00efnes""#), "\"$REDACTED$\"");
    let result =
        map! { "abcd" => 1, "cdef" => 2, "stdout" => "tw\"o\nlïnes", "stdout_lines" => vec!["tw\"o", "lïnes"] };
    let expected = "{'$REDACTED$': 1, '$REDACTED$ (2)': 2, 'stdout': '$REDACTED$', 'stdout_lines': ['$REDACTED$']}";
    assert_eq!(secrets::mask_value(&result.into()).repr(), expected);
}

#[test]
fn passwords_come_from_files_and_scripts() {
    let folder = tempfile::tempdir().unwrap();
    for (name, mode, content, expected) in [
        ("plain", 0o600, " first-word \r\n", Some("first-word")),
        ("empty", 0o600, "\n", None),
        ("marked", 0o600, "\u{feff}word", None),
        ("script", 0o700, "#!/bin/sh\necho \"from script$*\"", Some("from script")),
        ("keys-client.sh", 0o700, "#!/bin/sh\necho \"$*\"", Some("--vault-id dev")),
        ("failing", 0o700, "#!/bin/sh\necho word; exit 1", None),
    ] {
        let file = folder.path().join(name);
        fs::write(&file, content).unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(mode)).unwrap();
        let password = password::read(&file, Some("dev"), &Keyring::default()).ok();
        assert_eq!(password.as_deref(), expected.map(str::as_bytes), "{name}");
    }
}
