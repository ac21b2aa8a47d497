//! Zip archives, whose listing is compared with the disk here.

use std::collections::HashMap;
use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use churten_value::{glob, map};
use rustix::process::{getgid, getuid};

use super::archive::{Archive, ArchiveComparison, GZIP_MAGIC};
use crate::files::{lookup, mode};
use crate::host::words::CommandWords;
use crate::module_utils::{Context, ModuleResult, text};

fn unzip(archive: &Archive<'_>) -> ModuleResult<CommandWords> {
    archive
        .call
        .which("unzip")
        .map(|path| CommandWords::new().word(text(path)))
        .ok_or_else(|| archive.unreadable("Unable to find required 'unzip' binary in the path."))
}

/// Only `unzip` can tell, and it is asked only about a file that may be one. A zip archive is known by its end, since
/// it may follow something else, as in an executable jar.
pub(super) fn is_one(archive: &Archive<'_>, magic: [u8; 2]) -> ModuleResult<bool> {
    if magic == GZIP_MAGIC || !ends_like_one(archive.path).cannot("read", archive.path)? {
        return Ok(false);
    }
    if magic != *b"PK" && archive.call.which("unzip").is_none() {
        return Ok(false);
    }
    Ok(archive.run(&unzip(archive)?.words(["-l", &text(archive.path)]))?.succeeded())
}

/// Whether it has a zip's closing record, and is no tar archive whose last file is a zip.
fn ends_like_one(path: &Path) -> io::Result<bool> {
    /// The record with the longest comment, as far as `unzip` searches.
    const LONGEST_ENDING: u64 = 66_000;
    let mut file = File::open(path)?;
    let mut header = Vec::new();
    (&file).take(262).read_to_end(&mut header)?;
    if header.get(257..) == Some(b"ustar") && !header.starts_with(b"PK\x03\x04") {
        return Ok(false);
    }
    let mut ending = Vec::new();
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LONGEST_ENDING)))?;
    file.take(LONGEST_ENDING).read_to_end(&mut ending)?;
    Ok(ending.windows(4).any(|bytes| bytes == b"PK\x05\x06"))
}

/// Some fields, then the rest of the line, which is a name.
fn row<const COUNT: usize>(line: &str) -> Option<([&str; COUNT], &str)> {
    let mut fields = [""; COUNT];
    let mut rest = line;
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

fn crc(path: &Path) -> io::Result<u32> {
    let mut reader = flate2::CrcReader::new(File::open(path)?);
    io::copy(&mut reader, &mut io::sink())?;
    Ok(reader.crc().sum())
}

pub(super) fn compare_with_destination(archive: &Archive<'_>) -> ModuleResult<ArchiveComparison> {
    let args = archive.args;
    let path = text(archive.path);
    let sums = archive.run(&unzip(archive)?.words(["-v", &path]))?;
    let listed = archive.run(&unzip(archive)?.words(["-Z", "-T", "-s", &path]))?;
    if let Some(failed) = [&sums, &listed].into_iter().find(|ran| !ran.succeeded()) {
        return Err(archive.unreadable(&failed.stderr));
    }
    let sums: HashMap<_, _> = sums
        .stdout
        .lines()
        .filter_map(row::<7>)
        .map(|(fields, name)| (name, u32::from_str_radix(fields[6], 16).ok()))
        .collect();
    let zone = archive.call.time_zone();
    let member = |line| {
        let ([rights, _, _, size, _, _, time], name) = row(line)?;
        let time =
            jiff::civil::DateTime::strptime("%Y%m%d.%H%M%S", time).ok().and_then(|time| zone.to_timestamp(time).ok());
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
    let mut files = Vec::new();
    let mut excluded = args.exclude.clone();
    let mut diff = String::new();
    let members: Vec<_> = listed.stdout.lines().filter_map(member).filter(is_wanted).collect();
    for member in &members {
        let file = archive.dest.join(member.name);
        let kind = member.kind();
        let marks = match lookup::entry(&file)? {
            None => format!(">{kind}++++++.??"),
            Some(about)
                if [about.is_dir(), about.is_symlink(), about.is_file()] != ['d', 'L', 'f'].map(|one| one == kind) =>
            {
                format!("c{kind}++++++.??")
            }
            Some(about) if args.keep_newer && about.is_file() && about.mtime() > member.time => {
                excluded.push(member.name.into());
                continue;
            }
            Some(about) => format!(".{kind}{}..??", differences(archive, member, &file, &about)?),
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
    // When the task's patterns leave nothing, `unzip` is run to fail with its own complaint.
    let is_needed = !diff.is_empty() || members.is_empty();
    Ok(ArchiveComparison { files, command: is_needed.then(|| command.words(["-d", &text(archive.dest)])), details })
}

/// Letters as `rsync` uses them: content, size, time, permissions, and owner or group.
fn differences(archive: &Archive<'_>, member: &Member<'_>, file: &Path, about: &Metadata) -> ModuleResult<String> {
    let attributes = &archive.args.attributes;
    let bits = about.mode() & mode::PERMISSIONS;
    let mode = attributes
        .mode
        .as_ref()
        .map_or(Ok(member.mode()), |wanted| mode::resolve(wanted, bits, about.is_dir(), mode::umask()));
    let uid = attributes.uid()?;
    let gid = attributes.gid()?;
    let is_other_group = about.gid() != gid.unwrap_or(getgid().as_raw());
    let marks = [
        ('c', about.is_file() && Some(crc(file).cannot("read", file)?) != member.crc),
        ('s', about.is_file() && about.len() != member.size),
        ('t', about.is_file() && (about.mtime(), about.mtime_nsec()) != (member.time, 0)),
        ('p', !about.is_symlink() && mode != Ok(bits)),
        (if is_other_group { 'g' } else { 'o' }, is_other_group || about.uid() != uid.unwrap_or(getuid().as_raw())),
    ];
    Ok(marks.into_iter().map(|(letter, applies)| if applies { letter } else { '.' }).collect())
}
