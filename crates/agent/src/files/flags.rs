//! The flags that `lsattr` shows and `chattr` sets, read and written without either program.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rustix::fs::{IFlags, ioctl_getflags, ioctl_setflags};

/// In the order in which `lsattr` prints them: the letter, the kernel's bit, and the name that `stat` gives.
const FLAGS: [(char, u32, &str); 22] = [
    ('s', 0x1, "zero"),
    ('u', 0x2, "undelete"),
    ('S', 0x8, "synchronous"),
    ('D', 0x1_0000, "dirsync"),
    ('i', 0x10, "immutable"),
    ('a', 0x20, "append"),
    ('d', 0x40, "nodump"),
    ('A', 0x80, "noatime"),
    ('c', 0x4, "compressed"),
    ('E', 0x800, "encrypted"),
    ('j', 0x4000, "journalled"),
    ('I', 0x1000, "indexed"),
    ('t', 0x8000, "notail"),
    ('T', 0x2_0000, "blockroot"),
    ('e', 0x8_0000, "extents"),
    ('C', 0x80_0000, "nocow"),
    ('x', 0x200_0000, ""),
    ('F', 0x4000_0000, ""),
    ('N', 0x1000_0000, "inline"),
    ('P', 0x2000_0000, ""),
    ('V', 0x10_0000, ""),
    ('m', 0x400, ""),
];
/// Set by the file system for its own reasons, so `=` leaves them alone.
const AUTOMATIC: u32 = 0x800 | 0x1000 | 0x8_0000 | 0x1000_0000 | 0x10_0000;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Flags(u32);

/// Opening a device can set it off, so only files and folders are opened.
fn open(path: &Path) -> io::Result<File> {
    let about = path.symlink_metadata()?;
    if !about.is_file() && !about.is_dir() {
        return Err(io::ErrorKind::Unsupported.into());
    }
    File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOFOLLOW).open(path)
}

impl Flags {
    pub(crate) fn of(path: &Path) -> io::Result<Self> {
        Ok(Self(ioctl_getflags(open(path)?)?.bits()))
    }

    /// The flags and the inode's generation, if the file system keeps both.
    #[expect(unsafe_code)]
    pub(crate) fn with_version(path: &Path) -> Option<(Self, u32)> {
        let file = open(path).ok()?;
        let mut version = [0_u32; 2];
        // SAFETY: the descriptor is open, and the kernel writes at most one `long` to a buffer of eight bytes.
        let status = unsafe { libc::ioctl(file.as_raw_fd(), libc::FS_IOC_GETVERSION, version.as_mut_ptr()) };
        (status == 0).then_some((Self(ioctl_getflags(&file).ok()?.bits()), version[0]))
    }

    pub(crate) fn set(self, path: &Path) -> io::Result<()> {
        Ok(ioctl_setflags(open(path)?, IFlags::from_bits_retain(self.0))?)
    }

    /// The flags after `+i`, `-a` or `=ia`. `None` for a letter that is not a flag.
    pub(crate) fn after(self, operator: char, letters: &str) -> Option<Self> {
        let bits =
            letters.chars().try_fold(0, |bits, letter| Some(bits | FLAGS.iter().find(|flag| flag.0 == letter)?.1))?;
        Some(Self(match operator {
            '+' => self.0 | bits,
            '-' => self.0 & !bits,
            _ => self.0 & AUTOMATIC | bits,
        }))
    }

    fn each(self) -> impl Iterator<Item = &'static (char, u32, &'static str)> {
        FLAGS.iter().filter(move |flag| self.0 & flag.1 != 0)
    }

    pub(crate) fn letters(self) -> String {
        self.each().map(|flag| flag.0).collect()
    }

    pub(crate) fn names(self) -> Vec<&'static str> {
        self.each().map(|flag| flag.2).filter(|name| !name.is_empty()).collect()
    }
}
