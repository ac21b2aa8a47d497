//! Filters on lists and mappings.

use std::cmp::Ordering;

use churten_value::{Error, List, Object, Result, Value, check_items};
use foldhash::HashSet;

use super::filter::Filter;
use super::selection::Path;
use crate::Depth::Lazy;
use crate::methods::{self, text};
use crate::operator::Operator;
use crate::{Arg, Args, access, ops, resolve, shallow, undefined};

pub(super) static FILTERS: &[Filter] = &[
    Filter::new("length", Lazy, |_, input, args| args.none().and_then(|()| access::length(&input)).map(Value::from)),
    Filter::new("count", Lazy, |_, input, args| args.none().and_then(|()| access::length(&input)).map(Value::from)),
    Filter::new("list", Lazy, |_, input, args| {
        args.none().and_then(|()| access::defined_items(&input)).map(Value::List)
    }),
    Filter::new("first", Lazy, |_, input, args| args.none().and_then(|()| end(&input, "first"))),
    Filter::new("last", Lazy, |_, input, args| args.none().and_then(|()| end(&input, "last"))).keeping_markup(),
    Filter::new("items", Lazy, |_, input, args| methods::call(&Arg::input(input).map()?.into(), "items", args)),
    Filter::new("join", Lazy, |_, input, args| join(&input, args)),
    Filter::new("reverse", Lazy, |_, input, args| args.none().and_then(|()| reverse(&input))).keeping_markup(),
    Filter::new("sort", Lazy, |_, input, args| sort(&input, args)),
    Filter::new("dictsort", Lazy, |_, input, args| sort_entries(access::whole(&input)?, args)),
    Filter::new("unique", Lazy, |_, input, args| unique(&input, args).map(Value::List)),
    Filter::new("min", Lazy, |_, input, args| extreme(&input, args, Ordering::Less)),
    Filter::new("max", Lazy, |_, input, args| extreme(&input, args, Ordering::Greater)),
    Filter::new("sum", Lazy, |_, input, args| sum(&input, args)),
    Filter::new("groupby", Lazy, |_, input, args| group(&input, args)),
    Filter::new("batch", Lazy, |_, input, args| batch(&input, args)),
    Filter::new("slice", Lazy, |_, input, args| columns(&input, args)),
];

fn end(input: &Value, which: &str) -> Result<Value> {
    let index = Value::from(if which == "first" { 0 } else { -1 });
    let items = if access::is_list(input) { input.clone() } else { access::iterate(input)?.into() };
    Ok(access::entry(&items, &index)?.unwrap_or_else(|| undefined(format!("No {which} item, sequence was empty."))))
}

fn join(input: &Value, args: Args) -> Result<Value> {
    let [separator, attribute] = args.bind(["d", "attribute"])?;
    let path = Path::new(&attribute);
    let parts = access::iterate(input)?
        .iter()
        .map(|item| access::text(&path.follow(item, None)?))
        .collect::<Result<Vec<_>>>()?;
    Ok(text::join(&parts, &access::text(&separator.or(""))?)?.into())
}

fn reverse(input: &Value) -> Result<Value> {
    Ok(match shallow(input)? {
        Value::Str(text) => text.chars().rev().collect::<String>().into(),
        other => access::defined_items(&other)?.iter().rev().collect(),
    })
}

/// What an item is sorted or compared by.
fn key(item: &Value, path: &Path, default: Option<&Value>, case_sensitive: bool) -> Result<Value> {
    Ok(match resolve(&path.follow(item, default)?)? {
        Value::Str(text) if !case_sensitive => text.to_lowercase().into(),
        other => other,
    })
}

fn sort_by(items: &[Value], reverse: bool, key: impl Fn(&Value) -> Result<Value>) -> Result<Vec<(Value, &Value)>> {
    ops::sorted(&items.iter().map(|item| Ok((key(item)?, item))).collect::<Result<Vec<_>>>()?, reverse)
}

fn sort(input: &Value, args: Args) -> Result<Value> {
    let [reverse, case_sensitive, attribute] = args.bind(["reverse", "case_sensitive", "attribute"])?;
    let paths: Vec<Path> = match attribute.given() {
        Some(Value::Str(names)) => names.split(',').map(|name| Path::new(&Arg::input(name.into()))).collect(),
        _ => vec![Path::new(&attribute)],
    };
    let items = access::iterate(input)?;
    let case_sensitive = case_sensitive.flag_or(false)?;
    let keys = |item: &Value| paths.iter().map(|path| key(item, path, None, case_sensitive)).collect();
    Ok(sort_by(&items, reverse.flag_or(false)?, keys)?.into_iter().map(|(_, item)| item).collect())
}

fn sort_entries(input: Value, args: Args) -> Result<Value> {
    let [case_sensitive, by, reverse] = args.bind(["case_sensitive", "by", "reverse"])?;
    let by = by.text_or("key")?;
    let place = ["key", "value"].iter().position(|name| by == *name);
    let path = Path::new(&Arg::input(
        place.ok_or_else(|| Error::failed("You can only sort by either \"key\" or \"value\""))?.into(),
    ));
    let pairs: Vec<Value> = Arg::input(input).map()?.iter().map(|(key, value)| access::tuple([key, value])).collect();
    let case_sensitive = case_sensitive.flag_or(false)?;
    Ok(sort_by(&pairs, reverse.flag_or(false)?, |pair| key(pair, &path, None, case_sensitive))?
        .into_iter()
        .map(|(_, pair)| pair)
        .collect())
}

/// Case counts if the caller says so, or if some item is a list or mapping, which Python cannot put in a set.
pub fn unique(input: &Value, args: Args) -> Result<List> {
    let [case_sensitive, attribute] = args.bind(["case_sensitive", "attribute"])?;
    let items = access::iterate(input)?;
    let path = Path::new(&attribute);
    let unhashable =
        attribute.given().is_none() && items.iter().any(|item| matches!(item.type_name(), "list" | "dict"));
    let case_sensitive = unhashable || case_sensitive.flag_or(false)?;
    let mut seen = HashSet::default();
    let mut kept = Vec::new();
    for item in &items {
        if seen.insert(key(item, &path, None, case_sensitive)?) {
            kept.push(item.clone());
        }
    }
    Ok(kept.into())
}

fn extreme(input: &Value, args: Args, better: Ordering) -> Result<Value> {
    let [case_sensitive, attribute] = args.bind(["case_sensitive", "attribute"])?;
    let path = Path::new(&attribute);
    let mut best = None::<(Value, Value)>;
    for item in &access::iterate(input)? {
        let key = key(item, &path, None, case_sensitive.flag_or(false)?)?;
        if best.as_ref().map_or(Ok(Some(better)), |(best, _)| ops::order(&key, best, "<"))? == Some(better) {
            best = Some((key, item.clone()));
        }
    }
    Ok(best.map_or_else(|| undefined("No aggregated item, sequence was empty."), |(_, item)| item))
}

fn sum(input: &Value, args: Args) -> Result<Value> {
    let [attribute, start] = args.bind(["attribute", "start"])?;
    if start.given().is_some_and(|start| start.as_str().is_some()) {
        return Err(Error::failed("It cannot sum strings: use `join`."));
    }
    // Python keeps track of what adding floats rounds away, and adds it at the end.
    let path = Path::new(&attribute);
    let mut total = start.or(0);
    let mut lost = 0.0;
    for item in &access::iterate(input)? {
        let item = path.follow(item, None)?;
        if let (Value::Float(a), Some(b)) = (&total, item.as_f64()) {
            lost += if a.abs() >= b.abs() { (a - (a + b)) + b } else { (b - (a + b)) + a };
        }
        total = Operator::Add.apply(total, &item)?;
    }
    Ok(match total {
        Value::Float(total) if lost.is_finite() => Value::Float(total + lost),
        other => other,
    })
}

/// A pair whose parts are also named `grouper` and `list`.
#[derive(Debug)]
struct Group([Value; 2]);

impl Object for Group {
    fn type_name(&self) -> &'static str {
        "GroupTuple"
    }

    fn resolve(&self) -> Result<Option<Value>> {
        Ok(Some(access::tuple(&self.0)))
    }

    fn get(&self, key: &Value) -> Result<Option<Value>> {
        Ok(["grouper", "list"].iter().position(|name| key.as_str() == Some(name)).map(|at| self.0[at].clone()))
    }
}

fn group(input: &Value, args: Args) -> Result<Value> {
    let [attribute, default, case_sensitive] = args.bind(["attribute", "default", "case_sensitive"])?;
    let items = access::iterate(input)?;
    let path = Path::new(&Arg::input(attribute.required()?));
    let sorted = sort_by(&items, false, |item| key(item, &path, default.given(), case_sensitive.flag_or(false)?))?;
    let group = |members: &[(Value, &Value)]| {
        Ok(Value::object(Group([
            path.follow(members[0].1, default.given())?,
            members.iter().map(|(_, item)| *item).collect(),
        ])))
    };
    sorted.chunk_by(|a, b| a.0 == b.0).map(group).collect()
}

fn positive(count: &Arg) -> Result<usize> {
    let count = usize::try_from(count.int()?).ok().filter(|count| *count > 0);
    let count = count.ok_or_else(|| Error::failed("The count must be at least 1."))?;
    check_items(count).map(|()| count)
}

fn batch(input: &Value, args: Args) -> Result<Value> {
    let [size, fill] = args.bind(["linecount", "fill_with"])?;
    let size = positive(&size)?;
    let filled = |chunk: &[Value]| chunk.iter().chain(fill.given().into_iter().cycle()).take(size).collect::<Value>();
    Ok(access::defined_items(input)?.chunks(size).map(filled).collect())
}

fn columns(input: &Value, args: Args) -> Result<Value> {
    let [count, fill] = args.bind(["slices", "fill_with"])?;
    let items = access::defined_items(input)?;
    let count = positive(&count)?;
    let size = items.len() / count;
    let longer = items.len() % count;
    let mut rest = items.iter();
    let column = |at: usize| {
        rest.by_ref()
            .take(size + usize::from(at < longer))
            .chain(fill.given().filter(|_| at >= longer))
            .collect::<Value>()
    };
    Ok((0..count).map(column).collect())
}
