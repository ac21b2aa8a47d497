//! The failure of a program that `user` runs.

use super::Args;
use crate::host::program::Ran;
use crate::module_utils::{Stop, fail};

pub(super) fn refusal(args: &Args, ran: &Ran) -> Stop {
    fail(&ran.stderr).with("name", &args.name).with("rc", ran.rc)
}
