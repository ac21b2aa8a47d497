//! `wait_for`: waits for a port, a file or some text in either, or just for time to pass.

use std::io::{ErrorKind, Read};
use std::net::{IpAddr, TcpStream, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use churten_value::regex::{Flags, Regex};
use churten_value::{Map, Value, map};

use crate::files::edit::compile;
use crate::files::{lookup, settings};
use crate::module_utils::convert::Choice;
use crate::module_utils::{Context, ModuleCall, ModuleResult, arguments, choices, default, fail, optional};

choices!(
    enum State {
        Absent = "absent",
        Drained = "drained",
        Present = "present",
        Started = "started",
        Stopped = "stopped",
    }
);

/// The kernel's states of a connection, from 1.
const TCP_STATES: [&str; 6] = ["ESTABLISHED", "SYN_SENT", "SYN_RECV", "FIN_WAIT1", "FIN_WAIT2", "TIME_WAIT"];

arguments! {
    struct Args {
        host: String = default("127.0.0.1"),
        port: Option<i64> = optional(),
        path: Option<PathBuf> = optional(),
        state: State = default("started"),
        search_regex: Option<String> = optional(),
        timeout: i64 = default(300),
        connect_timeout: i64 = default(5),
        delay: i64 = default(0),
        sleep: i64 = default(1),
        active_connection_states: Vec<String> = default(TCP_STATES.to_vec()),
        exclude_hosts: Option<Vec<String>> = optional(),
        msg: String = optional(),
    }
}

fn seconds(count: i64) -> Duration {
    Duration::from_secs(count.clamp(0, 1 << 32).unsigned_abs())
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    if call.check_mode {
        return Ok(
            map! { "skipped" => true, "changed" => false, "msg" => "remote module (wait_for) does not support check mode" },
        );
    }
    let port =
        args.port.filter(|port| *port != 0).map(u16::try_from).transpose().context(|| "'port' is not a port".into())?;
    let path = args.path.as_ref().filter(|path| !path.as_os_str().is_empty());
    // Ansible searches bytes, in which `\w` and its kin know only ASCII.
    let flags = Flags { multiline: true, ascii: true, ..Flags::default() };
    let regex = args.search_regex.as_ref().map(|pattern| compile(pattern, flags, "Invalid regular expression"));
    let regex = regex.transpose()?;
    let objections = [
        (port.is_some() && path.is_some(), "port and path parameter can not both be passed to wait_for"),
        (
            path.is_some() && matches!(args.state, State::Stopped | State::Drained),
            "state=stopped and state=drained should only be used for checking a port",
        ),
        (port.is_none() && args.state == State::Drained, "state=drained needs a port"),
        (
            args.exclude_hosts.is_some() && args.state != State::Drained,
            "exclude_hosts should only be with state=drained",
        ),
        (
            args.active_connection_states.iter().any(|state| !TCP_STATES.contains(&state.as_str())),
            "unknown active_connection_state defined",
        ),
    ];
    objections
        .iter()
        .find(|(applies, _)| *applies)
        .map_or(Ok(()), |(_, message)| Err(fail(*message).with("elapsed", 0)))?;
    let started = Instant::now();
    let is_leaving = matches!(args.state, State::Absent | State::Stopped);
    let end = started + seconds(args.timeout);
    let mut found = map! { "match_groups" => Vec::<Value>::new(), "match_groupdict" => Map::new() };
    call.sleep(seconds(args.delay))?;
    loop {
        let is_done = match (port, path) {
            (None, None) => call.sleep(seconds(args.timeout)).map(|()| true)?,
            _ if Instant::now() >= end => {
                return Err(fail(complaint(&args, is_leaving)).with("elapsed", started.elapsed().as_secs()));
            }
            (Some(port), _) if args.state == State::Drained => is_drained(&args, port)?,
            (Some(port), _) => match (connect(&args, port), &regex) {
                (Some(stream), Some(regex)) if !is_leaving => hears(call, stream, regex, end)?,
                (stream, _) => stream.is_some() != is_leaving,
            },
            (_, Some(path)) if is_leaving => !lookup::exists(path)?,
            (_, Some(path)) => match &regex {
                _ if !path.try_exists().context(|| format!("Failed to stat {}", path.display()))? => false,
                Some(regex) => match std::fs::read(path) {
                    Ok(content) => groups(&args, regex, &content)?.map(|groups| found = groups).is_some(),
                    // Its writer may not have set its mode yet.
                    Err(_) => false,
                },
                None => true,
            },
        };
        if is_done {
            break;
        }
        call.sleep(seconds(args.sleep).max(Duration::from_millis(10)))?;
    }
    found.update(&map! {
        "state" => args.state.name(),
        "port" => args.port,
        "path" => args.path.as_deref(),
        "search_regex" => args.search_regex.as_ref(),
        "elapsed" => started.elapsed().as_secs(),
    });
    Ok(found)
}

fn complaint(args: &Args, is_leaving: bool) -> String {
    let place = args
        .path
        .as_ref()
        .map_or_else(|| format!("{}:{}", args.host, args.port.unwrap_or(0)), crate::module_utils::text);
    match (&args.search_regex, args.path.is_some()) {
        _ if !args.msg.is_empty() => args.msg.clone(),
        _ if args.state == State::Drained => format!("Timeout when waiting for {place} to drain"),
        (_, is_file) if is_leaving => {
            format!("Timeout when waiting for {place} to {}.", if is_file { "be absent" } else { "stop" })
        }
        (Some(pattern), _) => format!("Timeout when waiting for search string {pattern} in {place}"),
        (None, is_file) => format!("Timeout when waiting for {}{place}", if is_file { "file " } else { "" }),
    }
}

fn connect(args: &Args, port: u16) -> Option<TcpStream> {
    let patience = seconds(args.connect_timeout.max(1));
    (args.host.as_str(), port)
        .to_socket_addrs()
        .ok()?
        .find_map(|address| TcpStream::connect_timeout(&address, patience).ok())
}

fn hears(call: &ModuleCall<'_>, mut stream: TcpStream, regex: &Regex, end: Instant) -> ModuleResult<bool> {
    stream.set_read_timeout(Some(Duration::from_millis(100))).context(|| "Could not listen".into())?;
    let mut heard = Vec::new();
    let mut chunk = [0; 4096];
    while Instant::now() < end && heard.len() < 16 << 20 {
        match stream.read(&mut chunk) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => call.check()?,
            Ok(0) | Err(_) => break,
            Ok(count) => heard.extend(&chunk[..count]),
        }
        if regex.is_match(&String::from_utf8_lossy(&heard))? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn groups(args: &Args, regex: &Regex, content: &[u8]) -> ModuleResult<Option<Map>> {
    let content = String::from_utf8_lossy(content);
    let names = args
        .search_regex
        .iter()
        .flat_map(|pattern| pattern.split("(?P<").skip(1))
        .filter_map(|rest| rest.split('>').next());
    Ok(regex.search(&content)?.map(|found| {
        let named: Map = names.filter_map(|name| Some((name, found.group(regex.group_index(name)?)))).collect();
        map! { "match_groups" => (1..=regex.group_count()).map(|index| found.group(index)).collect::<Value>(), "match_groupdict" => named }
    }))
}

/// An end of a connection as `/proc/net/tcp` writes it: the address in words of the machine's order, then the port.
fn endpoint(field: &str) -> Option<(IpAddr, u16)> {
    let (address, port) = field.split_once(':')?;
    let word = |start: usize| u32::from_str_radix(address.get(start..start + 8)?, 16).ok().map(u32::to_ne_bytes);
    let bytes = (0..address.len()).step_by(8).map(word).collect::<Option<Vec<_>>>()?.concat();
    let ip = <[u8; 4]>::try_from(&bytes[..])
        .map(IpAddr::from)
        .or(<[u8; 16]>::try_from(&bytes[..]).map(IpAddr::from))
        .ok()?;
    Some((ip.to_canonical(), u16::from_str_radix(port, 16).ok()?))
}

fn is_drained(args: &Args, port: u16) -> ModuleResult<bool> {
    let resolve = |host: &String| {
        ModuleResult::Ok(
            (host.as_str(), 0)
                .to_socket_addrs()
                .context(|| format!("Could not resolve '{host}'"))?
                .map(|address| address.ip())
                .collect::<Vec<_>>(),
        )
    };
    let own = resolve(&args.host)?;
    let excluded = args.exclude_hosts.iter().flatten().map(resolve).collect::<ModuleResult<Vec<_>>>()?.concat();
    let is_active = |line: &str| {
        let [_, near, far, state, ..] = line.split_whitespace().collect::<Vec<_>>()[..] else { return None };
        let near = endpoint(near)?;
        let far = endpoint(far)?;
        let state = TCP_STATES.get(usize::from_str_radix(state, 16).ok()?.checked_sub(1)?)?;
        let is_ours = near.1 == port && own.iter().any(|ip| ip.is_unspecified() || *ip == near.0);
        Some(
            is_ours && !excluded.contains(&far.0) && args.active_connection_states.iter().any(|active| active == state),
        )
    };
    let tables = std::fs::read_to_string("/proc/net/tcp").context(|| "Could not list connections".into())?
        + &settings::read(Path::new("/proc/net/tcp6"))?.unwrap_or_default();
    Ok(!tables.lines().any(|line| is_active(line) == Some(true)))
}
