//! Starts an agent through a shell, uploading it first if the user's cache lacks it. Nothing is sent until a marker
//! asks for it: login scripts print, `head` may read ahead, and unasked bytes would land on a password prompt.

use std::borrow::Cow;
use std::time::Duration;

use churten_value::shell;

use crate::{Failure, WatchedProcess};

/// Where to look for a cache first. Every place is tried, since any may be full, missing or mounted `noexec`.
#[derive(Clone, Copy)]
pub enum Cache {
    Home,
    /// For a service's account, whose home may be its data folder.
    Temporary,
}

/// An agent for one kind of machine.
pub struct Upload<'a> {
    pub bytes: Cow<'a, [u8]>,
    pub gzipped: bool,
    /// The SHA-1 of the executable, which it checks before it is cached.
    pub checksum: Cow<'a, str>,
}

/// Gives the agent for a system such as `Linux x86_64`. The flag tells whether the host has `gzip`.
pub type UploadSource<'a> = dyn Fn(&str, bool) -> Result<Upload<'a>, Failure> + 'a;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const PROTOCOL: &str = env!("PROTOCOL_HASH");

const SCRIPT: &str = r#"
    _u=$(umask); umask 077; _m=$(uname -m);
    _c() { rm -f "$_t"; };
    for _b in PLACES; do
        if [ "$_b" = "$HOME" ] && [ -O "$_b" ]; then _d=$_b/.churten; else _d=$_b/.churten-$(id -u); fi;
        [ -n "$_b" ] || continue;
        [ -d "$_d" ] || mkdir "$_d" 2>/dev/null;
        [ -O "$_d" ] || continue;
        case $(ls -ld "$_d") in drwx--[-S]---*) ;; *) continue;; esac;
        _f=$_d/agent-KEY-$_m;
        [ -x "$_f" ] || {
            _t=$_f.$$; trap _c EXIT; trap exit HUP PIPE TERM;
            true 2>/dev/null >"$_t" && chmod 700 "$_t" && [ -x "$_t" ] && {
                echo NONCE send $(uname -s) $_m $(command -v gzip);
                read -r _s _h _z || exit;
                head -c "$_s" | { $_z >"$_t"; cat >/dev/null; };
                [ -s "$_t" ] && "$_t" check "$_h" && mv -f "$_t" "$_f";
            } || { _c; continue; };
        };
        umask "$_u"; exec "$_f" ROLE NONCE KEY;
    done;
    echo NONCE nowhere"#;

/// One line for `sh -c`. It has no `'`, `!` or `\`, so that any login shell passes it on in single quotes.
/// `role` is the agent's first argument, and `key` names this build in the cache.
pub fn script(role: &str, nonce: &str, key: &str, cache: Cache) -> String {
    let places = match cache {
        Cache::Home => r#""$HOME" /var/tmp /tmp /dev/shm"#,
        Cache::Temporary => r#"/var/tmp /tmp /dev/shm "$HOME""#,
    };
    let line = SCRIPT.split_whitespace().collect::<Vec<_>>().join(" ");
    line.replace("PLACES", places).replace("ROLE", role).replace("NONCE", nonce).replace("KEY", key)
}

/// The script in a form that survives `sudo -i` and `sudo -s`, which let a shell expand every `$` in the command.
pub fn without_dollar_signs(script: &str) -> String {
    let spelled = script.replace('%', "%%").replace('\\', "\\134").replace('$', "\\044").replace('\'', "\\047");
    format!("eval \"`printf '{spelled}'`\"")
}

/// The line that starts an agent which is already installed.
pub fn installed(role: &str, nonce: &str, path: &str) -> String {
    format!("exec {} {role} {nonce}", shell::quote(path))
}

/// Serves the script until the agent says that it is ready. Frames follow.
pub fn complete(
    process: &mut WatchedProcess,
    nonce: &str,
    upload_source: &UploadSource<'_>,
    time_limit: Duration,
    cancelled: &dyn Fn() -> bool,
) -> Result<(), Failure> {
    // One upload for each place, and the last word.
    for _ in 0..5 {
        let marker = process.marker(nonce, time_limit, cancelled)?;
        process.password_prompts.clear();
        match marker.split(' ').collect::<Vec<_>>()[..] {
            ["ready", VERSION, PROTOCOL] => return Ok(()),
            ["ready", version, ref protocol @ ..]
                if is_version(version) && protocol.iter().all(|word| is_hash(word)) =>
            {
                return Err(Failure::NoAgent(format!(
                    "The installed agent (version {version}) has another protocol than this build of {VERSION}."
                )));
            }
            ["send", system, machine, ref gzip @ ..] => {
                let upload = upload_source(&format!("{system} {machine}"), !gzip.is_empty())?;
                let filter = if upload.gzipped { "gzip -dc" } else { "cat" };
                let header = format!("{} {} {filter}\n", upload.bytes.len(), upload.checksum);
                process.say(header.as_bytes(), time_limit, cancelled)?;
                process.say(&upload.bytes, time_limit, cancelled)?;
            }
            ["nowhere"] => break,
            _ => return Err(Failure::Ended),
        }
    }
    let error_output = process.error_output(&[crate::Stream::Errors]);
    let reason = "The agent could not be stored and run in the home folder, /var/tmp, /tmp or /dev/shm. \
        Install it on the host and set churten_agent_path.";
    Err(Failure::NoAgent(format!("{reason} {error_output}").trim_end().into()))
}

fn is_version(word: &str) -> bool {
    word.split('.').map(|part| part.parse::<u32>().is_ok()).eq([true; 3])
}

fn is_hash(word: &str) -> bool {
    word.len() == PROTOCOL.len() && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// What an agent prints before its first frame.
pub fn greeting(nonce: &str) -> String {
    format!("{nonce} ready {VERSION} {PROTOCOL}\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_of_our_version_must_have_our_protocol_too() {
        for (words, is_accepted) in [
            (format!("{VERSION} {PROTOCOL}"), true),
            (VERSION.into(), false),
            (format!("{VERSION} 0123456789abcdef"), false),
        ] {
            let mut command = std::process::Command::new("echo");
            command.arg(format!("N ready {words}"));
            let mut process = WatchedProcess::start(command, false, Vec::new()).unwrap();
            let outcome = complete(&mut process, "N", &|_, _| Err(Failure::Ended), Duration::from_secs(60), &|| false);
            assert_eq!(outcome.is_ok(), is_accepted, "{words}");
            assert_eq!(matches!(outcome, Err(Failure::NoAgent(_))), !is_accepted, "{words}");
        }
    }

    #[test]
    fn any_login_shell_passes_the_script_on() {
        let script = super::script("serve", "n", "k", super::Cache::Home);
        assert!(!script.contains(['\'', '!', '\\', '\n']), "{script}");
    }
}
