//! The failure of a program that `user` runs.

use super::Args;
use crate::host::program::ProgramOutput;
use crate::module_utils::{ModuleError, fail};

pub(super) fn refusal(args: &Args, ran: &ProgramOutput) -> ModuleError {
    fail(&ran.stderr).with("name", &args.name).with("rc", ran.rc)
}
