//! Zip archives, whose listing is compared with the disk here.

use std::collections::HashMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use churten_value::{glob, map};
use rustix::process::{getgid, getuid};

use super::{Archive, Survey};
use crate::files::mode;
use crate::host::accounts::{self, Key};
use crate::host::words::Words;
use crate::module_utils::{Outcome, text};

fn unzip(archive: &Archive<'_>) -> Outcome<Words> {
    archive
        .call
        .which("unzip")
        .map(|path| Words::new().word(text(path)))
        .ok_or_else(|| archive.unreadable("Unable to find required 'unzip' binary in the path."))
}

/// A tar archive starts with the same letters if its first file's name does.
pub(super) fn is_one(archive: &Archive<'_>) -> Outcome<bool> {
    Ok(archive.run(&unzip(archive)?.words(["-l", &text(archive.path)]))?.succeeded())
}

/// Some fields, then the rest of the line, which is a name.
fn row<const COUNT: usize>(line: &str) -> Option<([&str; COUNT], &str)> {
    let (mut fields, mut rest) = ([""; COUNT], line);
    for field in &mut fields {
        (*field, rest) = rest.trim_start().split_once(' ')?;
    }
    Some((fields, rest.trim_start()))
}

struct Member<'a> {
    name: &'a str,
    rights: &'a str,
    size: u64,
    time: i64,
    crc: Option<u32>,
}

impl Member<'_> {
    fn kind(&self) -> char {
        if self.name.ends_with('/') {
            'd'
        } else if self.rights.starts_with('l') {
            'L'
        } else {
            'f'
        }
    }

    /// An archive from Windows says only whether a file is a program.
    fn mode(&self) -> u32 {
        match self.rights.get(1..).unwrap_or_default() {
            rights if rights.len() == 9 => {
                rights.chars().fold(0, |mode, right| mode << 1 | u32::from(right.is_ascii_lowercase()))
            }
            rights => (if self.kind() == 'd' || rights.starts_with("rwx") { 0o777 } else { 0o666 }) & !mode::umask(),
        }
    }
}

fn crc(path: &Path) -> Option<u32> {
    let mut reader = flate2::CrcReader::new(std::fs::File::open(path).ok()?);
    std::io::copy(&mut reader, &mut std::io::sink()).ok().map(|_| reader.crc().sum())
}

pub(super) fn survey(archive: &Archive<'_>) -> Outcome<Survey> {
    let (args, path) = (archive.args, text(archive.path));
    let (sums, listed) = (
        archive.run(&unzip(archive)?.words(["-v", &path]))?,
        archive.run(&unzip(archive)?.words(["-Z", "-T", "-s", &path]))?,
    );
    if !listed.succeeded() {
        return Err(archive.unreadable(&listed.stderr));
    }
    let sums: HashMap<_, _> = sums
        .stdout
        .lines()
        .filter_map(row::<7>)
        .map(|(fields, name)| (name, u32::from_str_radix(fields[6], 16).ok()))
        .collect();
    let member = |line| {
        let ([rights, _, _, size, _, _, time], name) = row(line)?;
        let time = jiff::civil::DateTime::strptime("%Y%m%d.%H%M%S", time)
            .ok()
            .and_then(|time| jiff::tz::TimeZone::system().to_timestamp(time).ok());
        let member = |size| Member {
            name,
            rights,
            size,
            time: time.map_or(0, jiff::Timestamp::as_second),
            crc: sums.get(name).copied().flatten(),
        };
        size.parse().ok().filter(|_| sums.contains_key(name)).map(member)
    };
    let any = |patterns: &[String], name: &str| patterns.iter().any(|pattern| glob::matches(pattern, name));
    let is_wanted = |member: &Member<'_>| {
        !any(&args.exclude, member.name) && (args.include.is_empty() || any(&args.include, member.name))
    };
    let (mut files, mut excluded, mut diff) = (Vec::new(), args.exclude.clone(), String::new());
    for member in listed.stdout.lines().filter_map(member).filter(is_wanted) {
        let (file, kind) = (archive.dest.join(member.name), member.kind());
        let marks = match file.symlink_metadata() {
            Err(_) => format!(">{kind}++++++.??"),
            Ok(about)
                if [about.is_dir(), about.is_symlink(), about.is_file()] != ['d', 'L', 'f'].map(|one| one == kind) =>
            {
                format!("c{kind}++++++.??")
            }
            Ok(about) if args.keep_newer && about.is_file() && about.mtime() > member.time => {
                excluded.push(member.name.into());
                continue;
            }
            Ok(about) => format!(".{kind}{}..??", differences(archive, &member, &file, &about)),
        };
        if marks.contains('+') || marks[2..].contains(char::is_alphabetic) {
            diff += &format!("{marks} {}\n", member.name);
        }
        files.push(member.name.to_owned());
    }
    let command = unzip(archive)?
        .word("-o")
        .words(&args.extra_opts)
        .word(path)
        .words(&args.include)
        .flag("-x", !excluded.is_empty())
        .words(excluded);
    let mut details = map! { "handler" => "ZipArchive" };
    (!diff.is_empty()).then(|| details.insert("diff", map! { "prepared" => &diff }));
    Ok(Survey { files, command: (!diff.is_empty()).then(|| command.words(["-d", &text(archive.dest)])), details })
}

/// Letters as `rsync` uses them: content, size, time, permissions, and owner or group.
fn differences(archive: &Archive<'_>, member: &Member<'_>, file: &Path, about: &Metadata) -> String {
    let (attributes, bits) = (&archive.args.attributes, about.mode() & mode::PERMISSIONS);
    let mode = attributes
        .mode
        .as_ref()
        .map_or(Ok(member.mode()), |wanted| mode::resolve(wanted, bits, about.is_dir(), mode::umask()));
    let uid = attributes
        .owner
        .as_ref()
        .and_then(|name| accounts::user(Key::Name(name)).map(|user| user.uid).or(name.parse().ok()));
    let gid = attributes
        .group
        .as_ref()
        .and_then(|name| accounts::group(Key::Name(name)).map(|group| group.gid).or(name.parse().ok()));
    let is_other_group = about.gid() != gid.unwrap_or(getgid().as_raw());
    let marks = [
        ('c', about.is_file() && crc(file) != member.crc),
        ('s', about.is_file() && about.len() != member.size),
        ('t', about.is_file() && (about.mtime(), about.mtime_nsec()) != (member.time, 0)),
        ('p', !about.is_symlink() && mode != Ok(bits)),
        (if is_other_group { 'g' } else { 'o' }, is_other_group || about.uid() != uid.unwrap_or(getuid().as_raw())),
    ];
    marks.into_iter().map(|(letter, applies)| if applies { letter } else { '.' }).collect()
}
