//! The line that a module leaves in the host's log.

use std::os::unix::net::UnixDatagram;

use churten_protocol::Request;
use churten_value::{Map, Value};

const INFO: usize = 6;
/// Longer lines are cut by syslog daemons, or refused by the socket.
const LONGEST: usize = 8000;
const FACILITIES: [&str; 24] = [
    "KERN", "USER", "MAIL", "DAEMON", "AUTH", "SYSLOG", "LPR", "NEWS", "UUCP", "CRON", "AUTHPRIV", "FTP", "", "", "",
    "", "LOCAL0", "LOCAL1", "LOCAL2", "LOCAL3", "LOCAL4", "LOCAL5", "LOCAL6", "LOCAL7",
];

/// A host with no log, or a log that is stuck, does not hold the task up.
pub(super) fn invocation(facility: &str, request: &Request, arguments: &Map) {
    let Ok(socket) = UnixDatagram::unbound() else { return };
    if socket.connect("/dev/log").is_ok()
        && socket.set_write_timeout(Some(std::time::Duration::from_millis(100))).is_ok()
    {
        socket.send(line(facility, request, arguments).as_bytes()).ok();
    }
}

fn line(facility: &str, request: &Request, arguments: &Map) -> String {
    let facility = FACILITIES.iter().position(|name| facility.strip_prefix("LOG_") == Some(name)).unwrap_or(1);
    let priority = facility * 8 + INFO;
    let prefix = request.log_prefix.as_ref().map(|prefix| format!("{prefix} ")).unwrap_or_default();
    let arguments: String =
        arguments.iter().map(|(name, value)| format!(" {name}={}", masked(value, &request.secrets))).collect();
    let process = std::process::id();
    let mut line = format!("<{priority}>ansible-{}[{process}]: {prefix}Invoked with{arguments}", request.module);
    line.truncate(line.floor_char_boundary(LONGEST));
    line
}

/// Text is masked before a list or a mapping quotes it, which could change how a secret is spelt.
fn masked(value: &Value, secrets: &[String]) -> Value {
    match value {
        Value::List(items) | Value::Tuple(items) => items.iter().map(|item| masked(item, secrets)).collect(),
        Value::Map(entries) => {
            entries.iter().map(|(key, item)| (masked(key, secrets), masked(item, secrets))).collect::<Map>().into()
        }
        _ if secrets.iter().any(|secret| value.to_text().contains(secret)) => "$REDACTED$".into(),
        _ => value.clone(),
    }
}

#[cfg(test)]
mod tests {
    use churten_protocol::Request;
    use churten_value::map;

    #[test]
    fn names_the_facility_and_the_arguments() {
        let request = Request { module: "ping".into(), ..Request::default() };
        let line = super::line("LOG_LOCAL1", &request, &map! { "data" => "pong" });
        assert_eq!(line, format!("<142>ansible-ping[{}]: Invoked with data=pong", std::process::id()));
    }

    #[test]
    fn has_the_prefix_and_no_secret() {
        let secrets = vec!["it's\nhidden".into()];
        let request =
            Request { module: "command".into(), log_prefix: Some("job 7".into()), secrets, ..Request::default() };
        let line = super::line("LOG_USER", &request, &map! { "argv" => vec!["login", "-pit's\nhidden"] });
        assert!(line.ends_with("]: job 7 Invoked with argv=['login', '$REDACTED$']"), "{line}");
    }
}
