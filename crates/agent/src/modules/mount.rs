//! `mount`: keeps a file system in `fstab`, mounted, or both.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use churten_value::map;

use crate::files::attributes::Attributes;
use crate::files::paths::folder_of;
use crate::files::replace::Writing;
use crate::files::{lookup, settings, tree};
use crate::host::mounts::{escape, unescape};
use crate::host::words::CommandWords;
use crate::module_utils::{
    Context, ModuleCall, ModuleResult, arguments, choices, default, fail, optional, required, text,
};

choices!(
    enum State {
        Absent = "absent",
        Unlisted = "absent_from_fstab",
        Mounted = "mounted",
        Present = "present",
        Unmounted = "unmounted",
        Remounted = "remounted",
        Ephemeral = "ephemeral",
    }
);

arguments! {
    struct Args {
        path: PathBuf = required().aliases(&["name"]),
        state: State = required(),
        src: Option<PathBuf> = optional(),
        fstype: Option<String> = optional(),
        opts: Option<String> = optional(),
        opts_no_log: bool = default(false),
        dump: String = default("0"),
        passno: String = default("0"),
        boot: bool = default(true),
        fstab: Option<String> = optional(),
        backup: bool = default(false),
    }
    required_if("state", "mounted", &["src", "fstype"]);
    required_if("state", "present", &["src", "fstype"]);
    required_if("state", "ephemeral", &["src", "fstype"]);
}

struct Mount<'a> {
    call: &'a ModuleCall<'a>,
    args: &'a Args,
    options: String,
    fstab: &'a str,
    backup: Option<PathBuf>,
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let are_options_secret = call.args.get("opts_no_log").and_then(|flag| flag.to_flag()) == Some(true);
    let args: Args = if are_options_secret { call.arguments_unlogged()? } else { call.arguments()? };
    call.secrets.borrow_mut().extend(args.opts.clone().filter(|_| args.opts_no_log));
    let mut options = args.opts.clone().unwrap_or_else(|| "defaults".into());
    let has_defaults = options.split(',').any(|option| option == "defaults");
    if !args.boot && has_defaults && call.rules().mount_keeps_defaults_at_boot {
        call.warn("'boot' has no effect, since 'opts' contains 'defaults'.");
    } else if !args.boot {
        options += ",noauto";
    } else if options.split(',').any(|option| option == "noauto") {
        call.warn("'boot' has no effect, since 'opts' contains 'noauto'.");
    }
    let mut mount =
        Mount { call, args: &args, options, fstab: args.fstab.as_deref().unwrap_or("/etc/fstab"), backup: None };
    let mut result = map! { "changed" => mount.apply()? };
    result.update(&map! {
        "name" => text(&args.path),
        "opts" => mount.options,
        "dump" => &args.dump,
        "passno" => &args.passno,
        "fstab" => mount.fstab,
        "boot" => if args.boot { "yes" } else { "no" },
        "backup_file" => mount.backup.map(text).unwrap_or_default(),
    });
    args.src.as_deref().map(|source| result.insert("src", source));
    args.fstype.as_ref().map(|kind| result.insert("fstype", kind));
    Ok(result)
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|about| (about.dev(), about.ino()))
}

/// The source of what is mounted on top at this point.
fn mounted_at(point: &Path) -> ModuleResult<Option<String>> {
    let table = lookup::content(Path::new("/proc/self/mounts"))?.unwrap_or_default();
    let source = |line: &str| {
        let mut fields = line.split(' ').map(unescape);
        fields.next().filter(|_| fields.next().is_some_and(|at| Path::new(&at) == point))
    };
    Ok(String::from_utf8_lossy(&table).lines().rev().find_map(source))
}

/// It is on another device than its parent, which a bind mount need not be.
fn is_boundary(point: &Path) -> bool {
    let sides = identity(point).zip(identity(&point.join("..")));
    !point.is_symlink() && sides.is_some_and(|(own, parent)| own.0 != parent.0 || own == parent)
}

impl Mount<'_> {
    fn apply(&mut self) -> ModuleResult<bool> {
        let point = &self.args.path;
        let acts = !self.call.check_mode;
        let is_mounted = || ModuleResult::Ok(mounted_at(point)?.is_some() || is_boundary(point));
        let failed =
            |doing: &'static str| move |complaint| fail(format!("Error {doing} {}: {complaint}", point.display()));
        match self.args.state {
            State::Present | State::Unlisted => Ok(self.edit_table()?.is_some()),
            State::Absent => {
                let is_changed = self.edit_table()?.is_some();
                if is_changed && acts && is_mounted()? {
                    self.unmount()?.map_err(failed("unmounting"))?;
                }
                if is_changed && acts && lookup::exists(point)? {
                    std::fs::remove_dir(point).context(|| format!("Error rmdir {}", point.display()))?;
                }
                Ok(is_changed)
            }
            State::Unmounted if !is_mounted()? => Ok(false),
            State::Unmounted => self.unmount()?.map_err(failed("unmounting")).map(|()| true),
            State::Remounted => self.remount()?.map_err(failed("remounting")).map(|()| true),
            State::Mounted | State::Ephemeral => self.mount(),
        }
    }

    /// A mount that fails leaves `fstab` and the folders as they were, so that the host still boots.
    fn mount(&mut self) -> ModuleResult<bool> {
        let point = &self.args.path;
        let source = self.args.src.as_deref().unwrap_or(Path::new(""));
        let is_ephemeral = self.args.state == State::Ephemeral;
        let mounted = mounted_at(point)?;
        let is_bound = mounted.is_some()
            && source.is_absolute()
            && identity(point).is_some()
            && identity(source) == identity(point);
        let is_mounted = is_boundary(point) || is_bound;
        if is_ephemeral && is_mounted && !is_bound && mounted != Some(text(source)) {
            return Err(fail(
                "Ephemeral mount point is already mounted with a different source than the specified one. Unmount it first.",
            ));
        }
        let made = if self.call.check_mode { Vec::new() } else { tree::missing_folders(point) };
        made.iter().try_for_each(|folder| {
            tree::make_folder(folder).map(drop).context(|| format!("Error making dir {}", point.display()))
        })?;
        let old_table = if is_ephemeral { None } else { self.edit_table()? };
        if is_mounted && old_table.is_none() && !is_ephemeral {
            return Ok(false);
        }
        let outcome = if is_mounted { self.remount() } else { self.run_mount(None) };
        let outcome = outcome
            .and_then(|ran| ran.map_err(|complaint| fail(format!("Error mounting {}: {complaint}", point.display()))));
        if outcome.is_err() {
            if let Some(table) = old_table {
                settings::restore(self.call, Path::new(self.fstab), &table)?;
            }
            for folder in made.iter().rev() {
                let _ = std::fs::remove_dir(folder);
            }
        }
        outcome.map(|()| true)
    }

    fn run_mount(&self, first_options: Option<&str>) -> ModuleResult<Result<(), String>> {
        let mut words = CommandWords::new().option("-o", first_options);
        let mut operands = Vec::new();
        if self.args.state == State::Ephemeral {
            words = words.option("-t", self.args.fstype.as_ref());
            if self.options != "defaults" {
                words = words.word("-o").word(&self.options);
            }
            operands.extend(self.args.src.as_ref().map(text));
        } else if self.fstab != "/etc/fstab" {
            words = words.word("-T").word(self.fstab);
        }
        operands.push(text(&self.args.path));
        self.run("mount", words.operands(&operands))
    }

    fn unmount(&self) -> ModuleResult<Result<(), String>> {
        self.run("umount", CommandWords::new().operands(&[text(&self.args.path)]))
    }

    /// The inner error is the program's complaint.
    fn run(&self, program: &str, words: CommandWords) -> ModuleResult<Result<(), String>> {
        if self.call.check_mode {
            return Ok(Ok(()));
        }
        let ran = self.call.tool(self.call.require(program)?).args(words).run()?;
        Ok(if ran.succeeded() { Ok(()) } else { Err(ran.stdout + &ran.stderr) })
    }

    /// What cannot be remounted is unmounted and mounted again, unless that would lose the task's options.
    fn remount(&self) -> ModuleResult<Result<(), String>> {
        let has_own_options = self.args.state == State::Remounted && self.options != "defaults";
        let how = if has_own_options { format!("remount,{}", self.options) } else { "remount".into() };
        match self.run_mount(Some(&how))? {
            Err(complaint) if has_own_options => {
                Err(fail(format!("Options were specified with remounted, but the remount command failed: {complaint}")))
            }
            Err(_) => self.unmount()?.map_or_else(|complaint| Ok(Err(complaint)), |()| self.run_mount(None)),
            Ok(()) => Ok(Ok(())),
        }
    }

    /// Gives the table as it was, if it has to change.
    fn edit_table(&mut self) -> ModuleResult<Option<String>> {
        let args = self.args;
        let fstab = Path::new(self.fstab);
        let before = settings::read(fstab)?.unwrap_or_default();
        let source = args.src.as_ref().map(|source| escape(&text(source)));
        let rest =
            [&text(&args.path), &args.fstype.clone().unwrap_or_default(), &self.options, &args.dump, &args.passno]
                .map(|field| escape(field));
        let wanted: Vec<_> = source.iter().chain(&rest).map(String::as_str).collect();
        // Swap has no mount point, so its source tells its lines apart.
        let is_own = |fields: &[&str]| {
            let is_other_swap =
                fields[1..3] == ["none", "swap"] && source.as_ref().is_some_and(|source| source != fields[0]);
            fields[1] == rest[0] && !is_other_swap && !fields[0].starts_with('#')
        };
        let is_listed = matches!(args.state, State::Present | State::Mounted);
        let mut lines = Vec::new();
        let mut is_found = false;
        for line in before.lines() {
            let fields: Vec<_> =
                if is_listed { line.split('#').next().unwrap_or_default() } else { line }.split_whitespace().collect();
            let is_match = if is_listed { 4..=6 } else { 6..=6 }.contains(&fields.len()) && is_own(&fields);
            is_found |= is_match;
            lines.extend(if !is_match || is_listed && fields == wanted {
                Some(line.to_owned())
            } else {
                is_listed.then(|| wanted.join(" "))
            });
        }
        if is_listed && !is_found {
            lines.push(wanted.join(" "));
        }
        if before.lines().eq(&lines) {
            return Ok(None);
        }
        if is_listed && wanted.contains(&"") {
            return Err(fail(
                "src, path, fstype, opts, dump and passno cannot be empty: the line in fstab would be misread.",
            ));
        }
        if !self.call.check_mode {
            std::fs::create_dir_all(folder_of(fstab)).cannot("create", folder_of(fstab))?;
            let writing = Writing::plain(Attributes::default()).with_backup(args.backup);
            self.backup = settings::rewrite_with(self.call, &writing, fstab, settings::join(lines))?;
        }
        Ok(Some(before))
    }
}
