//! Filters that flatten lists, pair their items, or go through their arrangements.

use churten_jinja::Depth::Lazy;
use churten_jinja::access::{self, defined_items};
use churten_jinja::{Arg, Args};
use churten_value::{Error, List, Result, Value, check_depth, check_items};

use super::filter::Filter;
use super::mappings::is_null;

pub(super) const FILTERS: &[Filter] = &[
    Filter::new("flatten", Lazy, |_, input, args| flatten(&input, args)),
    Filter::new("zip", Lazy, |_, input, args| zip(input, args)),
    Filter::new("zip_longest", Lazy, |_, input, mut args| {
        let fill = args.take("fillvalue").or(Value::None);
        Ok(tuples(side_by_side(&operands(input, args)?, &fill)))
    }),
    Filter::new("product", Lazy, |_, input, mut args| {
        let repeat = args.take("repeat").size_or(1)?;
        let lists = operands(input, args)?;
        check_items(lists.len().saturating_mul(repeat))?;
        product(&vec![lists; repeat].concat()).map(tuples)
    }),
    Filter::new("permutations", Lazy, |_, input, args| arrangements(&input, args, true)),
    Filter::new("combinations", Lazy, |_, input, args| arrangements(&input, args, false)),
];

fn operands(input: Value, args: Args) -> Result<Vec<List>> {
    [input].iter().chain(&args.rest()?).map(defined_items).collect()
}

fn tuples(rows: Vec<Vec<Value>>) -> Value {
    rows.into_iter().map(access::tuple).collect()
}

fn flatten(input: &Value, args: Args) -> Result<Value> {
    fn gather(list: &Value, levels: f64, skip_nulls: bool, depth: usize, flat: &mut Vec<Value>) -> Result<()> {
        check_depth(depth)?;
        for item in defined_items(list)?.iter().filter(|item| !(skip_nulls && is_null(item))) {
            if (access::is_list(item) || item.type_name() == "range") && levels >= 1.0 {
                gather(item, levels - 1.0, skip_nulls, depth + 1, flat)?;
            } else {
                flat.push(item.clone());
            }
        }
        check_items(flat.len())
    }
    let [levels, skip_nulls] = args.bind(["levels", "skip_nulls"])?;
    let mut flat = Vec::new();
    gather(input, levels.optional(Arg::number)?.unwrap_or(f64::INFINITY), skip_nulls.flag_or(true)?, 0, &mut flat)?;
    Ok(flat.into())
}

fn zip(input: Value, mut args: Args) -> Result<Value> {
    let strict = args.take("strict").flag_or(false)?;
    let lists = operands(input, args)?;
    let shortest = lists.iter().map(|list| list.len()).min().unwrap_or(0);
    if strict && lists.iter().any(|list| list.len() != shortest) {
        return Err(Error::failed("With strict=True, the lists must be of one length."));
    }
    Ok((0..shortest).map(|at| access::tuple(lists.iter().map(|list| &list[at]))).collect())
}

/// The first item of each list, then the second of each, until the longest ends.
pub(crate) fn side_by_side(lists: &[List], fill: &Value) -> Vec<Vec<Value>> {
    let longest = lists.iter().map(|list| list.len()).max().unwrap_or(0);
    (0..longest).map(|at| lists.iter().map(|list| list.get(at).unwrap_or(fill).clone()).collect()).collect()
}

/// Every choice of one item from each list. The first list changes slowest.
pub(crate) fn product(lists: &[List]) -> Result<Vec<Vec<Value>>> {
    let count = lists.iter().fold(1usize, |count, list| count.saturating_mul(list.len()));
    check_items(count.saturating_mul(lists.len()))?;
    let row = |mut number: usize| {
        let mut row = vec![Value::None; lists.len()];
        for (place, list) in row.iter_mut().zip(lists).rev() {
            *place = list[number % list.len()].clone();
            number /= list.len();
        }
        row
    };
    Ok((0..count).map(row).collect())
}

fn arrangements(input: &Value, args: Args, is_ordered: bool) -> Result<Value> {
    let [size] = args.bind(["r"])?;
    let items = defined_items(input)?;
    let size = if is_ordered { size.int_or(items.len() as i64)? } else { size.int()? };
    let size = usize::try_from(size).map_err(|_| Error::failed("r must be non-negative"))?;
    let mut rows: Vec<Vec<usize>> = if size > items.len() { return Ok(List::new().into()) } else { vec![Vec::new()] };
    for filled in 0..size {
        let mut longer = Vec::new();
        for row in &rows {
            let next = if is_ordered {
                0..items.len()
            } else {
                row.last().map_or(0, |last| last + 1)..items.len() + filled + 1 - size
            };
            longer.extend(next.filter(|at| !row.contains(at)).map(|at| [&row[..], &[at]].concat()));
            check_items(longer.len() * (filled + 1))?;
        }
        rows = longer;
    }
    Ok(rows.iter().map(|row| access::tuple(row.iter().map(|at| &items[*at]))).collect())
}
