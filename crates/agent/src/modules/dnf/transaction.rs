//! The packages that come and go: as dnf's table foretells them, or as rpm's database shows them afterwards.

use std::collections::BTreeSet;

use crate::host::rpm::Package;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operation {
    Install,
    Upgrade,
    Downgrade,
    Remove,
}

#[derive(Default)]
pub(super) struct Transaction {
    installed: BTreeSet<Package>,
    removed: BTreeSet<Package>,
}

impl Transaction {
    pub(super) fn between(before: Vec<Package>, after: Vec<Package>) -> Self {
        let [before, after] = [before, after].map(BTreeSet::from_iter);
        Self { installed: &after - &before, removed: &before - &after }
    }

    pub(super) fn add_planned(&mut self, operation: Operation, package: Package, installed: &[Package]) {
        if matches!(operation, Operation::Upgrade | Operation::Downgrade) {
            let is_replaced = |old: &&Package| {
                let architectures = [old.architecture.as_str(), package.architecture.as_str()];
                old.name == package.name && (architectures[0] == architectures[1] || architectures.contains(&"noarch"))
            };
            self.removed.extend(installed.iter().filter(is_replaced).cloned());
        }
        if operation == Operation::Remove { &mut self.removed } else { &mut self.installed }.insert(package);
    }

    /// The entries of the task's `results`.
    pub(super) fn lines(&self) -> Vec<String> {
        let installed = self.installed.iter().map(|package| format!("Installed: {package}"));
        installed.chain(self.removed.iter().map(|package| format!("Removed: {package}"))).collect()
    }
}

/// The rows of the table that dnf prints before it asks. `None` if there is no table, or a row is not understood.
pub(super) fn read_table(output: &str) -> Option<Vec<(Operation, Package)>> {
    let (table, _) = output.split_once("\nTransaction Summary")?;
    let (_, body) = table.rsplit_once("=\n")?;
    let mut operation = None;
    let mut rows: Vec<(Operation, Vec<&str>)> = Vec::new();
    for line in body.lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        if !line.starts_with(' ') {
            operation = operation_under(line);
            continue;
        }
        let Some(operation) = operation else { continue };
        match words[..] {
            ["replacing", package, version] => {
                let (name, architecture) = package.rsplit_once('.')?;
                rows.push((Operation::Remove, vec![name, architecture, version]));
            }
            // A row that is too wide goes on in the next line.
            _ if line.starts_with("  ") => rows.last_mut()?.1.extend(words),
            _ => rows.push((operation, words)),
        }
    }
    let read = |(operation, words): (Operation, Vec<&str>)| match words[..] {
        [name, architecture, version, ..] => Some((operation, Package::of(name, version, architecture)?)),
        _ => None,
    };
    rows.into_iter().map(read).collect()
}

/// `None` for the headings of modules' streams and of the packages that are skipped.
fn operation_under(heading: &str) -> Option<Operation> {
    match heading {
        "Installing:" | "Installing dependencies:" | "Installing weak dependencies:" => Some(Operation::Install),
        "Upgrading:" => Some(Operation::Upgrade),
        "Downgrading:" => Some(Operation::Downgrade),
        "Removing:" | "Removing dependent packages:" | "Removing unused dependencies:" => Some(Operation::Remove),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapped_rows_are_read_and_streams_and_skipped_packages_are_not() {
        let output = "Dependencies resolved.\n=====\n Package Arch Version Repository Size\n=====\nInstalling:\n \
            long-name\n          x86_64 1:2.0-1.el8\n                  base 9.0 M\n     replacing  a.b.noarch 1-1\n\
            Enabling module streams:\n nodejs      10\nSkipping packages with broken dependencies:\n \
            other noarch 1-1 base 1 k\n\nTransaction Summary\n=====\nInstall  1 Package\n";
        let rows = read_table(output).unwrap();
        let rows: Vec<_> = rows.iter().map(|(operation, package)| format!("{operation:?} {package}")).collect();
        assert_eq!(rows, ["Install long-name-1:2.0-1.el8.x86_64", "Remove a.b-1-1.noarch"]);
    }
}
