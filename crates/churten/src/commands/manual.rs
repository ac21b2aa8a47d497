//! Shell completions and manual pages, made from the definitions of the arguments.

use std::fs;
use std::path::Path;

use churten_value::{Error, Result};
use clap::CommandFactory;
use clap_complete::Shell;

use super::write_out;
use crate::cli::Cli;

pub fn completions(shell: Shell) -> Result<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "churten", &mut script);
    write_out(&script).map(|()| 0)
}

pub fn pages(folder: Option<&Path>) -> Result<u8> {
    let mut page = Vec::new();
    let made = match folder {
        Some(folder) => fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(Cli::command(), folder)),
        None => clap_mangen::Man::new(Cli::command()).render(&mut page),
    };
    made.map_err(|error| Error::failed(format!("Could not write the manual: {error}.")))?;
    write_out(&page).map(|()| 0)
}
