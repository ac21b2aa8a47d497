//! The arguments of a module that writes a file, and the running of its `validate`.

use std::fs::{File, Permissions};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use churten_value::shell;

use super::attributes::Attributes;
use super::diff::Changes;
use super::{backup, temporary};
use crate::host::program::ProgramOutput;
use crate::module_utils::{
    Context, ModuleCall, ModuleError, ModuleResult, arguments, default, fail, optional, shared, text,
};

arguments! {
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

    /// Makes a backup if the task asks for one. In check mode, it only names one.
    pub(crate) fn back_up(&self, call: &ModuleCall<'_>, path: &Path) -> ModuleResult<Option<PathBuf>> {
        if !self.backup {
            Ok(None)
        } else if call.check_mode {
            backup::free_name(call, path).map(Some)
        } else {
            backup::make(call, path)
        }
    }

    /// Runs the task's `validate`, if it has one, on a private copy that keeps the destination's extension.
    pub(crate) fn validate(
        &self,
        call: &ModuleCall<'_>,
        destination: &Path,
        mut content: impl Read,
        refusal: fn(&ProgramOutput) -> ModuleError,
    ) -> ModuleResult<Option<ProgramOutput>> {
        if self.validate.is_empty() {
            return Ok(None);
        }
        if !self.validate.contains("%s") {
            return Err(fail(format!("validate must contain %s: {}", self.validate)));
        }
        let folder = temporary::names()
            .permissions(Permissions::from_mode(0o700))
            .tempdir()
            .context(|| "Could not make a folder to validate in".into())?;
        let extension =
            destination.extension().filter(|extension| extension.as_bytes().iter().all(u8::is_ascii_alphanumeric));
        let copy = folder.path().join(".source").with_extension(extension.unwrap_or_default());
        File::create(&copy).and_then(|mut file| io::copy(&mut content, &mut file)).cannot("write", &copy)?;
        if !call.check_mode {
            self.attributes.without_flags().apply_as(call, &copy, destination, &mut Changes::default())?;
        }
        let fill = |word: &String| {
            call.expand(word).split("%%").map(|part| part.replace("%s", &text(&copy))).collect::<Vec<_>>().join("%")
        };
        let words: Vec<_> = shell::split(&self.validate)?.iter().map(fill).collect();
        let (program, arguments) = words.split_first().ok_or_else(|| fail("validate is not a command"))?;
        let ran = call.program(program).args(arguments).run()?;
        if ran.succeeded() { Ok(Some(ran)) } else { Err(refusal(&ran)) }
    }
}
