//! The command lines of `sudo`, `su` and `doas`, and what their failures are called.

use std::time::Duration;

use churten_value::shell;

use crate::process::PromptText;
use crate::{Failure, PasswordPrompt, Stream};

#[derive(Clone, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Become {
    /// `sudo`, `su` or `doas`, by its short name.
    pub method: String,
    pub user: String,
    pub password: Option<String>,
    pub executable: Option<String>,
    /// In place of the method's usual flags.
    pub flags: Option<String>,
    /// The folder in which the command starts: `sudo_chdir`.
    pub directory: Option<String>,
    /// The words of a password prompt, in place of the usual ones: `prompt_l10n`.
    pub prompts: Vec<String>,
    /// How long the change of user may take.
    pub timeout: Duration,
}

impl std::fmt::Debug for Become {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} to {}", self.method, self.user)
    }
}

impl Become {
    fn secret(&self) -> Option<&String> {
        self.password.as_ref().filter(|password| !password.is_empty())
    }

    pub fn is_root(&self) -> bool {
        matches!(self.user.as_str(), "" | "root" | "#0")
    }

    /// Whether the user's own shell may run first, as it does with `su`, `sudo -i` or a `become_exe` of the user's making.
    pub fn may_start_shell(&self) -> bool {
        let is_plain_flag = |flag: &str| matches!(flag, "-E" | "-H" | "-S" | "-n");
        self.method == "su"
            || self.executable.as_ref().is_some_and(|executable| *executable != self.method)
            || self.flags.as_ref().is_some_and(|flags| !flags.split_whitespace().all(is_plain_flag))
    }

    /// The words of a command that runs `program` as the user.
    pub fn command(&self, nonce: &str, program: &[&str]) -> Result<Vec<String>, String> {
        let method = self.method.as_str();
        let split = |name: &str, text: &str| shell::split(text).map_err(|error| format!("Invalid {name}: {error}"));
        if self.user.starts_with('-') {
            return Err(format!("The become user '{}' starts with a dash.", self.user));
        }
        let mut words =
            split("become_exe", self.executable.as_deref().filter(|text| !text.trim().is_empty()).unwrap_or(method))?;
        let flags =
            split("become_flags", self.flags.as_deref().unwrap_or(if method == "sudo" { "-H -S -n" } else { "" }))?;
        let user = if self.user.is_empty() { None } else { Some(self.user.clone()) };
        match method {
            "sudo" | "doas" => {
                let own_prompt = method == "sudo" && self.secret().is_some();
                words.extend(
                    flags
                        .into_iter()
                        .filter_map(|flag| if self.secret().is_some() { interactive(flag) } else { Some(flag) }),
                );
                words.extend(own_prompt.then(|| ["-p".into(), prompt(nonce)]).into_iter().flatten());
                if method == "doas" && self.secret().is_none() {
                    words.push("-n".into());
                }
                words.extend(user.into_iter().flat_map(|user| ["-u".into(), user]));
                words.extend(program.iter().map(|word| word.to_string()));
            }
            "su" => {
                words.extend(flags.into_iter().chain(user));
                words
                    .extend(["-c".into(), program.iter().map(|word| shell::quote(word)).collect::<Vec<_>>().join(" ")]);
            }
            _ => return Err(format!("The become method '{}' is not supported. Use sudo, su or doas.", self.method)),
        }
        Ok(words)
    }

    pub fn password_prompt(&self, nonce: &str) -> PasswordPrompt {
        let prompt = if self.method == "sudo" && self.secret().is_some() {
            PromptText::Containing(prompt(nonce))
        } else if self.prompts.is_empty() {
            PromptText::Usual
        } else {
            PromptText::Words(self.prompts.clone())
        };
        PasswordPrompt {
            program: self.method.clone(),
            password: self.secret().cloned(),
            prompt,
            streams: &[Stream::Errors, Stream::Output, Stream::Terminal],
            answered: Vec::new(),
        }
    }

    /// Why the change of user failed, in the phrases that playbooks test for.
    pub fn explain(&self, failure: &Failure, error_output: &str) -> String {
        let program = self.method.as_str();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| error_output.contains(phrase));
        match failure {
            Failure::NoAgent(reason) => reason.clone(),
            Failure::WrongPassword(_) => format!("Incorrect {program} password"),
            Failure::MissingPassword(_) => format!("Missing {program} password"),
            _ if says(&["password is required", "authentication is required", "Authentication required"]) => {
                format!("Missing {program} password")
            }
            _ if says(&["Authentication fail", "incorrect password"]) => format!("Incorrect {program} password"),
            _ => format!("Could not become '{}' with {program}: {error_output}", self.user),
        }
    }
}

fn prompt(nonce: &str) -> String {
    format!("[sudo via churten, key={nonce}] password:")
}

/// The flag without its request never to prompt.
fn interactive(flag: String) -> Option<String> {
    let bundled =
        flag.strip_prefix('-').is_some_and(|letters| letters.chars().all(|letter| "AbEHiknPSs".contains(letter)));
    match flag.as_str() {
        "-n" | "--non-interactive" => None,
        _ if bundled => Some(flag.replace('n', "")),
        _ => Some(flag),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn builds_each_command() {
        for (method, password, flags, expected) in [
            ("sudo", None, None, "sudo|-H|-S|-n|-u|a b|sh|x y"),
            (
                "sudo",
                Some("pw"),
                Some("-Hn -n -gadmin"),
                "sudo|-H|-gadmin|-p|[sudo via churten, key=N] password:|-u|a b|sh|x y",
            ),
            ("su", Some("pw"), Some("-s /bin/sh"), "su|-s|/bin/sh|a b|-c|sh 'x y'"),
            ("doas", None, None, "doas|-n|-u|a b|sh|x y"),
        ] {
            let password = password.map(Into::into);
            let flags = flags.map(Into::into);
            let become_ = Become { method: method.into(), user: "a b".into(), password, flags, ..Become::default() };
            assert_eq!(become_.command("N", &["sh", "x y"]).unwrap().join("|"), expected);
        }
    }
}
