//! A working copy, and the git commands that look at it and move it.

use std::path::PathBuf;

use super::Args;
use crate::files::lookup;
use crate::host::program::{Program, ProgramOutput};
use crate::host::words::CommandWords;
use crate::module_utils::{ModuleCall, ModuleResult, fail, text};

pub(super) struct Copy<'a> {
    pub(super) call: &'a ModuleCall<'a>,
    pub(super) args: &'a Args,
    pub(super) git: PathBuf,
    pub(super) url: String,
    pub(super) folder: PathBuf,
    pub(super) ssh: String,
    pub(super) umask: Option<u32>,
}

/// What a version is on the server, with its commit.
enum RemoteVersion {
    Branch(String),
    Tag(String),
    Other,
}

impl Copy<'_> {
    fn program(&self, words: CommandWords) -> ModuleResult<Program<'_>> {
        let program =
            self.call.tool(&self.git).args(words).untranslated().env("GIT_SSH_COMMAND", &self.ssh).umask(self.umask);
        let is_cloned = self.args.dest.is_some() && lookup::exists(&self.folder.join(".git"))?;
        Ok(if is_cloned { program.folder(Some(&self.folder)) } else { program })
    }

    fn attempt(&self, words: &[&str]) -> ModuleResult<ProgramOutput> {
        self.program(CommandWords::new().words(words))?.run()
    }

    /// For a command whose status is 1 for "no", and higher for a failure.
    fn ask(&self, words: &[&str]) -> ModuleResult<ProgramOutput> {
        let ran = self.attempt(words)?;
        if matches!(ran.rc, 0 | 1) { Ok(ran) } else { Err(ran.failure(ran.stderr.trim_end())) }
    }

    pub(super) fn git(&self, words: &[&str]) -> ModuleResult<String> {
        Ok(self.program(CommandWords::new().words(words))?.succeed()?.stdout)
    }

    fn or_fail(&self, words: &[&str], doing: &str) -> ModuleResult<String> {
        let ran = self.attempt(words)?;
        if ran.succeeded() {
            Ok(ran.stdout)
        } else {
            Err(ran.failure(format!("Failed to {doing}: {}", ran.stderr.trim_end())))
        }
    }

    pub(super) fn head(&self) -> ModuleResult<String> {
        Ok(self.attempt(&["rev-parse", "HEAD"])?.stdout.trim_end().into())
    }

    fn depth(&self) -> Option<i64> {
        if self.args.depth == 0 { None } else { Some(self.args.depth) }
    }

    fn look_up(&self, version: &str) -> ModuleResult<RemoteVersion> {
        let names =
            [format!("refs/heads/{version}"), format!("refs/tags/{version}^{{}}"), format!("refs/tags/{version}")];
        let listed = self.git(&["ls-remote", &self.url, &names[0], &names[1], &names[2]])?;
        let [branch, peeled, tag] = names
            .map(|name| listed.lines().find_map(|line| line.strip_suffix(&name)?.strip_suffix('\t').map(String::from)));
        Ok(branch.map(RemoteVersion::Branch).or(peeled.or(tag).map(RemoteVersion::Tag)).unwrap_or(RemoteVersion::Other))
    }

    /// The branch that is checked out or, when none is, the one that the server began with.
    fn branch(&self) -> ModuleResult<String> {
        let remotes = format!("refs/remotes/{}/", self.args.remote);
        let own = self.ask(&["symbolic-ref", "-q", "HEAD"])?.stdout;
        let name = if own.is_empty() {
            self.or_fail(&["symbolic-ref", &format!("{remotes}HEAD")], "find the default branch")?
        } else {
            own
        };
        let name = name
            .strip_prefix("refs/heads/")
            .or(name.strip_prefix(&remotes))
            .map(str::trim_end)
            .filter(|name| !name.starts_with('-'));
        name.map(String::from).ok_or_else(|| fail("The working copy's HEAD does not name a branch."))
    }

    pub(super) fn remote_head(&self, is_cloned: bool) -> ModuleResult<String> {
        let version = if self.args.version == "HEAD" && is_cloned { self.branch()? } else { self.args.version.clone() };
        let unknown = || fail(format!("Could not determine remote revision for {version}"));
        if version == "HEAD" {
            return self
                .git(&["ls-remote", &self.url, "HEAD"])?
                .split_whitespace()
                .next()
                .map(String::from)
                .ok_or_else(unknown);
        }
        match self.look_up(&version)? {
            RemoteVersion::Branch(commit) | RemoteVersion::Tag(commit) => Ok(commit),
            RemoteVersion::Other
                if version.chars().all(|digit| digit.is_ascii_hexdigit()) || version.starts_with("refs/") =>
            {
                Ok(version)
            }
            RemoteVersion::Other if self.call.rules().git_trusts_versions_in_check_mode => Ok(version),
            RemoteVersion::Other => Err(unknown()),
        }
    }

    pub(super) fn clone_it(&self) -> ModuleResult<()> {
        let args = self.args;
        let is_narrow = self.depth().is_some() && args.refspec.is_none() || args.single_branch;
        let is_named =
            is_narrow && args.version != "HEAD" && !matches!(self.look_up(&args.version)?, RemoteVersion::Other);
        let depth = self.depth().filter(|_| args.version == "HEAD" || args.refspec.is_some() || is_named);
        if depth != self.depth() {
            self.call.warn("Ignoring depth argument. Shallow clones are only available for HEAD, branches, tags or in combination with refspec.");
        }
        let words = CommandWords::new()
            .words(["clone", "--origin", &args.remote])
            .option("--depth", depth)
            .option("--reference", args.reference.as_ref());
        let words =
            words.flag("--single-branch", args.single_branch).option("--branch", is_named.then_some(&args.version));
        // A relative `repo` is taken from the folder above the destination.
        let parent = self.folder.parent().filter(|parent| parent.is_dir());
        self.program(words.words([&self.url, &text(&self.folder)]))?.folder(parent).succeed()?;
        let fetch = |refspec| {
            self.program(
                CommandWords::new().word("fetch").option("--depth", self.depth()).words([&args.remote, refspec]),
            )?
            .succeed()
        };
        args.refspec.as_ref().map(fetch).transpose().map(drop)
    }

    pub(super) fn fetch(&self, version: &str) -> ModuleResult<()> {
        let Args { remote, refspec, force, .. } = self.args;
        let shallow = match (self.depth(), refspec) {
            (None, _) => Vec::new(),
            (_, Some(refspec)) => vec![refspec.clone()],
            _ if version == "HEAD" => vec![self.branch()?],
            _ => match self.look_up(version)? {
                RemoteVersion::Branch(_) => {
                    let is_out =
                        self.ask(&["symbolic-ref", "-q", "HEAD"])?.stdout.trim_end() == format!("refs/heads/{version}");
                    let places = (!is_out).then(|| "heads".into()).into_iter().chain([format!("remotes/{remote}")]);
                    places.map(|place: String| format!("+refs/heads/{version}:refs/{place}/{version}")).collect()
                }
                RemoteVersion::Tag(_) => vec![format!("+refs/tags/{version}:refs/tags/{version}")],
                RemoteVersion::Other => Vec::new(),
            },
        };
        let words = CommandWords::new().word("fetch").flag("--force", *force);
        let words = if shallow.is_empty() {
            words.word("--tags").word(remote).words(refspec)
        } else {
            words.option("--depth", self.depth()).word(remote).words(shallow)
        };
        self.or_fail(&words.0.iter().map(String::as_str).collect::<Vec<_>>(), "download remote objects and refs")
            .map(drop)
    }

    pub(super) fn switch(&self) -> ModuleResult<()> {
        let Args { remote, version, force, .. } = self.args;
        let doing = format!("checkout {version}");
        let step = |words: &[&str]| self.or_fail(words, &doing);
        if version == "HEAD" {
            let branch = self.branch()?;
            return step(&["checkout", "--force", &branch, "--"])
                .and_then(|_| step(&["reset", "--hard", &format!("{remote}/{branch}"), "--"]))
                .map(drop);
        }
        let RemoteVersion::Branch(_) = self.look_up(version)? else {
            return step(&["checkout", "--force", version, "--"]).map(drop);
        };
        let local = format!("refs/heads/{version}");
        let upstream = format!("{remote}/{version}");
        if !self.ask(&["show-ref", "-q", "--verify", &local])?.succeeded() {
            let Some(depth) = self.depth() else {
                return step(&["checkout", "--track", "-b", version, &upstream]).map(drop);
            };
            step(&[
                "fetch",
                &format!("--depth={depth}"),
                remote,
                &format!("+{local}:{local}"),
                &format!("+{local}:refs/remotes/{upstream}"),
            ])?;
        }
        let said = step(&["checkout", "--force", version, "--"])?;
        let resets = *force || self.call.rules().git_discards_local_commits;
        if !resets && (said.contains("is ahead of") || said.contains("have diverged")) {
            return Err(fail(format!(
                "Unable to advance to {upstream} because local commits will be lost. Use `force: yes` to overwrite local commits."
            )));
        }
        if resets { step(&["reset", "--hard", &upstream, "--"]) } else { step(&["merge", "--ff-only", &upstream]) }
            .map(drop)
    }

    /// Tells whether any was missing or at another commit.
    pub(super) fn update_submodules(&self) -> ModuleResult<bool> {
        if !lookup::exists(&self.folder.join(".gitmodules"))?
            || self.git(&["submodule", "status"])?.lines().all(|line| line.starts_with(' '))
        {
            return Ok(false);
        }
        self.git(&["submodule", "sync"])?;
        let words = ["submodule", "update", "--init", "--recursive", "--force"];
        self.or_fail(&words[..if self.args.force { 5 } else { 4 }], "init/update submodules").map(|_| true)
    }

    pub(super) fn difference(&self, before: &str, after: &str) -> ModuleResult<String> {
        if self.call.check_mode {
            // The objects alone: no branch or tag moves.
            self.attempt(&["fetch", "--no-tags", &self.url, after])?;
        }
        Ok(match self.attempt(&["diff", before, after, "--"])? {
            ran if !ran.succeeded() => {
                format!(">> Failed to get proper diff between {before} and {after}:\n>> {}", ran.stderr)
            }
            ran if ran.stdout.is_empty() => format!(">> No visual differences between {before} and {after}"),
            ran => ran.stdout,
        })
    }
}
