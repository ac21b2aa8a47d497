//! Asks the kernel for addresses and routes, as `ip` does. Nothing is sent on the network.

use std::io;
use std::net::IpAddr;

use rustix::net::{AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, recv, send, socket_with};

const HEADER: usize = 16;
const ADDRESS_HEADER: usize = 8;
const ROUTE_HEADER: usize = 12;

pub(super) struct Address {
    pub(super) interface: u32,
    pub(super) ip: IpAddr,
    pub(super) prefix: u8,
    pub(super) has_peer: bool,
    pub(super) broadcast: Option<IpAddr>,
    pub(super) label: Option<String>,
    pub(super) scope: u8,
    /// For IPv6, this is the flag of a temporary address.
    pub(super) is_secondary: bool,
}

pub(super) struct Route {
    pub(super) interface: Option<u32>,
    pub(super) source: Option<IpAddr>,
    pub(super) gateway: Option<IpAddr>,
}

fn number(bytes: &[u8]) -> Option<u32> {
    bytes.first_chunk().copied().map(u32::from_ne_bytes)
}

fn ip(bytes: &[u8]) -> Option<IpAddr> {
    <[u8; 4]>::try_from(bytes).map(IpAddr::from).or(<[u8; 16]>::try_from(bytes).map(IpAddr::from)).ok()
}

fn attribute(message: &[u8], header: usize, wanted: u16) -> Option<&[u8]> {
    let mut rest = message.get(header..)?;
    loop {
        let [low, high, kind @ ..] = *rest.first_chunk::<4>()?;
        let length = usize::from(u16::from_ne_bytes([low, high])).max(4);
        if u16::from_ne_bytes(kind) == wanted {
            return rest.get(4..length);
        }
        rest = rest.get(length.next_multiple_of(4)..)?;
    }
}

/// The bodies of the replies. A request that the kernel refuses has none.
fn ask(kind: u16, is_dump: bool, body: &[u8]) -> io::Result<Vec<Vec<u8>>> {
    let socket = socket_with(AddressFamily::NETLINK, SocketType::RAW, SocketFlags::CLOEXEC, None)?;
    let flags = (libc::NLM_F_REQUEST | if is_dump { libc::NLM_F_DUMP } else { 0 }) as u16;
    let length = (HEADER + body.len()) as u32;
    send(
        &socket,
        &[&length.to_ne_bytes()[..], &kind.to_ne_bytes(), &flags.to_ne_bytes(), &[0; 8], body].concat(),
        SendFlags::empty(),
    )?;
    let mut replies = Vec::new();
    let mut buffer = vec![0; 64 << 10];
    loop {
        let (count, _) = recv(&socket, &mut buffer[..], RecvFlags::empty())?;
        let mut rest = &buffer[..count];
        while let Some(message) = number(rest).and_then(|length| rest.get(..(length as usize).max(HEADER))) {
            if [libc::NLMSG_DONE, libc::NLMSG_ERROR].contains(&u16::from_ne_bytes([message[4], message[5]]).into()) {
                return Ok(replies);
            }
            replies.push(message[HEADER..].to_vec());
            rest = rest.get(message.len().next_multiple_of(4)..).unwrap_or_default();
        }
        if !is_dump || count == 0 {
            return Ok(replies);
        }
    }
}

pub(super) fn addresses() -> io::Result<Vec<Address>> {
    let parse = |message: &Vec<u8>| {
        let [_, prefix, flags, scope, interface @ ..] = *message.first_chunk::<ADDRESS_HEADER>()?;
        let get = |name| attribute(message, ADDRESS_HEADER, name);
        let own = get(libc::IFA_LOCAL).or(get(libc::IFA_ADDRESS))?;
        let peer = get(libc::IFA_ADDRESS);
        Some(Address {
            interface: u32::from_ne_bytes(interface),
            ip: ip(own)?,
            prefix,
            has_peer: peer.is_some_and(|peer| peer != own),
            broadcast: get(libc::IFA_BROADCAST).and_then(ip),
            label: get(libc::IFA_LABEL).map(|label| String::from_utf8_lossy(label).trim_end_matches('\0').into()),
            scope,
            is_secondary: u32::from(flags) & libc::IFA_F_SECONDARY != 0,
        })
    };
    Ok(ask(libc::RTM_GETADDR, true, &[0; ADDRESS_HEADER])?.iter().filter_map(parse).collect())
}

/// The way that a packet to this address would take.
pub(super) fn route_to(destination: IpAddr) -> Option<Route> {
    let (family, octets) = match destination {
        IpAddr::V4(ip) => (libc::AF_INET, ip.octets().to_vec()),
        IpAddr::V6(ip) => (libc::AF_INET6, ip.octets().to_vec()),
    };
    let header = [&[family as u8, octets.len() as u8 * 8][..], &[0; ROUTE_HEADER - 2]].concat();
    let body = [&header[..], &(octets.len() as u16 + 4).to_ne_bytes(), &libc::RTA_DST.to_ne_bytes(), &octets].concat();
    let message =
        ask(libc::RTM_GETROUTE, false, &body).ok()?.pop().filter(|route| route.get(7) == Some(&libc::RTN_UNICAST))?;
    let get = |name| attribute(&message, ROUTE_HEADER, name);
    Some(Route {
        interface: get(libc::RTA_OIF).and_then(number),
        source: get(libc::RTA_PREFSRC).and_then(ip),
        gateway: get(libc::RTA_GATEWAY).and_then(ip),
    })
}

/// The addresses and ranges that the host takes for itself.
pub(super) fn local_routes(family: i32) -> Vec<String> {
    let parse = |message: &Vec<u8>| {
        let [_, prefix, _, _, table, _, _, kind] = *message.first_chunk()?;
        let destination = attribute(message, ROUTE_HEADER, libc::RTA_DST)
            .filter(|_| (table, kind) == (libc::RT_TABLE_LOCAL, libc::RTN_LOCAL))?;
        let is_single = usize::from(prefix) == destination.len() * 8;
        ip(destination).map(|ip| if is_single { ip.to_string() } else { format!("{ip}/{prefix}") })
    };
    let mut request = [0; ROUTE_HEADER];
    request[0] = family as u8;
    let mut seen = std::collections::HashSet::new();
    ask(libc::RTM_GETROUTE, true, &request)
        .iter()
        .flatten()
        .filter_map(parse)
        .filter(|route| seen.insert(route.clone()))
        .collect()
}
