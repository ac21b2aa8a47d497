//! Tells whether a fresh login or change of user could turn out differently from the one that started this agent.
//! Ansible starts each task through a new shell, so the next task sees what the last one added to `~/.bashrc`.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use churten_value::{glob, path};

/// What PAM reads for any session. Editors and modules replace a file, which changes a folder such as `pam.d`.
const SESSION_FILES: &[&str] = &[
    "/etc/default/locale",
    "/etc/environment",
    "/etc/login.defs",
    "/etc/pam.d",
    "/etc/security/limits.conf",
    "/etc/security/limits.d/*",
    "/etc/security/pam_env.conf",
    "~/.pam_environment",
];
const SSH_FILES: &[&str] = &["~/.ssh/environment"];
const ACCOUNT_FILES: [&str; 2] = ["/etc/passwd", "/etc/group"];
const BECOME_FILES: &[&str] = &["/etc/doas.conf", "/etc/shadow", "/etc/sudoers", "/etc/sudoers.d/*"];
/// Larger scripts are libraries, such as bash's completions, and are not searched for what they read.
const LARGEST_SEARCHED: u64 = 32 << 10;
const MOST_WATCHED: usize = 512;

/// What a shell reads to run a command, and what it reads besides as a login shell.
fn shell_files(shell: &str) -> [&'static [&'static str]; 2] {
    match shell.rsplit('/').next().unwrap_or(shell) {
        "bash" => [
            &["/etc/bash.bashrc", "/etc/bash/bashrc", "~/.bashrc", "$BASH_ENV"],
            &["/etc/profile", "~/.bash_profile", "~/.bash_login", "~/.profile"],
        ],
        "zsh" => [
            &["/etc/zshenv", "/etc/zsh/zshenv", "~/.zshenv", "$ZDOTDIR/.zshenv"],
            &["/etc/zprofile", "/etc/zsh/zprofile", "~/.zprofile", "/etc/zlogin", "/etc/zsh/zlogin", "~/.zlogin"],
        ],
        "csh" | "tcsh" => [&["/etc/csh.cshrc", "~/.cshrc", "~/.tcshrc"], &["/etc/csh.login", "~/.login"]],
        "fish" => [&["/etc/fish/*", "/etc/fish/conf.d/*", "~/.config/fish/*", "~/.config/fish/conf.d/*"], &[]],
        _ => [&[], &["/etc/profile", "~/.profile"]],
    }
}

/// Inode, size and change time. A file that cannot be examined has none, and so differs from one that can.
type Version = Option<(u64, u64, i64, i64)>;

fn version(path: &Path) -> Version {
    path.metadata().ok().map(|about| (about.ino(), about.len(), about.ctime(), about.ctime_nsec()))
}

#[derive(Default)]
pub(super) struct LoginFiles {
    versions: BTreeMap<PathBuf, Version>,
    /// The paths that a script only tests for, and whether each exists.
    tested: BTreeMap<PathBuf, bool>,
    /// The versions of the account files, and what they say of the user. A play that adds other users needs no new login.
    account: Option<([Version; 2], Vec<String>)>,
}

impl LoginFiles {
    pub(super) fn of_ssh_session() -> Self {
        let mut files = Self::default();
        let [for_commands, _] = shell_files(&std::env::var("SHELL").unwrap_or_default());
        files.watch(&[SESSION_FILES, SSH_FILES].concat(), for_commands);
        files.account = Some((ACCOUNT_FILES.map(|file| version(file.as_ref())), own_account()));
        files
    }

    pub(super) fn of_become(through_shell: bool) -> Self {
        let mut files = Self::default();
        let shell = std::env::var("SHELL").unwrap_or_default();
        let scripts = if through_shell { shell_files(&shell).concat() } else { Vec::new() };
        files.watch(&[SESSION_FILES, BECOME_FILES, &ACCOUNT_FILES].concat(), &scripts);
        files
    }

    fn watch(&mut self, plain_files: &[&str], scripts: &[&str]) {
        for pattern in plain_files {
            self.add(pattern);
        }
        let mut unread: Vec<_> = scripts.iter().flat_map(|pattern| self.add(pattern)).collect();
        while let Some(script) = unread.pop() {
            let is_small = script.metadata().is_ok_and(|about| about.is_file() && about.len() <= LARGEST_SEARCHED);
            if !is_small {
                continue;
            }
            // A script that this user cannot read was not read by the shell either.
            let Ok(text) = std::fs::read(&script) else { continue };
            let mentioned = PathsInScript::in_script(&String::from_utf8_lossy(&text));
            unread.extend(mentioned.sourced.iter().flat_map(|pattern| self.add(pattern)));
            for path in mentioned.tested.iter().filter_map(|word| expand(word)).map(PathBuf::from) {
                if !self.versions.contains_key(&path) {
                    self.tested.insert(path.clone(), path.exists());
                }
            }
        }
    }

    /// Watches the files that a pattern matches, and the folder where more could appear. Gives those that are new.
    fn add(&mut self, pattern: &str) -> Vec<PathBuf> {
        let Some(pattern) = expand(pattern) else { return Vec::new() };
        let mut paths = vec![PathBuf::from(&pattern)];
        if glob::has_wildcards(&pattern) {
            paths = glob::paths(&pattern);
            paths.extend(Path::new(&pattern).parent().map(Into::into));
        }
        paths.retain(|path| !self.versions.contains_key(path));
        paths.truncate(MOST_WATCHED.saturating_sub(self.versions.len()));
        for path in &paths {
            self.tested.remove(path);
            self.versions.insert(path.clone(), version(path));
        }
        paths
    }

    pub(super) fn are_unchanged(&mut self) -> bool {
        if let Some((versions, known)) = &mut self.account {
            let present = ACCOUNT_FILES.map(|file| version(file.as_ref()));
            if present != *versions && own_account() != *known {
                return false;
            }
            *versions = present;
        }
        self.versions.iter().all(|(path, known)| version(path) == *known)
            && self.tested.iter().all(|(path, existed)| path.exists() == *existed)
    }
}

/// The user's line of the password file, and the numbers of the groups that list the user.
fn own_account() -> Vec<String> {
    let user = std::env::var("USER").unwrap_or_default();
    let [users, groups] = ACCOUNT_FILES.map(|file| match std::fs::read(file) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        Err(_) => String::new(),
    });
    let own_line = users.lines().filter(|line| line.split(':').next() == Some(&user));
    let group_numbers = groups.lines().filter_map(|line| match line.split(':').collect::<Vec<_>>()[..] {
        [_, _, number, members] if members.split(',').any(|member| member == user) => Some(number),
        _ => None,
    });
    own_line.chain(group_numbers).map(Into::into).collect()
}

/// `None` for a path that depends on a variable which the shell did not export, or that the kernel makes up.
fn expand(word: &str) -> Option<String> {
    let expanded = path::expand(word);
    let is_virtual = ["/dev/", "/proc/", "/sys/"].iter().any(|folder| expanded.starts_with(folder));
    if expanded.is_empty() || expanded.contains(['$', '`']) || is_virtual { None } else { Some(expanded) }
}

/// The paths that a shell script names, as far as its words show them.
#[derive(Debug, Default, PartialEq)]
struct PathsInScript {
    sourced: Vec<String>,
    tested: Vec<String>,
}

impl PathsInScript {
    fn in_script(text: &str) -> Self {
        let mut mentioned = Self::default();
        let mut looped_over = Vec::new();
        let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        for command in lines.flat_map(|line| line.split([';', '&', '|'])) {
            let command = command.replace(['"', '\'', '\\'], "");
            let words: Vec<_> = command.split_whitespace().collect();
            if let ["for", _, "in", patterns @ ..] = &words[..] {
                looped_over = patterns.iter().map(|pattern| pattern.to_string()).collect();
            }
            for pair in words.windows(2) {
                match *pair {
                    ["." | "source", word]
                        if word.starts_with('$') && !word.contains('/') && !looped_over.is_empty() =>
                    {
                        mentioned.sourced.append(&mut looped_over);
                    }
                    ["." | "source", word] => mentioned.sourced.push(word.into()),
                    ["-d" | "-e" | "-f" | "-r" | "-s" | "-x", word] if word.contains('/') => {
                        mentioned.tested.push(word.into())
                    }
                    _ => {}
                }
            }
        }
        mentioned
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_what_a_script_reads() {
        let script = r#"
            # . ~/.commented
            [ -s "$NVM_DIR/nvm.sh" ] && \. "$NVM_DIR/nvm.sh"
            for i in /etc/profile.d/*.sh ; do if [ -r $i ]; then . $i; fi; done
            for user in /home/*; do echo $user; done
            if [ -d "$HOME/bin" ]; then source ~/.cargo/env; fi
        "#;
        let mentioned = PathsInScript::in_script(script);
        assert_eq!(mentioned.sourced, ["$NVM_DIR/nvm.sh", "/etc/profile.d/*.sh", "~/.cargo/env"]);
        assert_eq!(mentioned.tested, ["$NVM_DIR/nvm.sh", "$HOME/bin"]);
    }
}
