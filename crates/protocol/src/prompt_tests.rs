//! Tests how a watched process answers the password prompts of a become method.

use std::process::Command;
use std::time::Duration;

use crate::{Become, Failure, WatchedProcess};

fn marker_of(script: &str, password: Option<&str>) -> Result<String, Failure> {
    let become_ = Become { method: "su".into(), password: password.map(Into::into), ..Become::default() };
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script]);
    let mut process = WatchedProcess::start(command, true, vec![become_.password_prompt("N")]).unwrap();
    let words = process.marker("N", Duration::from_secs(2), &|| false);
    process.finish(Duration::ZERO);
    words
}

#[test]
fn answers_only_what_is_asked() {
    let ask = "printf 'Mot de passe : ' >&2; read p; ";
    for (script, password, expected) in [
        ("echo Last login:; printf noise; echo N here".into(), Some("pw"), Ok("here".into())),
        (format!("{ask}echo N $p"), Some("pw"), Ok("pw".into())),
        ("printf 密码： >/dev/tty; read p </dev/tty; echo N $p".into(), Some("pw"), Ok("pw".into())),
        (format!("{ask}{ask}"), Some("pw"), Err(Failure::WrongPassword("su".into()))),
        (ask.into(), None, Err(Failure::MissingPassword("su".into()))),
        ("read p; echo N $p".into(), Some("pw"), Err(Failure::Silent)),
        ("exit 1".into(), None, Err(Failure::Ended)),
    ] {
        assert_eq!(marker_of(&script, password), expected, "{script}");
    }
}
