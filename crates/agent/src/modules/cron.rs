//! `cron`: keeps a job or a variable in a user's crontab or in a file of `/etc/cron.d`. A job is known by the comment
//! above it.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use churten_value::{Map, Value, map};

use crate::files::attributes::Attributes;
use crate::files::replace::Writing;
use crate::files::{label, lookup, settings};
use crate::host::accounts::{self, Key};
use crate::host::program::{Program, ProgramOutput};
use crate::module_utils::convert::Choice;
use crate::module_utils::{
    Context, ModuleCall, ModuleResult, arguments, choices, default, fail, optional, required, text,
};

const MARK: &str = "#Ansible: ";

choices!(
    enum State {
        Present = "present",
        Absent = "absent",
    }
);

choices!(
    enum Special {
        Reboot = "reboot",
        Yearly = "yearly",
        Annually = "annually",
        Monthly = "monthly",
        Weekly = "weekly",
        Daily = "daily",
        Hourly = "hourly",
    }
);

arguments! {
    struct Args {
        name: String = required(),
        state: State = default("present"),
        job: Option<String> = optional().aliases(&["value"]),
        user: String = optional(),
        cron_file: PathBuf = optional(),
        minute: String = default("*"),
        hour: String = default("*"),
        day: String = default("*").aliases(&["dom"]),
        month: String = default("*"),
        weekday: String = default("*").aliases(&["dow"]),
        special_time: Option<Special> = optional(),
        disabled: bool = default(false),
        env: bool = default(false),
        insertafter: String = optional(),
        insertbefore: String = optional(),
        backup: bool = default(false),
    }
    exclusive(&["insertafter", "insertbefore"]);
}

impl Args {
    fn file(&self) -> Option<PathBuf> {
        (!self.cron_file.as_os_str().is_empty()).then(|| Path::new("/etc/cron.d").join(&self.cron_file))
    }

    fn schedule(&self) -> String {
        [&self.minute, &self.hour, &self.day, &self.month, &self.weekday].map(String::as_str).join(" ")
    }

    fn objection(&self) -> Option<&'static str> {
        let is_present = self.state == State::Present;
        let objections = [
            (
                self.cron_file == Path::new("/etc/crontab"),
                "Will not manage /etc/crontab via cron_file, see documentation.",
            ),
            (
                self.special_time.is_some() && self.schedule() != "* * * * *",
                "You cannot combine special_time with any of the time or day/date parameters.",
            ),
            (
                is_present && self.file().is_some() && self.user.is_empty(),
                "To use cron_file=... parameter you must specify user=... as well",
            ),
            (is_present && self.job.is_none(), "You must specify 'job' to install a new cron job or variable"),
            (
                is_present && !self.env && !(self.insertafter.is_empty() && self.insertbefore.is_empty()),
                "Insertafter and insertbefore parameters are valid only with env=yes",
            ),
            (self.env && self.name.contains(' '), "Invalid name for environment variable"),
            (self.name.contains('\n'), "'name' must be one line: cron would take the next for a job."),
        ];
        objections.into_iter().find(|(applies, _)| *applies).map(|(_, message)| message)
    }
}

fn crontab<'a>(call: &'a ModuleCall<'_>, args: &Args) -> ModuleResult<Program<'a>> {
    let program = call.program(call.require("crontab")?);
    if args.user.is_empty() {
        return Ok(program);
    }
    let own = accounts::user(Key::Id(rustix::process::getuid().as_raw()))?;
    if own.is_some_and(|own| own.name == args.user) { Ok(program) } else { Ok(program.args(["-u", &args.user])) }
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    call.require("crontab")?;
    args.objection().map_or(Ok(()), |message| Err(fail(message)))?;
    let file = args.file();
    let base_name = args.cron_file.file_name().map(text).unwrap_or_default();
    if !base_name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter)) {
        call.warn(format!(
            "cron ignores a file named \"{base_name}\": use only letters, digits, underscores and hyphens."
        ));
    }
    let before =
        file.as_ref().map_or_else(|| users_table(call, &args), |file| Ok(settings::read(file)?.unwrap_or_default()))?;
    let mut lines: Vec<_> = before.lines().map(String::from).collect();
    let is_edited = if args.env { keep_variable(&args, &mut lines)? } else { keep_job(call, &args, &mut lines) };
    // cron ignores a last line that has no newline.
    let is_changed = is_edited || !before.is_empty() && !before.ends_with('\n');
    let after = if lines.is_empty() { String::new() } else { format!("{}\n", lines.join("\n").trim_end_matches('\n')) };
    let header = file.as_ref().map_or_else(
        || if args.user.is_empty() { "crontab".into() } else { format!("crontab for user \"{}\"", args.user) },
        text,
    );
    let diff = |after: &str, after_header: &str| map! { "before" => &before, "before_header" => &header, "after" => after, "after_header" => after_header };
    let backup = (args.backup && is_changed && !call.check_mode)
        .then(|| temporary(&before)?.keep().context(|| "Could not keep the backup".into()))
        .transpose()?;

    if let Some(file) = file.as_ref().filter(|_| is_edited && !args.env && after.trim().is_empty()) {
        if !call.check_mode {
            std::fs::remove_file(file).cannot("remove", file)?;
        }
        let diff = if call.diff { diff("", "/dev/null") } else { Map::new() };
        return Ok(
            map! { "changed" => true, "cron_file" => text(&args.cron_file), "state" => "absent", "diff" => diff },
        );
    }
    match &file {
        _ if !is_changed || call.check_mode => {}
        Some(file) => {
            let mode = if lookup::exists(file)? { None } else { Some("0644".into()) };
            settings::rewrite_with(call, &Writing::plain(Attributes::default().with_mode(mode)), file, &after)?;
            label::restore(call, file)?;
        }
        None => {
            let table = temporary(&after)?;
            // BusyBox would open a named file as the table's user, who may not read it.
            let input = File::open(&table).cannot("read", &table)?;
            let ran = crontab(call, &args)?.arg("-").input_file(input).run()?;
            if !ran.succeeded() && call.rules().cron_message_is_the_programs {
                return Err(fail(ran.stderr));
            }
            if !ran.succeeded() {
                return Err(ran.failure(format!("Failed to install new cronfile: {}", ran.stderr.trim_end())));
            }
        }
    }
    let variables = lines
        .iter()
        .filter_map(|line| line.split_once('='))
        .map(|(name, _)| name)
        .filter(|name| !name.is_empty() && !name.contains(char::is_whitespace));
    let mut result = map! {
        "changed" => is_changed,
        "jobs" => lines.iter().filter_map(|line| line.strip_prefix(MARK)).collect::<Value>(),
        "envs" => variables.collect::<Value>(),
    };
    (is_changed && call.diff).then(|| result.insert("diff", diff(&after, &header)));
    backup.map(|backup| result.insert("backup_file", text(backup)));
    file.map(|_| result.insert("cron_file", text(&args.cron_file)));
    Ok(result)
}

fn temporary(content: &str) -> ModuleResult<tempfile::TempPath> {
    let written = crate::files::temporary::names()
        .tempfile()
        .and_then(|mut file| file.write_all(content.as_bytes()).map(|()| file));
    Ok(written.context(|| "Could not write a copy of the crontab".into())?.into_temp_path())
}

/// `crontab -l` has one status for "there is none" and for any failure. A table that was taken for empty would be lost.
fn is_without_table(args: &Args, ran: &ProgramOutput) -> ModuleResult<bool> {
    if ran.rc != 1 {
        return Ok(false);
    }
    let complaint = ran.stderr.to_lowercase();
    if complaint.is_empty() || complaint.contains("no crontab") || complaint.contains("no such file or directory") {
        return Ok(true);
    }
    Ok(!args.user.is_empty() && accounts::user(Key::Name(&args.user))?.is_none())
}

/// Without the heading that some versions of `crontab` add.
fn users_table(call: &ModuleCall<'_>, args: &Args) -> ModuleResult<String> {
    let ran = crontab(call, args)?.arg("-l").untranslated().run()?;
    if !ran.succeeded() && !is_without_table(args, &ran)? {
        return Err(ran.failure(format!("Unable to read crontab: {}", ran.stderr.trim_end())));
    }
    if ran.stdout.contains(char::REPLACEMENT_CHARACTER) {
        return Err(fail("The crontab is not UTF-8, so it cannot be rewritten without damage."));
    }
    let is_heading = |line: &str| {
        line.starts_with("# DO NOT EDIT THIS FILE")
            || line.starts_with("# (") && (line.contains("installed on") || line.contains("version"))
    };
    Ok(ran
        .stdout
        .split_inclusive('\n')
        .enumerate()
        .filter(|(place, line)| *place > 2 || !is_heading(line))
        .map(|(_, line)| line)
        .collect())
}

fn keep_variable(args: &Args, lines: &mut Vec<String>) -> ModuleResult<bool> {
    let sets = |name: &str, line: &str| line.strip_prefix(name).is_some_and(|rest| rest.starts_with('='));
    let find = |name: &str| lines.iter().position(|line| sets(name, line));
    let wanted = format!("{}=\"{}\"", args.name, args.job.as_deref().unwrap_or_default());
    match (find(&args.name), args.state) {
        (None, State::Absent) => return Ok(false),
        (Some(place), State::Present) if lines[place] == wanted => return Ok(false),
        (Some(_), State::Absent) => lines.retain(|line| !sets(&args.name, line)),
        (Some(_), State::Present) => {
            lines.iter_mut().filter(|line| sets(&args.name, line)).for_each(|line| line.clone_from(&wanted))
        }
        (None, State::Present) => {
            let anchor =
                [(&args.insertafter, 1), (&args.insertbefore, 0)].into_iter().find(|(name, _)| !name.is_empty());
            let place = anchor.map(|(name, offset)| {
                find(name)
                    .map(|place| place + offset)
                    .ok_or_else(|| fail(format!("Variable named '{name}' not found.")))
            });
            lines.insert(place.transpose()?.unwrap_or(0), wanted);
        }
    }
    Ok(true)
}

fn keep_job(call: &ModuleCall<'_>, args: &Args, lines: &mut Vec<String>) -> bool {
    let mark = format!("{MARK}{}", args.name);
    let marked: Vec<_> = lines
        .windows(2)
        .enumerate()
        .filter(|(_, pair)| pair[0] == mark && pair[1] != mark)
        .map(|(place, _)| place)
        .collect();
    if args.state == State::Absent {
        for place in marked.iter().rev() {
            lines.drain(*place..place + 2);
        }
        return !marked.is_empty();
    }
    let command = args.job.as_deref().unwrap_or_default().trim_matches(['\r', '\n']);
    if command.contains(['\r', '\n']) {
        call.warn("Job should not contain line breaks");
    }
    let time = args.special_time.map_or_else(|| args.schedule(), |special| format!("@{}", special.name()));
    let user = args.file().map(|_| format!(" {}", args.user)).unwrap_or_default();
    let job = format!("{}{time}{user} {command}", if args.disabled { "#" } else { "" });
    if let Some(first) = marked.first() {
        let is_changed = lines[first + 1] != job;
        marked.iter().filter(|_| is_changed).for_each(|place| lines[place + 1].clone_from(&job));
        return is_changed;
    }
    // The same job, written by hand or by a task that had no name, is taken over.
    let above = |place: usize| place.checked_sub(1).and_then(|above| lines[above].strip_prefix(MARK));
    match (0..lines.len()).find(|place| lines[*place] == job && above(*place).is_none_or(|name| name == "None")) {
        Some(place) if above(place).is_some() => lines[place - 1] = mark,
        Some(place) => lines.insert(place, mark),
        None => lines.extend([mark, job]),
    }
    true
}
