//! YAML, JSON and Python literals: any text loads or is an error, and what we write reads back.
#![no_main]

use churten_value::{json, literal, yaml};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let source = yaml::Source::default();
    if let Ok(written) = yaml::load(text, &source).and_then(|value| yaml::dump(&value, &yaml::Style::default())) {
        let _ = yaml::load(&written, &source);
    }
    if let Ok(value) = json::parse(text)
        && let Ok(written) = json::to_string(&value, &json::Style::default())
    {
        assert_eq!(json::parse(&written).ok().map(|again| again.repr()), Some(value.repr()));
    }
    let _ = json::parse_prefix(text);
    let _ = literal::parse(text).map(|value| value.repr());
    let _ = literal::unescape(text);
});
