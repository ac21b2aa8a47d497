//! JMESPath queries, as `json_query` runs them. They work on our own values, so that keys keep their order and only
//! the variables that a query reads are rendered.

mod functions;
mod lexer;
mod parser;
mod search;

use churten_jinja::Depth::Lazy;
use churten_value::ErrorKind;

use crate::filters::filter::Filter;

pub(crate) const FILTERS: &[Filter] = &[Filter::new("community.general.json_query", Lazy, |_, input, args| {
    let [query] = args.bind(["expr"])?;
    let query = query.text()?;
    let tree = parser::parse(&query).map_err(|error| error.context(format!("Invalid JMESPath query `{query}`")))?;
    // An undefined value that a query reads is a failure, which `default` does not replace.
    search::search(&tree, &input)
        .map_err(|error| if error.kind() == ErrorKind::Undefined { error.with_kind(ErrorKind::Failed) } else { error })
})];
