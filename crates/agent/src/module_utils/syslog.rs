//! The line that a module leaves in the host's log.

use std::os::unix::net::UnixDatagram;

const INFO: usize = 6;
/// Longer lines are cut by syslog daemons, or refused by the socket.
const LONGEST: usize = 8000;
const FACILITIES: [&str; 24] = [
    "KERN", "USER", "MAIL", "DAEMON", "AUTH", "SYSLOG", "LPR", "NEWS", "UUCP", "CRON", "AUTHPRIV", "FTP", "", "", "",
    "", "LOCAL0", "LOCAL1", "LOCAL2", "LOCAL3", "LOCAL4", "LOCAL5", "LOCAL6", "LOCAL7",
];

/// A host with no log, or a log that is stuck, does not hold the task up.
pub(super) fn invocation(facility: &str, module: &str, arguments: &[(&str, String)]) {
    let Ok(socket) = UnixDatagram::unbound() else { return };
    if socket.connect("/dev/log").is_ok()
        && socket.set_write_timeout(Some(std::time::Duration::from_millis(100))).is_ok()
    {
        socket.send(line(facility, module, arguments).as_bytes()).ok();
    }
}

fn line(facility: &str, module: &str, arguments: &[(&str, String)]) -> String {
    let facility = FACILITIES.iter().position(|name| facility.strip_prefix("LOG_") == Some(name)).unwrap_or(1);
    let arguments: String = arguments.iter().map(|(name, value)| format!(" {name}={value}")).collect();
    let mut line =
        format!("<{}>ansible-{module}[{}]: Invoked with{arguments}", facility * 8 + INFO, std::process::id());
    line.truncate(line.floor_char_boundary(LONGEST));
    line
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_the_facility_and_the_arguments() {
        let line = super::line("LOG_LOCAL1", "ping", &[("data", "pong".into())]);
        assert_eq!(line, format!("<142>ansible-ping[{}]: Invoked with data=pong", std::process::id()));
    }
}
