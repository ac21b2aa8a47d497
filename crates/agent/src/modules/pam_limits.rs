//! `pam_limits`: keeps one limit in a file of PAM's.

use std::path::Path;

use churten_value::map;
use rustix::fs::Access;

use crate::files::attributes::Attributes;
use crate::files::paths::folder_of;
use crate::files::replace::Writing;
use crate::files::{backup, lookup, settings};
use crate::module_utils::convert::Choice;
use crate::module_utils::{ModuleCall, ModuleResult, arguments, choices, default, fail, required, text};

choices!(
    enum Kind {
        Soft = "soft",
        Hard = "hard",
        Both = "-",
    }
);

choices!(
    enum Item {
        Core = "core",
        Data = "data",
        Fsize = "fsize",
        Memlock = "memlock",
        Nofile = "nofile",
        Rss = "rss",
        Stack = "stack",
        Cpu = "cpu",
        Nproc = "nproc",
        As = "as",
        Maxlogins = "maxlogins",
        Maxsyslogins = "maxsyslogins",
        Priority = "priority",
        Locks = "locks",
        Sigpending = "sigpending",
        Msgqueue = "msgqueue",
        Nice = "nice",
        Rtprio = "rtprio",
        Chroot = "chroot",
    }
);

arguments! {
    struct Args {
        domain: String = required(),
        limit_type: Kind = required(),
        limit_item: Item = required(),
        value: String = required(),
        use_max: bool = default(false),
        use_min: bool = default(false),
        comment: String = default(""),
        dest: String = default("/etc/security/limits.conf"),
        backup: bool = default(false),
    }
}

/// How large a value is, with no limit as the largest.
fn size(item: &str, value: &str) -> Result<i128, String> {
    let invalid =
        |rule| format!("Value of '{value}' for item '{item}' is invalid. Value must {rule}. See limits.conf(5).");
    match (item, value) {
        ("nice" | "priority", _) => value
            .parse()
            .ok()
            .filter(|level| (-20..20).contains(level))
            .ok_or_else(|| invalid("be a number in the range -20 to 19 inclusive")),
        (_, "unlimited" | "infinity" | "-1") => Ok(i128::MAX),
        _ => value
            .parse::<u64>()
            .map(Into::into)
            .map_err(|_| invalid("either be 'unlimited', 'infinity' or -1, or a limit of 0 or larger")),
    }
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    let path = Path::new(&args.dest);
    let place = if path.is_file() { path } else { folder_of(path) };
    if rustix::fs::access(place, Access::WRITE_OK).is_err() {
        return Err(fail(format!("{} is not writable. Check that it exists, or use become.", place.display())));
    }
    if args.use_max && args.use_min {
        return Err(fail("Cannot use use_min and use_max at the same time."));
    }
    if args.domain.contains('\n') || args.comment.trim_end().contains('\n') {
        return Err(fail("'domain' and 'comment' must each be one line."));
    }
    let before = settings::read(path)?.unwrap_or_default();
    let (after, line) = plan(&args, &before).map_err(fail)?;
    let mut result =
        map! { "changed" => after != before, "msg" => line, "diff" => map! { "before" => &before, "after" => &after } };
    if after != before && !call.check_mode {
        let writing = Writing::plain(Attributes::default()).with_backup(args.backup);
        // Ansible creates a new file in place, which decides its SELinux label.
        let write = if lookup::entry(path)?.is_some() { settings::replace } else { settings::rewrite_with };
        let backup = write(call, &writing, path, after)?;
        backup.map(|backup| result.insert("backup_file", text(backup)));
    } else if args.backup && !call.check_mode && call.rules().pam_limits_always_backs_up {
        backup::make(call, path)?.map(|backup| result.insert("backup_file", text(backup)));
    }
    Ok(result)
}

/// The file's new content, and the limit's line in it.
fn plan(args: &Args, before: &str) -> Result<(String, String), String> {
    let key = [args.domain.as_str(), args.limit_type.name(), args.limit_item.name()];
    let wanted = size(key[2], &args.value)?;
    let line_with = |comment: &str| {
        format!("{}\t{}{}{comment}\n", key.join("\t"), args.value, if comment.is_empty() { "" } else { "\t#" })
    };
    let mut after = String::new();
    let mut own = None;
    let mut comment = args.comment.as_str();
    for (line, number) in before.split_inclusive('\n').zip(1..) {
        let (setting, remark) = line.split_once('#').unwrap_or((line, ""));
        // Without a comment of its own, the line takes the first that ends any line above it, as under Ansible.
        if comment.is_empty() && !line.starts_with('#') {
            comment = remark;
        }
        let mut line = line.to_owned();
        if let [domain, kind, item, value] = setting.split_whitespace().collect::<Vec<_>>()[..] {
            let current = size(item, value)
                .map_err(|fault| format!("Invalid configuration found in '{}', line {number}. {fault}", args.dest))?;
            if [domain, kind, item] == key {
                let stays =
                    value == args.value || args.use_max && current >= wanted || args.use_min && current <= wanted;
                line = if stays { line } else { line_with(comment) };
                own = Some(line.clone());
            }
        }
        after += &line;
    }
    if let Some(own) = own {
        return Ok((after, own));
    }
    let separator = if after.is_empty() || after.ends_with('\n') { "" } else { "\n" };
    Ok((after + separator + &line_with(comment), line_with(comment)))
}
