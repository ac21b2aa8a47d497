//! Arithmetic on addresses and blocks: offsets, subnets, containment and merging.

use churten_jinja::{Args, access};
use churten_value::{BigInt, Error, Result, Value};

use super::arguments::{integer, word};
use super::block::{Block, Family};

const NO: Value = Value::Bool(false);

fn invalid(value: &Value) -> Error {
    Error::failed(format!("You must pass a valid IP address or subnet; {value} is invalid"))
}

fn required(value: &Value) -> Result<Block> {
    Block::read(value, None).ok_or_else(|| invalid(value))
}

pub(super) fn add(input: &Value, args: Args) -> Result<Value> {
    let [amount] = args.bind(["amount"])?;
    let moved = Block::parse(&input.to_text()).ok_or_else(|| invalid(input))?.moved(integer(&amount)?);
    moved
        .map(|block| block.ip().into())
        .ok_or_else(|| Error::failed("The result is outside the valid range of IP addresses."))
}

pub(super) fn hexadecimal(input: &Value, args: Args) -> Result<Value> {
    let [delimiter] = args.bind(["delimiter"])?;
    let block =
        Block::address(&input.to_text()).filter(|block| block.family == Family::V4).ok_or_else(|| invalid(input))?;
    Ok((block.address as u32).to_be_bytes().map(|byte| format!("{byte:02x}")).join(&word(&delimiter)).into())
}

pub(super) fn nth_host(input: &Value, args: Args) -> Result<Value> {
    let [index] = args.bind(["query"])?;
    let Some((block, index)) = Block::read(input, None).zip(integer(&index).ok()) else { return Ok(NO) };
    match block.nth(&index) {
        None if index < BigInt::ZERO => Err(Error::failed(format!("The index {index} is out of range for {block}."))),
        found => Ok(found.map_or(NO, |host| host.ip().into())),
    }
}

pub(super) fn nth_usable(input: &Value, args: Args, direction: i128) -> Result<Value> {
    let [offset] = args.bind(["offset"])?;
    let offset = integer(&offset)? * direction;
    let Some(block) = Block::read(input, None) else { return Ok(NO) };
    Ok(block
        .usable()
        .zip(block.moved(offset))
        .filter(|(usable, host)| usable.contains(&host.address))
        .map(|(_, host)| host.ip())
        .into())
}

pub(super) fn subnet(input: &Value, args: Args) -> Result<Value> {
    let [query, index] = args.bind(["query", "index"])?;
    let query = word(&query);
    let index = index.optional(integer)?;
    let Some(block) = Block::read(input, None).map(Block::network) else { return Ok(NO) };
    if query.is_empty() {
        return Ok(block.to_string().into());
    } else if !query.bytes().all(|byte| byte.is_ascii_digit()) {
        let outer = required(&query.into())?;
        if !outer.contains(block) {
            return Err(Error::failed(format!("{block} is not in the subnet {}", outer.network())));
        }
        return Ok((block.first() - outer.first())
            .unbounded_shr(block.host_bits())
            .saturating_add(1)
            .to_string()
            .into());
    }
    let Some(sized) = query.parse().ok().and_then(|prefix| block.with_prefix(prefix)) else { return Ok(NO) };
    let found = if block.host_bits() == 0 { around(sized, index)? } else { within(block, sized, index)? };
    Ok(found.map_or(NO, Value::from))
}

/// One of the blocks around a single address, from the given size down to two addresses.
fn around(sized: Block, index: Option<BigInt>) -> Result<Option<String>> {
    let count = i128::from(sized.host_bits());
    let Ok(index) = i128::try_from(index.unwrap_or_default()) else { return Ok(None) };
    if index < -count || index > (i128::from(sized.family.bits()) + 1) / 2 {
        return Ok(None);
    } else if index >= count {
        return Err(Error::failed(format!("There is no subnet {index} around {sized}.")));
    }
    Ok(sized.with_prefix(sized.prefix + index.rem_euclid(count) as u32).map(|block| block.network().to_string()))
}

/// One of the subnets of a size, or without an index their number.
fn within(block: Block, sized: Block, index: Option<BigInt>) -> Result<Option<String>> {
    let count = sized.prefix.checked_sub(block.prefix).map(|bits| BigInt::from(1) << bits);
    let Some(index) = index else {
        return count
            .map(|count| Some(count.to_string()))
            .ok_or_else(|| Error::failed(format!("Requested subnet size of {} is invalid", sized.prefix)));
    };
    let count = count.unwrap_or_else(|| BigInt::from(1));
    let index = if index < BigInt::ZERO { index + &count } else { index };
    let index = if index < count { u128::try_from(index).ok() } else { None };
    Ok(index
        .and_then(|index| sized.at(block.first() + index.unbounded_shl(sized.host_bits())))
        .map(|found| found.to_string()))
}

/// As in `ansible.utils`, a block with no broadcast address ends where it starts.
fn extent(block: Block) -> (u128, u128) {
    (block.first(), if block.host_bits() > 1 { block.last() } else { block.first() })
}

pub(super) fn holds(outer: &Value, inner: &Value, only_usable: bool) -> Result<bool> {
    let Some(outer) = Block::read(outer, None) else { return Ok(false) };
    let Some(inner) = Block::read(inner, None) else { return Ok(false) };
    let (first, last) = outer.usable().filter(|_| only_usable).map_or(extent(outer), |range| range.into_inner());
    Ok(outer.family == inner.family && first <= extent(inner).0 && extent(inner).1 <= last)
}

pub(super) fn reduce(input: &Value, args: Args) -> Result<Value> {
    let network = args.one("network")?;
    list(input)?
        .into_iter()
        .filter_map(|item| holds(&network, &item, false).map(|holds| holds.then_some(item)).transpose())
        .collect()
}

fn list(input: &Value) -> Result<Vec<Value>> {
    input
        .as_str()
        .map_or_else(|| Ok(access::iterate(input)?.into_vec()), |text| Ok(text.split(',').map(Value::from).collect()))
}

pub(super) fn merge(input: &Value, args: Args) -> Result<Value> {
    let [action] = args.bind(["action"])?;
    let mut blocks = list(input)?
        .iter()
        .map(|item| Block::parse(&item.to_text()).ok_or_else(|| invalid(item)))
        .collect::<Result<Vec<_>>>()?;
    blocks.sort_by_key(|block| block.network());
    match &*action.text_or("merge")? {
        "merge" => Ok(fewest(&blocks).iter().map(Block::to_string).collect()),
        "span" if blocks.len() < 2 => Ok(blocks.first().map(Block::to_string).into()),
        "span" => {
            // netaddr starts one size above the last block, so a block given twice spans twice its size.
            let last = blocks[blocks.len() - 1];
            let narrowest = last.prefix.saturating_sub((last.last() > blocks[0].first()).into());
            let mut wider = (0..=narrowest).rev().map(|prefix| Block { prefix, ..blocks[0] }.network());
            let span = wider.find(|span| blocks.iter().all(|block| span.contains(*block)));
            span.map(|span| span.to_string().into())
                .ok_or_else(|| Error::failed("IPv4 and IPv6 blocks have no common span."))
        }
        other => Err(Error::failed(format!("cidr_merge: invalid action '{other}'"))),
    }
}

/// The fewest blocks that cover these, which are in order. One that touches no other stays as it was written.
fn fewest(blocks: &[Block]) -> Vec<Block> {
    let mut merged: Vec<Block> = Vec::new();
    for mut block in blocks.iter().copied() {
        while let Some(previous) = merged.last_mut() {
            let parent = Block { prefix: block.prefix.saturating_sub(1), ..block }.network();
            if previous.contains(block) {
                block = previous.network();
            } else if previous.prefix == block.prefix && parent.contains(*previous) {
                block = parent;
            } else {
                if previous.family == block.family && previous.last().checked_add(1) == Some(block.first()) {
                    *previous = previous.network();
                    block = block.network();
                }
                break;
            }
            merged.pop();
        }
        merged.push(block);
    }
    merged
}
