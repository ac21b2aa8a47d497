//! The commands that contact no host.

pub mod inventory;
pub mod link;
pub mod manual;
pub mod vault;

use std::io::{self, Write};

use churten_value::{Error, Result};

/// Writes data to standard output as it is, with nothing masked. A reader that has left is no failure.
fn write_out(data: &[u8]) -> Result<()> {
    match io::stdout().write_all(data).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::failed(format!("Could not write the output: {error}.")))
        }
        _ => Ok(()),
    }
}
