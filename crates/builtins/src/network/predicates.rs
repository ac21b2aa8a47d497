//! Tests of addresses. Unlike the filters, they take a block only if it has no host bits set.

use churten_jinja::Depth::Deep;
use churten_jinja::predicates::is;
use churten_jinja::{Args, access};
use churten_value::{Result, Value};

use super::block::{Block, Family, LOOPBACK, MULTICAST};
use crate::predicates::test::Test;

pub(crate) const TESTS: &[Test] = &[
    Test::new("ansible.utils.ip", Deep, |_, input, args| is(args, network(&input).is_some())),
    Test::new("ansible.utils.ipv4", Deep, |_, input, args| of_family(network(&input), Family::V4, args)),
    Test::new("ansible.utils.ipv6", Deep, |_, input, args| of_family(network(&input), Family::V6, args)),
    Test::new("ansible.utils.ip_address", Deep, |_, input, args| is(args, address(&input).is_some())),
    Test::new("ansible.utils.ipv4_address", Deep, |_, input, args| of_family(address(&input), Family::V4, args)),
    Test::new("ansible.utils.ipv6_address", Deep, |_, input, args| of_family(address(&input), Family::V6, args)),
    Test::new("ansible.utils.loopback", Deep, |_, input, args| {
        is(args, address(&input).is_some_and(|host| host.is_in(LOOPBACK)))
    }),
    Test::new("ansible.utils.multicast", Deep, |_, input, args| {
        is(args, address(&input).is_some_and(|host| host.is_in(MULTICAST)))
    }),
    Test::new("ansible.utils.in_network", Deep, |_, input, args| Ok(is_inside(&input, &args.one("network")?).into())),
    Test::new("ansible.utils.subnet_of", Deep, |_, input, args| Ok(is_inside(&input, &args.one("network_b")?).into())),
    Test::new(
        "ansible.utils.supernet_of",
        Deep,
        |_, input, args| Ok(is_inside(&args.one("network_b")?, &input).into()),
    ),
    Test::new("ansible.utils.in_any_network", Deep, |_, input, args| Ok((count_around(&input, args)? > 0).into())),
    Test::new("ansible.utils.in_one_network", Deep, |_, input, args| Ok((count_around(&input, args)? == 1).into())),
];

/// An IPv6 address may name its interface after `%`.
fn without_zone(input: &Value) -> String {
    let text = input.to_string();
    match text.split_once('%') {
        Some((address, zone)) if address.contains(':') && !zone.is_empty() => {
            [address, zone.find('/').map_or("", |at| &zone[at..])].concat()
        }
        _ => text,
    }
}

fn address(input: &Value) -> Option<Block> {
    Block::address(&without_zone(input))
}

fn network(input: &Value) -> Option<Block> {
    Block::parse(&without_zone(input)).filter(|block| *block == block.network())
}

fn of_family(block: Option<Block>, family: Family, args: Args) -> Result<Value> {
    is(args, block.is_some_and(|block| block.family == family))
}

fn is_inside(inner: &Value, outer: &Value) -> bool {
    network(outer).zip(network(inner)).is_some_and(|(outer, inner)| outer.contains(inner))
}

fn count_around(input: &Value, args: Args) -> Result<usize> {
    let networks = args.one("networks")?;
    if !access::is_list(&networks) {
        return Err(churten_value::Error::failed("The networks must be a list."));
    }
    Ok(access::iterate(&networks)?.iter().filter(|outer| is_inside(input, outer)).count())
}
