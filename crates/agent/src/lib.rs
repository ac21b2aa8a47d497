//! The program on the host. It takes requests on its input, runs native modules, and replies on its output.
//! It knows nothing of YAML, templates or variables.
//!
//! `link` serves the controller, `module_utils` is what every module is built from, `modules` has one file for each, and
//! `facts`, `files` and `host` are what they share. `python` runs the modules that are not native.

mod cache;
mod executable;
mod facts;
mod files;
mod host;
mod leftovers;
mod link;
mod module_utils;
mod modules;
mod mutex;
mod python;

use std::io::{self, Write};
use std::process::ExitCode;

use executable::own_executable;
use link::agent::Role;
use link::job_process;

/// Plays the role that the first argument names.
pub fn main() -> ExitCode {
    host::accounts::confine_name_service();
    files::mode::umask();
    let words: Vec<_> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let outcome = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["check", checksum] => check(checksum),
        ["serve", nonce, ref key @ ..] => link::serve(Role::Ssh, nonce, key.first().copied()),
        ["local", nonce, key] => link::serve(Role::Local, nonce, Some(key)),
        ["become", nonce, ..] => link::serve(Role::Become { through_shell: false }, nonce, None),
        ["become-through-shell", nonce, ..] => link::serve(Role::Become { through_shell: true }, nonce, None),
        ["job"] => job_process::run(),
        _ => Err(io::Error::other("this program is started by churten")),
    };
    python::remove_copies_of_modules();
    files::temporary::remove_record();
    outcome.map_or_else(
        |error| {
            writeln!(io::stderr(), "churten-agent: {error}").ok();
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn check(checksum: &str) -> io::Result<()> {
    let is_whole = files::checksum::of_file::<sha1::Sha1>(&own_executable()?)? == checksum;
    if is_whole { Ok(()) } else { Err(io::Error::other("the upload is damaged")) }
}
