//! A cell of a CSV or TSV file, from the first row that has the key.

use churten_value::{Error, Result, Value, pairs};

use super::lookup::LookupCall;

pub(super) const OPTIONS: &[&str] = &["file", "col", "keycol", "default", "delimiter", "encoding"];

pub(super) fn run(mut query: LookupCall<'_>) -> Result<Vec<Value>> {
    let no_key = || Error::failed("Search key is required but was not found");
    let mut cells = Vec::new();
    let terms = query.texts()?;
    if terms.is_empty() {
        return Err(no_key());
    }
    for term in terms {
        let key = query.options.set_all(pairs::parse(&term, false)?)?.ok_or_else(no_key)?;
        match find(&query, &key)? {
            Some(cell) => cells.push(cell),
            None => cells.extend(query.default_items()?),
        }
    }
    Ok(cells)
}

fn find(query: &LookupCall<'_>, key: &str) -> Result<Option<Value>> {
    let options = &query.options;
    let delimiter = match options.text_or("delimiter", "TAB")?.as_bytes() {
        b"TAB" => b'\t',
        [single] => *single,
        _ => return Err(Error::failed("The delimiter must be TAB or one ASCII character.")),
    };
    let name = options.text_or("file", "ansible.csv")?;
    let key_column = options.int("keycol")?.unwrap_or(0);
    let column = options.int("col")?.unwrap_or(1);
    let text = query.read(&name, &options.text_or("encoding", "utf-8")?)?.replace("\r\n", "\n");
    for row in csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
        .records()
    {
        let row = row.map_err(|error| Error::failed(format!("Cannot read '{name}': {error}")))?;
        let cell = |column: i64| {
            let at = usize::try_from(if column < 0 { column + row.len() as i64 } else { column }).ok();
            let line = row.position().map_or(0, csv::Position::line);
            at.and_then(|at| row.get(at))
                .ok_or_else(|| Error::failed(format!("Line {line} of '{name}' has no column {column}.")))
        };
        if cell(key_column)? == key {
            return cell(column).map(|cell| Some(cell.into()));
        }
    }
    Ok(None)
}
