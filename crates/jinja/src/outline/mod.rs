//! What a template uses and what it could give, read from its tree without rendering it.

mod possible_texts;
mod possible_values;
mod uses;

use crate::ast::Expr;

pub use possible_texts::HOLE;
pub use possible_values::{PossibleValue, Source};
pub use uses::Use;

const FILTER_TYPES: [(&str, &str); 5] = [
    ("bool", "bool"),
    ("int", "length count int"),
    ("str", "lower upper trim string join replace regex_replace regex_search basename dirname to_json b64decode"),
    ("list", "list map select reject selectattr rejectattr regex_findall intersect difference union unique split"),
    ("dict", "combine items2dict"),
];

fn short(name: &str) -> &str {
    name.strip_prefix("ansible.builtin.").unwrap_or(name)
}

fn type_of(expression: &Expr) -> Option<&'static str> {
    Some(match expression {
        Expr::Const(value) => value.type_name(),
        Expr::Concat(_) => "str",
        Expr::List(_) | Expr::Tuple(_) => "list",
        Expr::Map(_) => "dict",
        Expr::Test(..) | Expr::Not(_) | Expr::Compare(..) => "bool",
        Expr::Filter(_, filter) => {
            FILTER_TYPES.iter().find(|(_, names)| names.split(' ').any(|name| name == short(&filter.name)))?.0
        }
        _ => return None,
    })
}
