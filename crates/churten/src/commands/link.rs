//! `churten link`: links with the names of Ansible's commands, so that whatever calls those calls Churten.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::{env, fs};

use churten_report::Report;
use churten_value::{Error, Result, path, shell};

use crate::cli::ALIASES;

/// Makes all the links or none.
pub fn make(folder: &Path, report: &Report) -> Result<u8> {
    let own =
        env::current_exe().map_err(|error| Error::failed(format!("Could not find this program's file: {error}.")))?;
    let folder = path::absolute(folder);
    // Other tools ask `ansible-config` about plugins in Python, which only ansible-core's own command knows.
    let names = ALIASES.iter().map(|(name, _)| *name).filter(|name| *name != "ansible-config");
    let links: Vec<_> = names.map(|name| folder.join(name)).collect();
    let missing: Vec<_> = links.iter().filter(|link| path::real(link) != path::real(&own)).collect();
    if let Some(taken) = missing.iter().find(|link| link.symlink_metadata().is_ok()) {
        let error = Error::failed(format!(
            "{} exists and is no link to this Churten, so nothing was changed.",
            taken.display()
        ));
        return Err(error.with_help("Choose a folder of its own, and put that first on the path."));
    }
    let failed = |error| Error::failed(format!("Could not make links in {}: {error}.", folder.display()));
    fs::create_dir_all(&folder).map_err(failed)?;
    missing.into_iter().try_for_each(|link| symlink(&own, link)).map_err(failed)?;
    links.iter().for_each(|link| report.print(&format!("{} -> {}", link.display(), own.display())));
    report.print(&format!("To use them: export PATH={}:\"$PATH\"", shell::quote(&folder.to_string_lossy())));
    Ok(0)
}
