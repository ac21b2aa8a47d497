//! `key=value` and shell splitting: any text splits or is an error, and quoted text is one word.
#![no_main]

use churten_value::{Str, pairs, shell};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = pairs::split(text).map(|words| pairs::join(&words));
    let _ = pairs::parse(&Str::from(text), true);
    let _ = pairs::parse(&Str::from(text), false);
    let _ = pairs::unquote(text);
    let _ = shell::split(text);
    let _ = shell::split_with_comments(text);
    assert_eq!(shell::split(&shell::quote(text)).ok(), Some(vec![text.to_owned()]));
});
