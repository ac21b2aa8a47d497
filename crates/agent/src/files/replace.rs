//! Replaces a file so that it is always whole, old or new, even after a loss of power. The new content gets its owner,
//! mode, ACL and label before it gets its name, so it is never readable by more people than the task allows.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Seek};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, FallocateFlags, fallocate, linkat};
use rustix::io::Errno;
use tempfile::TempPath;

use super::diff::Changes;
use super::paths::{folder_of, sync};
pub(crate) use super::writing::Writing;
use super::{inherit, label, lookup, mode, temporary};
use crate::host::program::ProgramOutput;
use crate::module_utils::{Context, ModuleCall, ModuleError, ModuleResult, fail};

/// New content on its way to a path. Dropping it leaves the old file as it was.
pub(crate) struct Replacement<'a> {
    call: &'a ModuleCall<'a>,
    writing: &'a Writing,
    path: &'a Path,
    pub(crate) file: File,
    /// While it has no name, not even a killed agent leaves it behind.
    name: Option<TempPath>,
    is_rewrite: bool,
    is_renamable: bool,
    /// For a file that cannot be given the old one's owner, and so does not get its mode either.
    pub(crate) mode_under_new_owner: u32,
}

fn stage(folder: &Path) -> io::Result<(File, Option<TempPath>)> {
    // Not every file system has files without names. Any other fault shows again in the second attempt.
    if Path::new("/proc/self/fd").exists()
        && let Ok(file) = File::options().read(true).write(true).mode(0o600).custom_flags(libc::O_TMPFILE).open(folder)
    {
        return Ok((file, None));
    }
    let (file, name) = temporary::names_in(folder).tempfile_in(folder)?.into_parts();
    Ok((file, Some(name)))
}

/// The folder may not be changed, or the file is mounted on its own. A full or failing disk is no reason to write in place.
fn forbids_renaming(error: &io::Error) -> bool {
    // The errors of `tempfile` keep their kind, but not their number.
    matches!(
        error.kind(),
        ErrorKind::PermissionDenied
            | ErrorKind::ReadOnlyFilesystem
            | ErrorKind::ResourceBusy
            | ErrorKind::CrossesDevices
            | ErrorKind::ExecutableFileBusy
            | ErrorKind::NotFound
    )
}

impl<'a> Replacement<'a> {
    pub(crate) fn begin(call: &'a ModuleCall<'a>, writing: &'a Writing, path: &'a Path) -> ModuleResult<Self> {
        Self::new(call, writing, path, false)
    }

    /// For a file that Ansible writes in place. It is written in place here too if a new file could not stand in for
    /// it: if it has hard links, is mounted on its own, or has an owner that the user cannot give to the new one.
    pub(crate) fn begin_rewrite(call: &'a ModuleCall<'a>, writing: &'a Writing, path: &'a Path) -> ModuleResult<Self> {
        Self::new(call, writing, path, true)
    }

    fn new(call: &'a ModuleCall<'a>, writing: &'a Writing, path: &'a Path, is_rewrite: bool) -> ModuleResult<Self> {
        let mut staged = stage(folder_of(path));
        let is_renamable = staged.is_ok();
        if staged.as_ref().is_err_and(forbids_renaming) && (is_rewrite || writing.attributes.allows_unsafe_writes(call))
        {
            staged = stage(&std::env::temp_dir());
        }
        let (file, name) = staged
            .map_err(|error| fail(format!("Destination {} not writable", folder_of(path).display())).because(error))?;
        Ok(Self { call, writing, path, file, name, is_rewrite, is_renamable, mode_under_new_owner: 0o600 })
    }

    pub(crate) fn validate(&mut self, refusal: fn(&ProgramOutput) -> ModuleError) -> ModuleResult<()> {
        self.file.rewind().cannot("write", self.path)?;
        self.writing.validate(self.call, self.path, &self.file, refusal).map(drop)
    }

    /// Takes its owner, mode and extended attributes from the file that it replaces, or from the target of the link
    /// that it replaces. Gives the backup's path.
    pub(crate) fn finish(self, changes: &mut Changes) -> ModuleResult<Option<PathBuf>> {
        self.call.check()?;
        self.finish_even_if_cancelled(changes)
    }

    pub(crate) fn finish_even_if_cancelled(mut self, changes: &mut Changes) -> ModuleResult<Option<PathBuf>> {
        let prepared = match lookup::target(self.path)? {
            Some(old) => self.take_after(&old),
            None => self.start_afresh(),
        };
        prepared.cannot("set the permissions of", self.path)?;
        self.put_in_place(changes)
    }

    /// For `copy`, under which a file that replaces a link is a new one.
    pub(crate) fn finish_as_new(self) -> ModuleResult<Option<PathBuf>> {
        self.call.check()?;
        self.start_afresh().cannot("set the permissions of", self.path)?;
        self.put_in_place(&mut Changes::default())
    }

    /// For a copy within the host, which takes its times from `source`, and its mode too unless it is a new file that
    /// is copied alone.
    pub(crate) fn finish_like(self, source: &Path, keeps_mode: bool) -> ModuleResult<Option<PathBuf>> {
        self.call.check()?;
        let about = source.metadata().cannot("read", source)?;
        let prepare = || {
            inherit::permissions(&self.file, source, &about)?;
            if !keeps_mode {
                inherit::set_mode(&self.file, 0o666 & !mode::umask())?;
            }
            inherit::times(&self.file, &about)
        };
        prepare().cannot("set the permissions of", self.path)?;
        self.put_in_place(&mut Changes::default())
    }

    /// For a copy within the host that takes only its times from `source`.
    pub(crate) fn finish_with_times_of(self, source: &Path) -> ModuleResult<Option<PathBuf>> {
        let about = source.metadata().cannot("read", source)?;
        inherit::times(&self.file, &about).cannot("set the times of", self.path)?;
        self.finish(&mut Changes::default())
    }

    /// Undoes what a folder's setgid bit did, under the releases that do.
    fn take_own_group(&self) -> io::Result<()> {
        if self.call.rules().new_files_ignore_setgid_folders {
            inherit::set_group(&self.file, rustix::process::getegid().as_raw())?;
        }
        Ok(())
    }

    fn take_after(&mut self, old: &Metadata) -> io::Result<()> {
        inherit::remove_acl(&self.file)?;
        let has_same_owner = inherit::owner(&self.file, old)?;
        if self.is_rewrite && (!has_same_owner || old.nlink() > 1) {
            self.is_renamable = false;
            return Ok(());
        }
        if has_same_owner {
            return inherit::permissions(&self.file, self.path, old);
        }

        if self.is_on_home_device()? {
            inherit::set_group(&self.file, rustix::process::getegid().as_raw())?;
        }
        inherit::set_mode(&self.file, self.mode_under_new_owner)
    }

    fn start_afresh(&self) -> io::Result<()> {
        self.take_own_group()?;
        if self.is_on_home_device()? {
            inherit::remove_acl(&self.file)?;
        }
        inherit::set_mode(&self.file, 0o666 & !mode::umask())
    }

    /// Ansible moves a file in from the home folder, so only on another file system does it take after its new folder.
    fn is_on_home_device(&self) -> io::Result<bool> {
        let device = folder_of(self.path).metadata()?.dev();
        Ok(self
            .call
            .variable("HOME")
            .is_some_and(|home| Path::new(&home).metadata().is_ok_and(|home| home.dev() == device)))
    }

    /// Sets the task's attributes too, and only once: a symbolic mode may come out otherwise a second time.
    fn put_in_place(mut self, changes: &mut Changes) -> ModuleResult<Option<PathBuf>> {
        let Self { call, path, writing, .. } = self;
        // The kernel chooses the label of a file that is created in place, and may go by its name.
        let is_labelled_by_kernel = self.is_rewrite && label::is_enabled() && lookup::entry(path)?.is_none();
        if !self.is_renamable || is_labelled_by_kernel {
            let backup = writing.back_up(call, path)?;
            self.write_in_place(changes)?;
            return Ok(backup);
        }
        // A loss of power can keep a rename and lose the data. Where nothing is replaced, the next run mends that.
        if lookup::entry(path)?.is_some() {
            sync(&self.file).cannot("write", path)?;
        }
        let name = self.name.take().map_or_else(|| self.link(), Ok).cannot("write", path)?;
        if label::is_settable(call, &name)
            && let Some(label) = label::of(path)?.map_or_else(|| label::usual(call, path), |old| Ok(Some(old)))?
        {
            label::set(&name, &label).cannot("label", path)?;
        }
        writing.attributes.without_flags().apply_as(call, &name, path, changes)?;
        let backup = writing.back_up(call, path)?;
        self.file = crate::host::program::release(self.file, &name);
        match name.persist(path).map_err(|failure| failure.error) {
            Err(error)
                if forbids_renaming(&error) && (self.is_rewrite || writing.attributes.allows_unsafe_writes(call)) =>
            {
                self.write_in_place(changes)?;
            }
            renamed => {
                renamed.cannot("replace", path)?;
                writing.attributes.only_flags().apply(call, path, changes)?;
            }
        }
        Ok(backup)
    }

    /// The room is claimed first, so that a full disk leaves the old content.
    fn write_in_place(&mut self, changes: &mut Changes) -> ModuleResult<()> {
        let mut write = || {
            let length = self.file.metadata()?.len();
            let mut old = File::options().write(true).create(true).truncate(false).open(self.path)?;
            if let Err(error @ (Errno::NOSPC | Errno::DQUOT)) = fallocate(&old, FallocateFlags::KEEP_SIZE, 0, length) {
                return Err(error.into());
            }
            self.file.rewind()?;
            io::copy(&mut self.file, &mut old)?;
            if old.metadata()?.len() > length {
                old.set_len(length)?;
            }
            sync(&old)
        };
        write().cannot("write", self.path)?;
        self.writing.attributes.apply(self.call, self.path, changes).map(drop)
    }

    fn link(&self) -> io::Result<TempPath> {
        let own = format!("/proc/self/fd/{}", self.file.as_raw_fd());
        let link = |name: &Path| Ok(linkat(CWD, &own, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
        Ok(temporary::names_in(folder_of(self.path)).make_in(folder_of(self.path), link)?.into_temp_path())
    }
}
