//! The questions that `ipaddr` answers about an address or a block.

use churten_jinja::Args;
use churten_value::{BigInt, Error, Result, Value, literal};

use super::arguments::{integer, word};
use super::block::{Block, Family, LOOPBACK, MULTICAST};

const NO: Value = Value::Bool(false);

fn check_type(input: &Value, allows_numbers: bool) -> Result<()> {
    match input {
        Value::Str(_) | Value::List(_) | Value::Bool(_) => Ok(()),
        Value::Int(_) | Value::BigInt(_) if allows_numbers => Ok(()),
        _ => Err(Error::failed(format!("The input must be a string or a list, not {}.", input.type_name()))),
    }
}

pub(super) fn filter(input: &Value, args: Args, family: Option<Family>) -> Result<Value> {
    let [question, version, _] = args.bind(["query", "version", "alias"])?;
    check_type(input, true)?;
    let asked = match version.optional(integer)?.map(Value::from) {
        None | Some(Value::Int(0)) => None,
        Some(Value::Int(4)) => Some(Family::V4),
        Some(Value::Int(6)) => Some(Family::V6),
        Some(other) => return Err(Error::failed(format!("There is no IP version {other}."))),
    };
    ask(input, &word(&question), family.or(asked))
}

pub(super) fn wrap(input: &Value, mut args: Args) -> Result<Value> {
    let question = word(&args.take("query"));
    args.rest()?;
    check_type(input, false)?;
    let wrapped = |value: &Value, is_item: bool| match ask(value, &question, None) {
        Ok(answer) if answer.is_truthy() => ask(if is_item { value } else { &answer }, "wrap", None),
        _ => Ok(value.clone()),
    };
    input
        .as_list()
        .map_or_else(|| wrapped(input, false), |items| items.iter().map(|item| wrapped(item, true)).collect())
}

/// Of a list, the answers that are true.
fn ask(input: &Value, question: &str, family: Option<Family>) -> Result<Value> {
    if let Some(items) = input.as_list() {
        return items
            .iter()
            .map(|item| ask(item, question, family))
            .filter(|answer| answer.as_ref().map_or(true, Value::is_truthy))
            .collect();
    }
    let Some(block) = Block::read(input, family).filter(|block| family.is_none_or(|family| family == block.family))
    else {
        return Ok(NO);
    };
    let text = input.to_text();
    let written = if Block::parse(&text).is_some() { text.as_str().into() } else { block.to_string().into() };
    let subject = Subject { block, written, has_prefix: text.contains('/') };
    match subject.spell(question).or_else(|| subject.classify(question)) {
        Some(answer) => Ok(answer),
        None => subject.measure(question),
    }
}

struct Subject {
    block: Block,
    /// What a question that only selects gives back.
    written: Value,
    has_prefix: bool,
}

impl Subject {
    fn as_written(&self) -> String {
        if self.has_prefix { self.block.to_string() } else { self.block.ip() }
    }

    /// Questions that write the block, or a part of it, in another way.
    fn spell(&self, question: &str) -> Option<Value> {
        let block = self.block;
        let show = |number| block.family.show(number);
        let ip = block.ip();
        let network = show(block.first());
        let netmask = show(block.netmask());
        let hostmask = show(block.hostmask());
        let is_v6 = block.family == Family::V6;
        let has_broadcast = block.host_bits() > 1;
        let is_host = !(has_broadcast && block.is_network());
        Some(match question {
            "" => self.as_written().into(),
            "address" | "ip" => (is_host || is_v6).then_some(ip).into(),
            "address/prefix" | "gateway" | "gw" | "host/prefix" | "hostnet" | "router" => {
                if has_broadcast && (block.is_network() || block.address == block.last()) {
                    NO
                } else {
                    block.to_string().into()
                }
            }
            "broadcast" => has_broadcast.then(|| show(block.last())).into(),
            "cidr" => block.to_string().into(),
            "host" => is_host.then(|| block.to_string()).into(),
            "hostmask" | "wildcard" => hostmask.into(),
            "ip/prefix" => (is_host && block.host_bits() > 0).then(|| block.to_string()).into(),
            "ip_netmask" => (is_host && block.host_bits() > 0).then(|| format!("{ip} {netmask}")).into(),
            "net" => block.is_network().then(|| block.to_string()).into(),
            "netmask" => netmask.into(),
            "network" | "network_id" => network.into(),
            "network/prefix" | "subnet" => block.network().to_string().into(),
            "network_netmask" => format!("{network} {netmask}").into(),
            "network_wildcard" => format!("{network} {hostmask}").into(),
            "revdns" if is_v6 => {
                (format!("{:032x}", block.address).chars().rev().flat_map(|digit| [digit, '.']).collect::<String>()
                    + "ip6.arpa.")
                    .into()
            }
            "revdns" => format!("{}.in-addr.arpa.", show((block.address as u32).swap_bytes().into())).into(),
            "wrap" if is_v6 => self.as_written().replacen(&ip, &format!("[{ip}]"), 1).into(),
            "ipv4" | "v4" if is_v6 => {
                match block.prefix.checked_sub(96).filter(|_| matches!(block.address >> 32, 0 | 0xffff)) {
                    Some(prefix) => {
                        Block { family: Family::V4, address: block.address & 0xffff_ffff, prefix }.to_string().into()
                    }
                    None => NO,
                }
            }
            "ipv6" | "v6" if !is_v6 => {
                Block { family: Family::V6, address: 0xffff << 32 | block.address, prefix: block.prefix + 96 }
                    .to_string()
                    .into()
            }
            "wrap" | "ipv4" | "v4" | "ipv6" | "v6" => self.written.clone(),
            "6to4" if block.is_network() => NO,
            "6to4" if is_v6 => {
                if block.host().is_in("2002::/16") && !(self.has_prefix && block.host_bits() == 0) {
                    self.written.clone()
                } else {
                    NO
                }
            }
            "6to4" if block.is_global() && !self.is_public() => NO,
            "6to4" => format!("2002:{:04x}:{:04x}::1/48", block.address >> 16, block.address & 0xffff).into(),
            _ => return None,
        })
    }

    fn is_public(&self) -> bool {
        let host = self.block.host();
        host.is_global() && !host.is_in(MULTICAST) && host.as_netmask().or(host.as_hostmask()).is_none()
    }

    /// Questions that give the input back if it is of some kind.
    fn classify(&self, question: &str) -> Option<Value> {
        let holds = match question {
            "link-local" => self.block.host().is_in("169.254.0.0/16 fe80::/10"),
            "lo" | "loopback" => self.block.host().is_in(LOOPBACK),
            "multicast" => self.block.is_in(MULTICAST),
            "unicast" => !self.block.is_in(MULTICAST),
            "private" => !self.block.is_global(),
            "public" => self.is_public(),
            other => Block::parse(other)?.contains(self.block),
        };
        Some(holds.then(|| self.written.clone()).into())
    }

    /// Questions about sizes and positions.
    fn measure(&self, question: &str) -> Result<Value> {
        let block = self.block;
        let show = |number| block.family.show(number);
        let usable = || if self.has_prefix { Ok(block.usable()) } else { Err(Error::failed("Not a network address")) };
        let neighbour = |step| {
            Ok::<_, Error>(
                usable()?
                    .zip(block.moved(step))
                    .filter(|(range, next)| range.contains(&next.address))
                    .map(|(_, next)| next.ip()),
            )
        };
        Ok(match question {
            "bool" => true.into(),
            "type" => if block.is_network() { "network" } else { "address" }.into(),
            "version" => if block.family == Family::V4 { 4 } else { 6 }.into(),
            "prefix" => block.prefix.into(),
            "int" if self.has_prefix => format!("{}/{}", block.address, block.prefix).into(),
            "int" => block.address.into(),
            "size" => (BigInt::from(block.hostmask()) + 1_u8).into(),
            "size_usable" => block.usable().map_or(0, |range| range.end() - range.start() + 1).into(),
            "first_usable" => usable()?.map(|range| show(*range.start())).into(),
            "last_usable" => usable()?.map(|range| show(*range.end())).into(),
            "range_usable" => usable()?.map(|range| format!("{}-{}", show(*range.start()), show(*range.end()))).into(),
            "next_usable" => neighbour(1)?.into(),
            "previous_usable" => neighbour(-1)?.into(),
            "peer" => match usable()? {
                Some(range) if block.host_bits() <= 2 && range.contains(&block.address) => {
                    show(block.address ^ block.hostmask()).into()
                }
                _ => return Err(Error::failed("Not a host of a point-to-point network")),
            },
            _ if literal::float(question).is_none() => {
                return Err(Error::failed(format!("unknown filter type: {question}")));
            }
            _ if block.host_bits() == 0 => self.as_written().into(),
            index => literal::any_integer(index, 10)
                .and_then(|index| block.nth(&index.to_big_int()?))
                .map_or(NO, |found| found.to_string().into()),
        })
    }
}
