//! `stat`: everything about one file.

use std::fs::Metadata;
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use churten_value::{Map, Value, map, path};
use rustix::fs::Access;

use crate::files::flags::Flags;
use crate::files::times::seconds;
use crate::files::{checksum, label, mode};
use crate::host::accounts::{self, Key};
use crate::module_utils::{Context, ModuleCall, ModuleResult, arguments, choices, default, fail, required, text};

choices!(
    pub(super) enum Algorithm {
        Md5 = "md5",
        Sha1 = "sha1",
        Sha224 = "sha224",
        Sha256 = "sha256",
        Sha384 = "sha384",
        Sha512 = "sha512",
    }
);

arguments! {
    struct Args {
        path: PathBuf = required().aliases(&["dest", "name"]),
        follow: bool = default(false),
        get_checksum: bool = default(true),
        get_md5: bool = default(false).only_under(|rules| rules.stat_has_get_md5),
        get_mime: bool = default(true).aliases(&["mime", "mime_type", "mime-type"]),
        get_attributes: bool = default(true).aliases(&["attr", "attributes"]),
        get_selinux_context: bool = default(false),
        checksum_algorithm: Algorithm = default("sha1").aliases(&["checksum", "checksum_algo"]),
    }
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    let path = &args.path;
    let about = match if args.follow { path.metadata() } else { path.symlink_metadata() } {
        Ok(about) => about,
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Ok(map! { "changed" => false, "stat" => map! { "exists" => false } });
        }
        Err(error) => {
            return Err(fail(error.to_string().split(" (os error").next().unwrap_or_default()).because(path.display()));
        }
    };
    let mut stat = basic_file_facts(path, &about);
    for (name, access) in
        [("readable", Access::READ_OK), ("writeable", Access::WRITE_OK), ("executable", Access::EXEC_OK)]
    {
        stat.insert(name, rustix::fs::access(path, access).is_ok());
    }
    if about.is_symlink() {
        stat.update(&map! { "lnk_source" => text(path::real(path)), "lnk_target" => text(path.read_link().cannot("read", path)?) });
    }
    accounts::user(Key::Id(about.uid()))?.map(|user| stat.insert("pw_name", user.name));
    accounts::group(Key::Id(about.gid()))?.map(|group| stat.insert("gr_name", group.name));
    if call.rules().stat_lacks_disk_usage {
        stat.remove("disk_usage_bytes");
    }
    let has_content = about.is_file() && stat.is_set("readable");
    if has_content && (args.get_md5 || args.get_checksum || args.get_mime) && reading_moves_access_time(&about) {
        crate::host::probing::stop_if_probing()?;
    }
    if args.get_md5 && has_content {
        stat.insert("md5", digest(path, Algorithm::Md5).cannot("read", path)?);
    }
    if args.get_checksum && has_content {
        stat.insert("checksum", digest(path, args.checksum_algorithm).cannot("read", path)?);
    }
    if args.get_mime {
        let (mimetype, charset) = mime(call, path)?.unwrap_or_else(|| ("unknown".into(), "unknown".into()));
        stat.update(&map! { "mimetype" => mimetype, "charset" => charset });
    }
    if args.get_attributes {
        let (flags, version) = Flags::with_version(path).unzip();
        let flags = flags.unwrap_or_default();
        stat.update(&map! { "version" => version.map(|version| version.to_string()), "attributes" => flags.names(), "attr_flags" => flags.letters() });
    }
    if args.get_selinux_context {
        stat.insert("selinux_context", label::of(path)?.map_or_else(|| vec![Value::None; 3].into(), Value::from));
    }
    Ok(map! { "changed" => false, "stat" => stat })
}

pub(super) fn basic_file_facts(path: &Path, about: &Metadata) -> Map {
    let kind = about.file_type();
    let mut stat = map! {
        "exists" => true, "path" => text(path), "mode" => format!("{:04o}", about.mode() & mode::PERMISSIONS),
        "isdir" => kind.is_dir(), "ischr" => kind.is_char_device(), "isblk" => kind.is_block_device(), "isreg" => kind.is_file(),
        "isfifo" => kind.is_fifo(), "islnk" => kind.is_symlink(), "issock" => kind.is_socket(),
        "uid" => about.uid(), "gid" => about.gid(), "size" => about.len(),
        "inode" => about.ino(), "dev" => about.dev(), "nlink" => about.nlink(),
        "atime" => seconds(about.atime(), about.atime_nsec()),
        "mtime" => seconds(about.mtime(), about.mtime_nsec()),
        "ctime" => seconds(about.ctime(), about.ctime_nsec()),
    };
    for (class, shift) in [("usr", 6), ("grp", 3), ("oth", 0)] {
        for (right, bit) in [('w', 2), ('r', 4), ('x', 1)] {
            stat.insert(format!("{right}{class}"), about.mode() & bit << shift != 0);
        }
    }
    stat.update(&map! {
        "isuid" => about.mode() & 0o4000 != 0, "isgid" => about.mode() & 0o2000 != 0,
        "blocks" => about.blocks(), "disk_usage_bytes" => about.blocks().saturating_mul(512),
        "block_size" => about.blksize(), "device_type" => about.rdev(),
    });
    stat
}

pub(super) fn digest(path: &Path, algorithm: Algorithm) -> io::Result<String> {
    match algorithm {
        Algorithm::Md5 => checksum::of_file::<md5::Md5>(path),
        Algorithm::Sha1 => checksum::of_file::<sha1::Sha1>(path),
        Algorithm::Sha224 => checksum::of_file::<sha2::Sha224>(path),
        Algorithm::Sha256 => checksum::of_file::<sha2::Sha256>(path),
        Algorithm::Sha384 => checksum::of_file::<sha2::Sha384>(path),
        Algorithm::Sha512 => checksum::of_file::<sha2::Sha512>(path),
    }
}

/// The answer is whatever the host's `file` says, and that needs asking only about content.
fn mime(call: &ModuleCall<'_>, path: &Path) -> ModuleResult<Option<(String, String)>> {
    let Some(program) = call.which("file") else { return Ok(None) };
    let answer = match path.symlink_metadata() {
        Ok(about) if about.is_dir() => "inode/directory; charset=binary".into(),
        _ => {
            call.program(program)
                .args(["--brief", "--mime-type", "--mime-encoding", "--"])
                .arg(path)
                .only_reading()
                .run()?
                .stdout
        }
    };
    Ok(answer.trim().split_once("; charset=").map(|(mimetype, charset)| (mimetype.into(), charset.into())))
}

/// Under Linux's usual mount option, `relatime`.
fn reading_moves_access_time(about: &std::fs::Metadata) -> bool {
    let is_old = about.accessed().is_ok_and(|time| time.elapsed().is_ok_and(|age| age.as_secs() >= 24 * 60 * 60));
    is_old
        || (about.atime(), about.atime_nsec())
            <= (about.mtime(), about.mtime_nsec()).max((about.ctime(), about.ctime_nsec()))
}
