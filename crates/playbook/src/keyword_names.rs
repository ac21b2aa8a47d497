//! Lists the keywords that plays, roles, blocks and tasks accept, by asking their parsers.

use churten_release::Release;
use churten_value::Map;

use crate::fields::Fields;
use crate::rules::ParseRules;

/// Every keyword that the parser takes, by what it is written on.
pub fn keyword_names() -> [(&'static str, Vec<&'static str>); 4] {
    fn asked(read: impl Fn(&mut Fields)) -> Vec<&'static str> {
        let Ok(mut fields) = Fields::new(&Map::new().into(), "") else { return Vec::new() };
        read(&mut fields);
        let mut names = fields.asked().to_vec();
        names.sort_unstable();
        names.dedup();
        names
    }
    let quiet = |_| {};
    let rules = ParseRules { handler: true, strict: true, release: Release::NEWEST.rules(), notices: &quiet };
    [
        (
            "Play",
            asked(|fields| {
                let _ = crate::Play::read(fields, &rules);
            }),
        ),
        (
            "Role",
            asked(|fields| {
                let _ = crate::RoleReference::read(fields, rules.release);
            }),
        ),
        (
            "Block",
            asked(|fields| {
                let _ = crate::Block::read(fields, &rules);
            }),
        ),
        (
            "Task",
            asked(|fields| {
                let _ = crate::Task::read(fields, &rules);
            }),
        ),
    ]
}
