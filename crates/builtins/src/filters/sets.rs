//! Filters that treat lists as sets. Ansible's order for text changes from run to run; ours is the order of the input.

use churten_jinja::Depth::Deep;
use churten_jinja::{Args, access};
use churten_value::{Result, Value};
use foldhash::HashSet;

use super::{Filter, set_order};

pub(super) const FILTERS: &[Filter] = &[
    Filter::new("union", Deep, |_, input, args| apply(Operation::Union, &input, args)),
    Filter::new("intersect", Deep, |_, input, args| apply(Operation::Intersection, &input, args)),
    Filter::new("difference", Deep, |_, input, args| apply(Operation::Difference, &input, args)),
    Filter::new("symmetric_difference", Deep, |_, input, args| apply(Operation::Symmetric, &input, args)),
];

#[derive(Clone, Copy)]
pub(super) enum Operation {
    Union,
    Intersection,
    Difference,
    Symmetric,
}

fn apply(operation: Operation, input: &Value, args: Args) -> Result<Value> {
    let (left, right) = (access::iterate(input)?, access::iterate(&args.one("b")?)?);
    if let Some(numbers) = set_order::of_integers(operation, &left, &right) {
        return Ok(numbers.into());
    }
    let (in_left, in_right): (HashSet<&Value>, HashSet<&Value>) = (left.iter().collect(), right.iter().collect());
    let belongs = |item: &Value| match operation {
        Operation::Union => true,
        Operation::Intersection => in_left.contains(item) && in_right.contains(item),
        Operation::Difference => !in_right.contains(item),
        Operation::Symmetric => in_left.contains(item) != in_right.contains(item),
    };
    let mut seen = HashSet::default();
    Ok(left.iter().chain(&right).filter(|item| belongs(item) && seen.insert(*item)).collect())
}
