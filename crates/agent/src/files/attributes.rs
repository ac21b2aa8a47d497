//! The arguments that every file module takes, and how a file is made to match them.

use std::fs::{Metadata, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown};
use std::path::Path;

use churten_value::Value;

use super::diff::Changes;
use super::flags::Flags;
use super::{label, lookup, mode};
use crate::host::accounts::{self, Key};
use crate::module_utils::{Context, ModuleCall, ModuleResult, arguments, fail, optional, text};

arguments! {
    #[derive(Clone, Default)]
    pub(crate) struct Attributes {
        pub(crate) mode: Option<Value> = optional(),
        pub(crate) owner: Option<String> = optional(),
        pub(crate) group: Option<String> = optional(),
        seuser: Option<String> = optional(),
        serole: Option<String> = optional(),
        setype: Option<String> = optional(),
        selevel: Option<String> = optional(),
        flags: Option<String> = optional().named("attributes").aliases(&["attr"]),
        unsafe_writes: Option<bool> = optional(),
    }
}

/// Reads an owner or group that is given as a number. -1 leaves it as it is.
fn number(name: &str) -> Option<u32> {
    if name == "-1" { Some(u32::MAX) } else { name.trim().parse().ok() }
}

impl Attributes {
    pub(crate) fn with_mode(&self, mode: Option<Value>) -> Self {
        Self { mode, ..self.clone() }
    }

    pub(crate) fn owned_by(self, user: &accounts::User) -> Self {
        Self { owner: Some(user.uid.to_string()), group: Some(user.gid.to_string()), ..self }
    }

    pub(crate) fn ownership(&self) -> Self {
        Self { owner: self.owner.clone(), group: self.group.clone(), ..Self::default() }
    }

    /// What can be set before a file is renamed: an immutable one cannot be.
    pub(crate) fn without_flags(&self) -> Self {
        Self { flags: None, ..self.clone() }
    }

    pub(crate) fn only_flags(&self) -> Self {
        Self { flags: self.flags.clone(), ..Self::default() }
    }

    pub(crate) fn allows_unsafe_writes(&self, call: &ModuleCall<'_>) -> bool {
        self.unsafe_writes.or_else(|| Value::from(call.variable("ANSIBLE_UNSAFE_WRITES")).to_flag()).unwrap_or(false)
    }

    /// For check mode, where an earlier task would have made the account.
    pub(crate) fn warn_of_unknown_accounts(&self, call: &ModuleCall<'_>) -> ModuleResult<()> {
        let user: fn(Key<'_>) -> ModuleResult<bool> = |key| Ok(accounts::user(key)?.is_some());
        let group: fn(Key<'_>) -> ModuleResult<bool> = |key| Ok(accounts::group(key)?.is_some());
        for (name, what, id, exists) in [(&self.owner, "user", "uid", user), (&self.group, "group", "gid", group)] {
            let Some(name) = name.as_deref().filter(|name| !name.is_empty()) else { continue };
            if !exists(number(name).map_or(Key::Name(name), Key::Id))? {
                let by = number(name).map(|_| format!("with {id} ")).unwrap_or_default();
                call.warn(format!("failed to look up {what} {by}{name}. Create {what} up to this point in real play"));
            }
        }
        Ok(())
    }

    /// Whether the task gives none of them.
    pub(crate) fn is_empty(&self) -> bool {
        let texts = [&self.owner, &self.group, &self.flags, &self.seuser, &self.serole, &self.setype, &self.selevel];
        self.mode.is_none() && texts.iter().all(|given| given.is_none())
    }

    /// The owner's number, if the task gives one that is known.
    pub(crate) fn uid(&self) -> ModuleResult<Option<u32>> {
        let Some(name) = &self.owner else { return Ok(None) };
        match number(name) {
            Some(uid) => Ok(Some(uid)),
            None => Ok(accounts::user(Key::Name(name))?.map(|user| user.uid)),
        }
    }

    pub(crate) fn gid(&self) -> ModuleResult<Option<u32>> {
        let Some(name) = &self.group else { return Ok(None) };
        match number(name) {
            Some(gid) => Ok(Some(gid)),
            None => Ok(accounts::group(Key::Name(name))?.map(|group| group.gid)),
        }
    }

    /// Makes the path match, never following a link, and tells whether that is a change.
    pub(crate) fn apply(&self, call: &ModuleCall<'_>, path: &Path, changes: &mut Changes) -> ModuleResult<bool> {
        self.apply_as(call, path, path, changes)
    }

    /// The same, for a file that is about to take the place of `destination`.
    pub(crate) fn apply_as(
        &self,
        call: &ModuleCall<'_>,
        path: &Path,
        destination: &Path,
        changes: &mut Changes,
    ) -> ModuleResult<bool> {
        let mut apply = || {
            let about = match path.symlink_metadata() {
                Err(error) if call.check_mode && lookup::is_not_found(&error) => {
                    crate::host::probing::stop_if_probing()?;
                    return Ok([&self.owner, &self.group, &self.flags].iter().any(|given| given.is_some())
                        || self.mode.is_some());
                }
                about => about.cannot("read", destination)?,
            };
            let is_relabelled = self.apply_label(call, path, destination, changes)?;
            let is_reowned = self.apply_owner(call, path, &about, changes)?;
            // A change of owner clears the setuid and setgid bits.
            let about = if is_reowned { path.symlink_metadata().cannot("read", destination)? } else { about };
            Ok(is_relabelled
                | is_reowned
                | self.apply_mode(call, path, &about, changes)?
                | self.apply_flags(call, path, changes)?)
        };
        apply().map_err(|stop: crate::module_utils::ModuleError| stop.with("path", text(destination)))
    }

    fn apply_label(
        &self,
        call: &ModuleCall<'_>,
        path: &Path,
        destination: &Path,
        changes: &mut Changes,
    ) -> ModuleResult<bool> {
        let parts = [&self.seuser, &self.serole, &self.setype, &self.selevel].map(Option::as_deref);
        if parts.iter().all(Option::is_none) {
            return Ok(false);
        }
        let Some(current) = label::of(path)? else { return Ok(false) };
        let usual = if parts.contains(&Some("_default")) { label::usual(call, destination)? } else { None };
        let choose = |(place, (now, part)): (usize, (&String, Option<&str>))| match part {
            Some("_default") => usual.as_ref().and_then(|usual| usual.get(place)).unwrap_or(now).clone(),
            part => part.unwrap_or(now).into(),
        };
        let wanted = match label::special_mount_point(call, path) {
            Some(mount_point) => label::of(&mount_point)?.unwrap_or_else(|| current.clone()),
            None => current.iter().zip(parts).enumerate().map(choose).collect(),
        };
        if wanted == current {
            return Ok(false);
        }
        if !call.check_mode {
            label::set(path, &wanted).context(|| "invalid selinux context".into())?;
        }
        changes.note("secontext", current, wanted);
        Ok(true)
    }

    fn apply_owner(
        &self,
        call: &ModuleCall<'_>,
        path: &Path,
        about: &Metadata,
        changes: &mut Changes,
    ) -> ModuleResult<bool> {
        let uid = self.uid()?;
        if let (Some(name), None) = (&self.owner, uid) {
            return Err(fail(format!("chown failed: failed to look up user {name}")));
        }
        let gid = self.gid()?;
        if let (Some(name), None) = (&self.group, gid) {
            return Err(fail(format!("chgrp failed: failed to look up group {name}")));
        }
        let uid = uid.filter(|uid| ![about.uid(), u32::MAX].contains(uid));
        let gid = gid.filter(|gid| ![about.gid(), u32::MAX].contains(gid));
        uid.inspect(|uid| changes.note("owner", about.uid(), *uid));
        gid.inspect(|gid| changes.note("group", about.gid(), *gid));
        let is_changed = uid.or(gid).is_some();
        if is_changed && !call.check_mode {
            lchown(path, uid, gid)
                .map_err(|error| fail(if uid.is_some() { "chown failed" } else { "chgrp failed" }).because(error))?;
        }
        Ok(is_changed)
    }

    fn apply_mode(
        &self,
        call: &ModuleCall<'_>,
        path: &Path,
        about: &Metadata,
        changes: &mut Changes,
    ) -> ModuleResult<bool> {
        let Some(wanted) = &self.mode else { return Ok(false) };
        let current = about.mode() & mode::PERMISSIONS;
        let wanted = mode::resolve(wanted, current, about.is_dir(), mode::umask()).map_err(|part| {
            fail("mode must be in octal or symbolic form")
                .with("details", format!("bad symbolic permission for mode: {part}"))
        })?;
        if wanted == current {
            return Ok(false);
        }
        changes.note("mode", mode::show(current), mode::show(wanted));
        // A link's mode cannot be set on Linux, which Ansible finds out only by trying.
        if call.check_mode || about.is_symlink() {
            return Ok(call.check_mode);
        }
        std::fs::set_permissions(path, Permissions::from_mode(wanted))
            .map_err(|error| fail("chmod failed").with("details", error.to_string()).because(error))?;
        // Some file systems take the call and keep their own modes.
        Ok(path.symlink_metadata().map_or(true, |after| after.mode() != about.mode()))
    }

    fn apply_flags(&self, call: &ModuleCall<'_>, path: &Path, changes: &mut Changes) -> ModuleResult<bool> {
        let Some(wanted) = self.flags.as_deref() else { return Ok(false) };
        let letters = wanted.trim_start_matches(['+', '-', '=']);
        let operator = wanted.chars().next().filter(|first| "+-".contains(*first)).unwrap_or('=');
        let failed = |details: String| fail("chattr failed").because(&details).with("details", details);
        let current = match Flags::of(path) {
            Ok(current) => current,
            Err(_) if letters.is_empty() || call.check_mode => Flags::default(),
            Err(error) => return Err(failed(format!("Error while setting attributes: {error}"))),
        };
        // Ansible compares the letters as text, and so reports a change for most flags that were already right.
        if letters.is_empty() || operator != '-' && current.letters() == letters {
            return Ok(false);
        }
        let after =
            current.after(operator, letters).ok_or_else(|| failed(format!("'{wanted}' is not a list of flags")))?;
        changes.note("attributes", current.letters(), format!("{operator}{letters}"));
        if !call.check_mode {
            after.set(path).map_err(|error| failed(format!("Error while setting attributes: {error}")))?;
        }
        Ok(true)
    }
}
