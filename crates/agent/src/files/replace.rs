//! Replaces a file so that it is always whole: old or new. The new content gets its owner, mode, ACL and label before
//! it gets its name, so it is never readable by more people than the task allows.

use std::fs::{File, FileTimes, Metadata, Permissions};
use std::io::{self, Seek};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use churten_value::shell;
use rustix::fs::{AtFlags, CWD, XattrFlags, fremovexattr, fsetxattr, getxattr, linkat, listxattr};
use tempfile::TempPath;

use super::attributes::Attributes;
use super::diff::Changes;
use super::{folder_of, label, mode};
use crate::host::program::Ran;
use crate::module_utils::{Call, Context, Outcome, Stop, arguments, default, fail, optional, shared, text};

/// The kernel's limit for one extended attribute, and for the list of their names.
const LARGEST_XATTR: usize = 64 << 10;
const ACL: &str = "system.posix_acl_access";

arguments! {
    /// The arguments of a module that writes a file.
    #[derive(Clone)]
    pub(crate) struct Writing {
        pub(crate) attributes: Attributes = shared(),
        backup: bool = default(false),
        validate: String = optional(),
    }
}

impl Writing {
    pub(crate) fn plain(attributes: Attributes) -> Self {
        Self { attributes, backup: false, validate: String::new() }
    }

    pub(crate) fn with_backup(self, backup: bool) -> Self {
        Self { backup, ..self }
    }

    pub(crate) fn with_attributes(&self, attributes: Attributes) -> Self {
        Self { attributes, ..self.clone() }
    }
}

/// New content on its way to a path. Dropping it leaves the old file as it was.
pub(crate) struct Replacement<'a> {
    call: &'a Call<'a>,
    writing: &'a Writing,
    path: &'a Path,
    pub(crate) file: File,
    /// While it has no name, not even a killed agent leaves it behind.
    name: Option<TempPath>,
    is_beside: bool,
}

fn names() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".churten-");
    builder
}

fn stage(folder: &Path) -> io::Result<(File, Option<TempPath>)> {
    let unnamed = || File::options().read(true).write(true).mode(0o600).custom_flags(libc::O_TMPFILE).open(folder).ok();
    match Path::new("/proc/self/fd").exists().then(unnamed).flatten() {
        Some(file) => Ok((file, None)),
        None => names().tempfile_in(folder).map(|named| named.into_parts()).map(|(file, name)| (file, Some(name))),
    }
}

impl<'a> Replacement<'a> {
    pub(crate) fn begin(call: &'a Call<'a>, writing: &'a Writing, path: &'a Path) -> Outcome<Self> {
        if !writing.validate.is_empty() && !writing.validate.contains("%s") {
            return Err(fail(format!("validate must contain %s: {}", writing.validate)));
        }
        let beside = stage(folder_of(path));
        let is_beside = beside.is_ok();
        let staged = beside.or_else(|error| {
            if writing.attributes.allows_unsafe_writes(call) { stage(&std::env::temp_dir()) } else { Err(error) }
        });
        let (file, name) = staged
            .map_err(|error| fail(format!("Destination {} not writable", folder_of(path).display())).because(error))?;
        Ok(Self { call, writing, path, file, name, is_beside })
    }

    /// Runs the task's `validate` on a private copy, which keeps the destination's extension.
    pub(crate) fn validate(&mut self, refusal: fn(&Ran) -> Stop) -> Outcome<()> {
        if self.writing.validate.is_empty() {
            return Ok(());
        }
        let folder = names()
            .permissions(Permissions::from_mode(0o700))
            .tempdir()
            .context(|| "Could not make a folder to validate in".into())?;
        let extension =
            self.path.extension().filter(|extension| extension.as_bytes().iter().all(u8::is_ascii_alphanumeric));
        let copy = folder.path().join(".source").with_extension(extension.unwrap_or_default());
        self.file.rewind().and_then(|()| io::copy(&mut self.file, &mut File::create(&copy)?)).cannot("write", &copy)?;
        self.writing.attributes.without_flags().apply_as(self.call, &copy, self.path, &mut Changes::default())?;
        let fill = |word: &String| {
            self.call
                .expand(word)
                .split("%%")
                .map(|part| part.replace("%s", &text(&copy)))
                .collect::<Vec<_>>()
                .join("%")
        };
        let words: Vec<_> = shell::split(&self.writing.validate)?.iter().map(fill).collect();
        let (program, arguments) = words.split_first().ok_or_else(|| fail("validate is not a command"))?;
        let ran = self.call.program(program).args(arguments).run()?;
        if ran.succeeded() { Ok(()) } else { Err(refusal(&ran)) }
    }

    /// Takes its owner, mode and extended attributes from the file that it replaces. Gives the backup's path.
    pub(crate) fn finish(self, changes: &mut Changes) -> Outcome<Option<PathBuf>> {
        match self.path.symlink_metadata() {
            Ok(old) if !old.is_symlink() => take_after(&self.file, self.path, &old),
            _ => self.start_afresh(),
        }
        .cannot("set the permissions of", self.path)?;
        self.put_in_place(changes)
    }

    /// Ansible moves a new file in from the home folder, so it gets its folder's default ACL only on another file system.
    fn start_afresh(&self) -> io::Result<()> {
        let home = self.call.variable("HOME").and_then(|home| std::fs::metadata(home).ok());
        if home.map(|home| home.dev()) == Some(folder_of(self.path).metadata()?.dev()) {
            fremovexattr(&self.file, ACL).ok();
        }
        self.file.set_permissions(Permissions::from_mode(0o666 & !mode::umask())).or_else(tolerate)
    }

    /// For a copy within the host, which takes its times from `source`, and its mode too unless it is a new file that
    /// is copied alone.
    pub(crate) fn finish_like(self, source: &Path, keeps_mode: bool) -> Outcome<Option<PathBuf>> {
        let about = source.metadata().cannot("read", source)?;
        take_permissions(&self.file, source, &about)
            .and_then(|()| {
                if keeps_mode {
                    Ok(())
                } else {
                    self.file.set_permissions(Permissions::from_mode(0o666 & !mode::umask())).or_else(tolerate)
                }
            })
            .and_then(|()| take_times(&self.file, &about))
            .cannot("set the permissions of", self.path)?;
        self.put_in_place(&mut Changes::default())
    }

    /// Sets the task's attributes too, and only once: a symbolic mode may come out otherwise a second time.
    fn put_in_place(mut self, changes: &mut Changes) -> Outcome<Option<PathBuf>> {
        self.call.check()?;
        let (call, path, attributes) = (self.call, self.path, &self.writing.attributes);
        let mut renamed = Err(io::ErrorKind::PermissionDenied.into());
        let mut backup = None;
        if self.is_beside {
            let name = self.name.take().map_or_else(|| self.link(), Ok).cannot("write", path)?;
            if label::is_settable(&name)
                && let Some(label) = label::of(path).map_or_else(|| label::usual(call, path), |old| Ok(Some(old)))?
            {
                label::set(&name, &label).cannot("label", path)?;
            }
            attributes.without_flags().apply_as(call, &name, path, changes)?;
            backup = self.back_up()?;
            self.file = crate::host::program::release(self.file, &name);
            renamed = name.persist(path).map_err(|failure| failure.error);
        }
        match renamed {
            Err(_) if attributes.allows_unsafe_writes(call) => {
                backup = if self.is_beside { backup } else { self.back_up()? };
                self.file
                    .rewind()
                    .and_then(|()| io::copy(&mut self.file, &mut File::create(path)?))
                    .cannot("write", path)?;
                attributes.apply(call, path, changes)?;
            }
            renamed => {
                renamed.cannot("replace", path)?;
                attributes.only_flags().apply(call, path, changes)?;
            }
        }
        Ok(backup)
    }

    fn link(&self) -> io::Result<TempPath> {
        let own = format!("/proc/self/fd/{}", self.file.as_raw_fd());
        let link = |name: &Path| Ok(linkat(CWD, &own, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
        Ok(names().make_in(folder_of(self.path), link)?.into_temp_path())
    }

    /// Ansible's name holds the module's process id. One agent makes many backups, so it counts on from its own.
    fn back_up(&self) -> Outcome<Option<PathBuf>> {
        let Some(about) = self.path.metadata().ok().filter(|_| self.writing.backup) else { return Ok(None) };
        let moment = jiff::ZonedDateTime::now().strftime("%Y-%m-%d@%H:%M:%S~").to_string();
        let name = |number: u32| self.path.with_added_extension(format!("{number}.{moment}"));
        let backup = (std::process::id()..).map(name).find(|name| name.symlink_metadata().is_err()).unwrap_or_default();
        let copy = || {
            let mut copy = names().tempfile_in(folder_of(self.path))?;
            io::copy(&mut File::open(self.path)?, copy.as_file_mut())?;
            take_after(copy.as_file(), self.path, &about)?;
            take_times(copy.as_file(), &about)?;
            io::Result::Ok(copy.persist(&backup)?)
        };
        copy().cannot("make a backup of", self.path).map(|_| Some(backup))
    }
}

/// A user may replace a file that is not theirs to give away, and some file systems have no owners or modes.
fn tolerate(error: io::Error) -> io::Result<()> {
    let is_harmless =
        matches!(error.raw_os_error(), Some(libc::EPERM | libc::EACCES | libc::ENOTSUP | libc::EINVAL | libc::ENODATA));
    if is_harmless { Ok(()) } else { Err(error) }
}

/// Gives the file the model's owner and permissions, which the folder's default ACL must not widen.
fn take_after(file: &File, model: &Path, about: &Metadata) -> io::Result<()> {
    fremovexattr(file, ACL).ok();
    fchown(file, Some(about.uid()), Some(about.gid()))
        .or_else(|_| fchown(file, None, Some(about.gid())))
        .or_else(tolerate)?;
    take_permissions(file, model, about)
}

fn take_times(file: &File, about: &Metadata) -> io::Result<()> {
    file.set_times(FileTimes::new().set_modified(about.modified()?).set_accessed(about.accessed()?)).or_else(tolerate)
}

/// The mode and every extended attribute, among which are the ACL and the label.
fn take_permissions(file: &File, model: &Path, about: &Metadata) -> io::Result<()> {
    let (mut names, mut value) = (vec![0; LARGEST_XATTR], Vec::new());
    let length = listxattr(model, &mut names).or_else(|error| tolerate(error.into()).map(|()| 0))?;
    for name in names[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
        value.resize(LARGEST_XATTR, 0);
        let copied = getxattr(model, name, &mut value)
            .and_then(|length| fsetxattr(file, name, &value[..length], XattrFlags::empty()));
        copied.or_else(|error| tolerate(error.into()))?;
    }
    file.set_permissions(about.permissions()).or_else(tolerate)
}
