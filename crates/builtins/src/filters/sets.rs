//! Filters that treat lists as sets. Ansible's order for text changes from run to run; ours is the order of the input.

use churten_jinja::Depth::Lazy;
use churten_jinja::{Args, access, resolve};
use churten_value::{List, Result, Value};
use foldhash::HashSet;

use super::filter::Filter;
use super::set_order::{self, Operation};
use crate::Templar;

pub(super) const FILTERS: &[Filter] = &[
    Filter::new("union", Lazy, |templar, input, args| apply(templar, Operation::Union, &input, args)),
    Filter::new("intersect", Lazy, |templar, input, args| apply(templar, Operation::Intersection, &input, args)),
    Filter::new("difference", Lazy, |templar, input, args| apply(templar, Operation::Difference, &input, args)),
    Filter::new("symmetric_difference", Lazy, |templar, input, args| {
        apply(templar, Operation::Symmetric, &input, args)
    }),
];

/// Only the keys of a mapping are read. A list or mapping that is a member must be whole, to be compared.
fn members(value: &Value) -> Result<List> {
    access::iterate(value)?.iter().map(resolve).collect()
}

fn apply(templar: &Templar, operation: Operation, input: &Value, args: Args) -> Result<Value> {
    let left = members(input)?;
    let other = args.one("b")?;
    let right = members(&other)?;
    let keeps_order =
        templar.rules().set_filters_keep_order && [input, &other].iter().any(|side| side.type_name() == "list");
    if !keeps_order && let Some(numbers) = set_order::of_integers(operation, &left, &right) {
        return Ok(numbers.into());
    }
    let in_left: HashSet<&Value> = left.iter().collect();
    let in_right: HashSet<&Value> = right.iter().collect();
    let belongs = |item: &Value| match operation {
        Operation::Union => true,
        Operation::Intersection => in_left.contains(item) && in_right.contains(item),
        Operation::Difference => !in_right.contains(item),
        Operation::Symmetric => in_left.contains(item) != in_right.contains(item),
    };
    let mut seen = HashSet::default();
    Ok(left.iter().chain(&right).filter(|item| belongs(item) && seen.insert(*item)).collect())
}
