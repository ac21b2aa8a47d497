//! `churten config`: what the table of settings says, in the forms that `ansible-config` gives.

mod command;
mod dump;
mod init;
mod list;
mod output;
mod selection;
mod validate;

pub use command::run;
