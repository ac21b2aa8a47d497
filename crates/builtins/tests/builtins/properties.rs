//! Seeded random input: nothing panics, and what is written reads back. `CHURTEN_TEST_ROUNDS` asks for more of it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use churten_builtins::Kind;
use churten_value::{Value, json, literal, pairs, shell, yaml};
use fastrand::Rng;

use crate::probes;
use crate::support::Bench;

fn rounds(usual: u64) -> impl Iterator<Item = Rng> {
    (0..std::env::var("CHURTEN_TEST_ROUNDS").map_or(usual, |count| count.parse().unwrap())).map(Rng::with_seed)
}

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

fn survive(probes: impl Iterator<Item = String>) {
    let bench = Bench::new();
    let panicked: Vec<String> =
        probes.filter(|probe| catch_unwind(AssertUnwindSafe(|| bench.run(probe))).is_err()).take(20).collect();
    assert!(panicked.is_empty(), "{panicked:#?}");
}

/// Lookups could run a mangled command, and hashing a password is slow.
fn is_harmless(text: &str) -> bool {
    !["lookup", "query(", "q(", "password_hash", "vault", "secret", "hidden", "fileglob"]
        .iter()
        .any(|word| text.contains(word))
}

#[test]
fn mangled_templates_never_panic() {
    let pieces = [
        "{{", "}}", "{%", "%}", "{#", "#}", "-", "+", "'", "\"", "\\", "(", ")", "[", "]", "{", "}", "|", ".", ",",
        ":", "é", "\n", "\r", " ", "0", "%", "*", "~ ", " raw ", "#jinja2:",
    ];
    let sources: Vec<String> =
        probes::all().into_iter().map(|(probe, _)| probe).filter(|probe| is_harmless(probe)).collect();
    survive(rounds(3000).map(|mut random| {
        let mut text: Vec<char> = sources[random.usize(..sources.len())].chars().collect();
        for _ in 0..random.usize(1..4) {
            let start = random.usize(..=text.len());
            let end = text.len().min(start + random.usize(..3));
            text.splice(start..end, pick(&mut random, &pieces).chars());
        }
        text.into_iter().collect()
    }));
}

#[test]
fn odd_arguments_never_panic() {
    let values = [
        "z",
        "true",
        "0",
        "1",
        "-1",
        "3",
        "2 ** 63 - 1",
        "-(2 ** 63)",
        "2 ** 126",
        "-(2 ** 126) * 2",
        "1e308",
        "-0.5",
        "'nan' | float",
        "''",
        "'é'",
        "'é.é/é:é é\\né'",
        "'%é{'",
        "'0.0.0.0/0'",
        "'::/0'",
        "'ffff::1/128'",
        "'0'",
        "'128'",
        "[]",
        "n",
        "[[]]",
        "['é', '']",
        "users",
        "d",
        "{}",
        "day",
        "nope",
        "omit",
        "partly",
        "range(3)",
        "(1, 'a')",
        "'é'.encode()",
    ];
    let methods = [
        "split",
        "rsplit",
        "find",
        "rfind",
        "index",
        "count",
        "center",
        "zfill",
        "replace",
        "strip",
        "partition",
        "startswith",
        "format",
        "expandtabs",
        "pop",
        "insert",
        "get",
        "join",
        "strftime",
        "encode",
    ];
    let harmless = |kind: Kind| kind.names().into_iter().filter(|name| is_harmless(name)).collect::<Vec<_>>();
    let filters = harmless(Kind::Filter);
    let tests = harmless(Kind::Test);
    survive(rounds(10_000).map(|mut random| {
        let input = pick(&mut random, &values);
        let other = pick(&mut random, &values);
        let arguments = (0..random.usize(..4)).map(|_| pick(&mut random, &values)).collect::<Vec<_>>().join(", ");
        match random.usize(..8) {
            0 => format!("({input}) is {}({arguments})", pick(&mut random, &tests)),
            1 => format!("({input}).{}({arguments})", pick(&mut random, &methods)),
            2 => format!(
                "({input}) {} ({other})",
                pick(&mut random, &["+", "-", "*", "/", "//", "%", "**", "<", "in", "~"])
            ),
            3 => format!("[range({arguments})[:2], ({input})[{other}], ({input})[{}]]", arguments.replace(", ", ":")),
            _ => format!("({input}) | {}({arguments})", pick(&mut random, &filters)),
        }
    }));
}

/// An expression with every operation in brackets, and the same with only those that Jinja's precedence needs.
fn expression(random: &mut Rng, depth: usize) -> (String, String, usize) {
    const LEVELS: [&[&str]; 6] = [&["or"], &["and"], &["+", "-"], &["~"], &["*", "//", "%"], &["**"]];
    if depth == 0 {
        let digit = random.u8(..4).to_string();
        return (digit.clone(), digit, LEVELS.len());
    }
    let level = random.usize(..LEVELS.len());
    let operator = pick(random, LEVELS[level]);
    let [left, right] = [level, level + 1].map(|least| {
        let depth = random.usize(..depth);
        let (full, bare, level) = expression(random, depth);
        (full, if level < least { format!("({bare})") } else { bare })
    });
    (format!("({} {operator} {})", left.0, right.0), format!("{} {operator} {}", left.1, right.1), level)
}

#[test]
fn needless_brackets_change_nothing() {
    let bench = Bench::new();
    for mut random in rounds(1000) {
        let (full, bare, _) = expression(&mut random, 3);
        assert_eq!(
            bench.run(&full).ok().map(|value| value.repr()),
            bench.run(&bare).ok().map(|value| value.repr()),
            "{bare}"
        );
    }
}

#[test]
fn scalars_keep_their_type_through_yaml() {
    let pieces = [
        "0",
        "1",
        "7",
        "9",
        "0x",
        "0b",
        "0o",
        "_",
        ".",
        "e",
        "E",
        "+",
        "-",
        ":",
        "59",
        "inf",
        "nan",
        "yes",
        "No",
        "on",
        "null",
        "~",
        "2024-02-29",
        "T",
        " ",
        "Z",
        "=",
        "<<",
        "é",
        "#",
    ];
    let source = yaml::Source { file: None, trusted: false, vault: None, notices: None };
    let again =
        |value: &Value| yaml::load(&yaml::dump(value, &yaml::Style::default()).unwrap(), &source).unwrap().repr();
    for mut random in rounds(5000) {
        let text: String = (0..random.usize(1..6)).map(|_| pick(&mut random, &pieces)).collect();
        let as_text = Value::from(text.as_str());
        assert_eq!(again(&as_text), as_text.repr());
        if let Ok(typed) = yaml::load(&text, &source) {
            assert_eq!(again(&typed), typed.repr(), "{text}");
        }
    }
}

#[test]
fn words_survive_quoting_and_splitting() {
    let pieces =
        ["a", "k=", "=", " ", "\t", "\n", "'", "\"", "\\", "{{", "}}", "{%", "%}", "#", "$", "é", "\\x4", "\\u00e9"];
    for mut random in rounds(5000) {
        let mut text = || (0..random.usize(..8)).map(|_| pick(&mut random, &pieces)).collect::<String>();
        let words = [text(), text()];
        assert_eq!(shell::split(&words.each_ref().map(|word| shell::quote(word)).join(" ")).unwrap(), words);
        assert_eq!(
            pairs::parse(&words[0].as_str().into(), false).is_ok(),
            pairs::split(&words[0]).is_ok(),
            "{words:?}"
        );
        let value = words[1].replace(['"', '\\', '{', '}', '\n'], "");
        let pairs = pairs::parse(&format!("a=1 b=\"{value}\" c=2").into(), false).unwrap();
        assert_eq!(["a", "b", "c"].map(|key| pairs.get_str(key)), [Some("1"), Some(&*value), Some("2")]);
    }
}

fn data(random: &mut Rng, depth: usize) -> Value {
    let text = |random: &mut Rng| -> String {
        (0..random.usize(..4)).map(|_| pick(random, &["a", "'", "\"", "\\", "\n", "\0", "é", "\u{1f600}"])).collect()
    };
    match random.usize(..if depth == 0 { 5 } else { 7 }) {
        0 => Value::None,
        1 => random.bool().into(),
        2 => random.i64(..).into(),
        3 => ((random.f64() - 0.5) * 10_f64.powi(random.i32(-30..30))).into(),
        4 => text(random).into(),
        5 => (0..random.usize(..3)).map(|_| data(random, depth - 1)).collect(),
        _ => Value::Map((0..random.usize(..3)).map(|_| (text(random), data(random, depth - 1))).collect()),
    }
}

#[test]
fn data_survives_json_and_python_literals() {
    for mut random in rounds(3000) {
        let value = data(&mut random, 3);
        assert_eq!(
            json::parse(&json::to_string(&value, &json::Style::default()).unwrap()).unwrap().repr(),
            value.repr()
        );
        assert_eq!(literal::parse(&value.repr()).map(|again| again.repr()), Some(value.repr()));
    }
}
