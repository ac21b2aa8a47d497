//! Any text parses as a template or an expression, or is an error.
#![no_main]

use churten_jinja::{Expression, Syntax, Template};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = Template::parse(text, &Syntax::default(), None);
    let _ = Expression::parse(text);
});
