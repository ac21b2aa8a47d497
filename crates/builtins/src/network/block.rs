//! An IP address with a prefix length, and the block of addresses around it.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use churten_value::{BigInt, Value};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Family {
    V4,
    V6,
}

impl Family {
    pub fn bits(self) -> u32 {
        if self == Self::V4 { 32 } else { 128 }
    }

    pub fn highest(self) -> u128 {
        u128::MAX >> (128 - self.bits())
    }

    pub fn show(self, number: u128) -> String {
        match self {
            Self::V4 => Ipv4Addr::from_bits(number as u32).to_string(),
            Self::V6 if (0x1_0000..=0xffff_ffff).contains(&number) => format!("::{}", Self::V4.show(number)),
            Self::V6 => Ipv6Addr::from_bits(number).to_string(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Block {
    pub family: Family,
    pub address: u128,
    pub prefix: u32,
}

/// IANA's special-purpose blocks that are not reachable from everywhere, and the exceptions inside them.
const LOCAL: &str = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 \
    192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 \
    ::/127 ::ffff:0:0/96 64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32 2002::/16 fc00::/7 fe80::/10";
const GLOBAL: &str = "192.0.0.9 192.0.0.10 2001:1::1 2001:1::2 2001:3::/32 2001:4:112::/48 2001:20::/28 2001:30::/28";
pub(super) const LOOPBACK: &str = "127.0.0.0/8 ::1";
pub(super) const MULTICAST: &str = "224.0.0.0/4 ff00::/8";

impl Block {
    pub fn address(text: &str) -> Option<Self> {
        let (family, address) = match text.parse().ok()? {
            IpAddr::V4(address) => (Family::V4, address.to_bits().into()),
            IpAddr::V6(address) => (Family::V6, address.to_bits()),
        };
        Some(Self { family, address, prefix: family.bits() })
    }

    /// An address, perhaps with a slash and a prefix length, a netmask or a hostmask.
    pub fn parse(text: &str) -> Option<Self> {
        let Some((address, suffix)) = text.split_once('/') else { return Self::address(text) };
        let block = Self::address(address)?;
        let prefix = suffix.trim().parse().ok().or_else(|| {
            let mask = Self::address(suffix).filter(|mask| mask.family == block.family)?;
            mask.as_netmask().or(mask.as_hostmask())
        })?;
        block.with_prefix(prefix)
    }

    /// As [`Self::parse`], and a number stands for the address that it counts to.
    pub fn read(value: &Value, preferred: Option<Family>) -> Option<Self> {
        if !value.is_truthy() || !matches!(value, Value::Str(_) | Value::Int(_) | Value::BigInt(_)) {
            return None;
        }
        let text = value.to_text();
        Self::parse(&text).or_else(|| {
            let (number, prefix) =
                text.split_once('/').map_or((&*text, None), |(number, prefix)| (number, Some(prefix)));
            let address = number.parse().ok()?;
            let fit = |family: Family| {
                Self { family, address, prefix: 0 }
                    .at(address)?
                    .with_prefix(prefix.map_or(Some(family.bits()), |text| text.parse().ok())?)
            };
            fit(preferred.filter(|_| prefix.is_none()).unwrap_or(Family::V4)).or_else(|| fit(Family::V6))
        })
    }

    pub fn with_prefix(self, prefix: u32) -> Option<Self> {
        (prefix <= self.family.bits()).then_some(Self { prefix, ..self })
    }

    pub fn at(self, address: u128) -> Option<Self> {
        (address <= self.family.highest()).then_some(Self { address, ..self })
    }

    pub fn moved(self, offset: impl Into<BigInt>) -> Option<Self> {
        self.at((offset.into() + self.address).try_into().ok()?)
    }

    pub fn host_bits(self) -> u32 {
        self.family.bits() - self.prefix
    }

    pub fn hostmask(self) -> u128 {
        self.family.highest().unbounded_shr(self.prefix)
    }

    pub fn netmask(self) -> u128 {
        self.family.highest() ^ self.hostmask()
    }

    pub fn first(self) -> u128 {
        self.address & self.netmask()
    }

    pub fn last(self) -> u128 {
        self.address | self.hostmask()
    }

    pub fn network(self) -> Self {
        Self { address: self.first(), ..self }
    }

    /// Whether it names a block of several addresses, and no host in it.
    pub fn is_network(self) -> bool {
        self.host_bits() > 0 && self.address == self.first()
    }

    /// The addresses that hosts can have. A single address has none.
    pub fn usable(self) -> Option<std::ops::RangeInclusive<u128>> {
        let margin = u128::from(self.host_bits() > 1);
        (self.host_bits() > 0).then(|| self.first() + margin..=self.last() - margin)
    }

    /// The address at an index, a negative one counted from the end.
    pub fn nth(self, index: &BigInt) -> Option<Self> {
        let address = if *index < BigInt::ZERO { index + self.last() + 1_u8 } else { index + self.first() };
        let address = u128::try_from(address).ok();
        self.at(address.filter(|address| (self.first()..=self.last()).contains(address))?)
    }

    pub fn contains(self, other: Self) -> bool {
        self.family == other.family && self.first() <= other.first() && other.last() <= self.last()
    }

    pub fn host(self) -> Self {
        Self { prefix: self.family.bits(), ..self }
    }

    /// Whether it lies in one of the blocks, which have spaces between them.
    pub fn is_in(self, blocks: &str) -> bool {
        blocks.split_whitespace().filter_map(Self::parse).any(|block| block.contains(self))
    }

    pub fn is_global(self) -> bool {
        !self.host().is_in(LOCAL) || self.host().is_in(GLOBAL)
    }

    /// The prefix length that the address stands for, if it is ones and then zeros.
    pub fn as_netmask(self) -> Option<u32> {
        Self { address: self.address ^ self.family.highest(), ..self }.as_hostmask()
    }

    pub fn as_hostmask(self) -> Option<u32> {
        (self.address & self.address.wrapping_add(1) == 0).then(|| self.family.bits() - self.address.count_ones())
    }

    /// The address alone.
    pub fn ip(self) -> String {
        self.family.show(self.address)
    }
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.ip(), self.prefix)
    }
}
