use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use churten_config::{Config, settings};
use churten_value::{Map, Notice, Str, Value, map};
use churten_vault::Loader;
use parking_lot::Mutex;
use tempfile::TempDir;

use crate::{Context, FactCache, Inventory, parse_address};

struct Fixture {
    inventory: Inventory,
    warnings: Arc<Mutex<Vec<String>>>,
    _folder: TempDir,
}

/// The first file is the source. One that starts with `#!` is executable.
fn load(files: &[(&str, &str)]) -> Fixture {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let file = folder.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, text).unwrap();
        if text.starts_with("#!") {
            fs::set_permissions(&file, fs::Permissions::from_mode(0o755)).unwrap();
        }
    }
    let warnings = Arc::new(Mutex::new(Vec::new()));
    let noted = warnings.clone();
    let note = move |notice: Notice| {
        let line = notice.origin.map_or(0, |origin| origin.line);
        noted.lock().push(format!("{line}: {}", notice.message));
    };
    let context = Context::new(Arc::new(Config::default()), Arc::new(Loader::default()), Arc::new(note));
    let source = folder.path().join(files[0].0.split('/').next().unwrap()).display().to_string();
    Fixture { inventory: Inventory::load(&[source], context).unwrap(), warnings, _folder: folder }
}

impl Fixture {
    fn select(&self, pattern: &str) -> String {
        self.inventory.select(pattern).unwrap().join(" ")
    }

    fn variables(&self, host: &str) -> Map {
        let mut merged = Map::new();
        self.inventory.layers(host, &[]).unwrap().iter().for_each(|layer| merged.update(layer));
        merged.remove("inventory_file");
        merged.remove("inventory_dir");
        merged
    }
}

const INI: &str = "lone\n[web]\nweb[01:03] role=front\n[db]\ndb-[a:b]:2222\nweb01\n[site:children]\nweb\ndb\n\
                   [site:vars]\nrole=any\nlist=[1, 'two']\n";

#[test]
fn patterns_select_in_order() {
    let fixture = load(&[("hosts", INI)]);
    for (pattern, hosts) in [
        ("all", "lone web01 web02 web03 db-a db-b"),
        ("ungrouped", "lone"),
        ("db:web", "db-a db-b web01 web02 web03"),
        ("web,&db", "web01"),
        ("!site", "lone"),
        ("web[1:]", "web02 web03"),
        ("web[-1]", "web03"),
        ("db-*", "db-a db-b"),
        ("all:!web[", "lone db-a db-b"),
        ("lone]web[0]", "lone web01"),
        ("~web0[13]", "web01 web03"),
        ("localhost", "localhost"),
    ] {
        assert_eq!(fixture.select(pattern), hosts, "{pattern}");
    }
    assert!(fixture.warnings.lock().is_empty());
    assert_eq!(fixture.select("wbe"), "");
    assert_eq!(*fixture.warnings.lock(), ["0: Could not match supplied host pattern, ignoring: wbe"]);
}

#[test]
fn an_ini_file_reads_the_same_however_it_was_saved() {
    let clean = load(&[("hosts", INI)]);
    let expected = map! { "role" => "any", "list" => vec![Value::from(1), "two".into()], "ansible_port" => 2222 };
    assert_eq!(clean.variables("db-a"), expected);
    let saved = [INI.replace('\n', "\r\n"), format!("\u{feff}{INI}"), INI.replace('\n', " \t\n\n"), INI.trim().into()];
    for text in saved {
        let fixture = load(&[("hosts", &text)]);
        assert_eq!(fixture.inventory.groups(), clean.inventory.groups(), "{text:?}");
        assert_eq!(fixture.variables("db-a"), expected, "{text:?}");
    }
}

#[test]
fn every_format_gives_the_same_hosts() {
    let listing =
        r#"{"site": {"children": ["web"], "vars": {"a": 1}}, "web": ["w1"], "_meta": {"hostvars": {"w1": {"b": 2}}}}"#;
    for file in [
        ("hosts.ini", "[web]\nw1 b=2\n[site:children]\nweb\n[site:vars]\na=1"),
        ("hosts.yml", "site:\n  vars: {a: 1}\n  children:\n    web:\n      hosts:\n        w1: {b: 2}"),
        ("hosts.toml", "[site]\nchildren = ['web']\nvars = {a = 1}\n[web.hosts]\nw1 = {b = 2}"),
        ("folder/hosts.sh", &format!("#!/bin/sh\necho '{listing}'")),
    ] {
        let fixture = load(&[file]);
        assert_eq!(Value::from(fixture.inventory.group_names("w1")), vec!["site", "web"].into(), "{}", file.0);
        assert_eq!(fixture.variables("w1"), map! { "a" => 1, "b" => 2 }, "{}", file.0);
    }
}

#[test]
fn deeper_groups_and_files_win() {
    let fixture = load(&[
        ("hosts", "[web]\nw1 d=host e=host\n[web:vars]\na=web\nb=web\n[site:children]\nweb\n[site:vars]\na=site"),
        ("group_vars/all.yml", "{b: all_file, c: all_file}"),
        ("group_vars/web/one.yml", "{c: web_file, d: web_file}"),
        ("host_vars/w1", "e: host_file"),
    ]);
    let expected = map! { "a" => "web", "b" => "all_file", "c" => "web_file", "d" => "host", "e" => "host_file" };
    assert_eq!(fixture.variables("w1"), expected);
}

#[test]
fn a_bad_line_is_named() {
    for (text, line, words) in [
        ("a\n[web]\nw1 port", 3, "Expected key=value"),
        ("[web:vars]\na=1", 1, "undefined group 'web'"),
        ("[a:children]\nb\n[b:children]\na", 4, "recursive dependency loop"),
        ("w[1:9999999999]", 1, "over the limit"),
    ] {
        let warnings = load(&[("hosts.ini", text)]).warnings.lock().clone();
        assert!(warnings[0].starts_with(&format!("{line}: ")) && warnings[0].contains(words), "{warnings:?}");
    }
}

#[test]
fn added_hosts_and_groups_survive_a_refresh() {
    let mut fixture = load(&[("hosts", INI)]);
    let groups = [Str::from("web")];
    assert!(fixture.inventory.add_host("new", &groups, &map! { "a" => 1 }).unwrap());
    assert!(!fixture.inventory.add_host("new", &groups, &map! { "a" => 1 }).unwrap());
    assert!(fixture.inventory.group_by("lone", "odd", &["all".into()]).unwrap());
    fixture.inventory.refresh().unwrap();
    assert_eq!((fixture.select("web[3]"), fixture.select("odd")), ("new".into(), "lone".into()));
    assert_eq!(fixture.select("ungrouped"), "");
    fixture.inventory.set_limit("web:!db").unwrap();
    assert_eq!(["new", "web01", "lone"].map(|host| fixture.inventory.in_limit(host)), [true, false, false]);
}

#[test]
fn addresses_give_up_their_ports() {
    for (text, host, port) in [("a:22", "a", Some(22)), ("[::1]:22", "::1", Some(22)), ("fe80::22", "fe80::22", None)] {
        assert_eq!(parse_address(text), (host.to_owned(), port));
    }
}

#[test]
fn random_patterns_select_what_sets_would() {
    let mut random = fastrand::Rng::with_seed(11);
    for _ in 0..60 {
        // A set of the eight hosts is a byte. A group's children have higher numbers, so there is no cycle.
        let mut text = "h[0:7]\n".to_owned();
        let mut members = [0_u8; 5];
        for group in (0..5).rev() {
            members[group] = random.u8(..) & random.u8(..);
            text += &format!("[g{group}]\n");
            text.extend((0..8).filter(|host| members[group] >> host & 1 == 1).map(|host| format!("h{host}\n")));
            text += &format!("[g{group}:children]\n");
            for child in (group + 1..5).filter(|_| random.u8(..4) == 0) {
                text += &format!("g{child}\n");
                members[group] |= members[child];
            }
        }
        let fixture = load(&[("hosts.ini", &text)]);
        for _ in 0..30 {
            let mut terms = Vec::new();
            let mut union = None;
            let mut allowed = u8::MAX;
            for _ in 0..random.usize(1..5) {
                let (name, set) = match (random.u8(..4), random.usize(..5)) {
                    (0, host) => (format!("h{host}"), 1 << host),
                    (1, last) => (format!("~h[0-{last}]"), (2 << last) - 1),
                    (_, group) => (format!("g{group}"), members[group]),
                };
                let sign = ["", "", "&", "!"][random.usize(..4)];
                match sign {
                    "" => *union.get_or_insert(0) |= set,
                    "&" => allowed &= set,
                    _ => allowed &= !set,
                }
                terms.push(format!("{sign}{name}"));
            }
            let pattern = terms.join([",", ":", " , "][random.usize(..3)]);
            let mut selected = fixture.inventory.select(&pattern).unwrap();
            selected.sort();
            let wanted = (0..8).filter(|host| (union.unwrap_or(u8::MAX) & allowed) >> host & 1 == 1);
            assert_eq!(
                selected,
                wanted.map(|host| Str::from(format!("h{host}"))).collect::<Vec<_>>(),
                "{pattern} of\n{text}"
            );
        }
    }
}

#[test]
fn random_sources_and_patterns_name_only_known_hosts() {
    let pieces =
        ["[", "]", ":", "a", "é", "1", "0", "-", "\n", " ", "=", "'", ":vars", ":children", "~", "*", "!", "&", ","];
    let mut random = fastrand::Rng::with_seed(7);
    let mut text = || (0..random.usize(1..14)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>();
    for _ in 0..500 {
        let fixture = load(&[("hosts.ini", &text())]);
        for _ in 0..10 {
            let hosts = fixture.inventory.select(&text()).unwrap_or_default();
            assert!(hosts.iter().all(|host| fixture.inventory.has_host(host)));
        }
    }
}

#[test]
fn the_fact_cache_keeps_the_format_that_it_finds() {
    for (existing, written) in [(None, "s1_new"), (Some("old"), "new")] {
        let folder = tempfile::tempdir().unwrap();
        existing.inspect(|name| fs::write(folder.path().join(name), r#"{"a": "{{ b }}"}"#).unwrap());
        let mut config = Config::default();
        config.set(settings::CACHE_PLUGIN, "jsonfile".into());
        config.set(settings::JSONFILE_URI, folder.path().into());
        let cache = FactCache::open(&Context::new(Arc::new(config.clone()), Arc::default(), Arc::new(|_| {})))
            .unwrap()
            .unwrap();
        assert_eq!(cache.get("old").unwrap().map(|facts| facts.is_plain()), existing.map(|_| true));
        cache.set("new", &map! { "a" => 1 }).unwrap();
        cache.set("../out", &Map::new()).unwrap();
        assert!(folder.path().join(written).exists());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2 + usize::from(existing.is_some()));
        assert_eq!(cache.get("new").unwrap(), Some(map! { "a" => 1 }));
        cache.remove("new").unwrap();
        assert_eq!(cache.get("new").unwrap(), None);
    }
}
