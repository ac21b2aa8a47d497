//! A server's addresses. The agent's static C library cannot load the host's name services, so `getent` is asked.

use std::io;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};

use crate::module_utils::ModuleCall;

const GETENT_NOT_FOUND: i32 = 2;

pub(super) fn addresses(call: &ModuleCall<'_>, host: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
    // The hosts file has this name, and `getent` would leave out `::1` on a host with no other IPv6 address.
    if host == "localhost" {
        return Ok((host, port).to_socket_addrs()?.collect());
    }
    // Where there is no `getent`, or it lacks this database, the C library has no name services to load.
    if let Some(getent) = call.which("getent")
        && let Ok(ran) = call.tool(getent).args(["ahosts", "--", host]).run()
    {
        if ran.rc == GETENT_NOT_FOUND {
            return Err(io::Error::other("[Errno -2] Name or service not known"));
        }
        let first_words = ran.stdout.lines().filter_map(|line| line.split_whitespace().next());
        let mut found: Vec<_> = first_words.flat_map(str::parse::<IpAddr>).map(|ip| (ip, port).into()).collect();
        found.dedup();
        if ran.succeeded() && !found.is_empty() {
            return Ok(found);
        }
    }
    Ok((host, port).to_socket_addrs()?.collect())
}
