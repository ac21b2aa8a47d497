//! Tar archives, which GNU tar can compare with the disk by itself.

use churten_value::{glob, map};

use super::archive::{Archive, ArchiveComparison};
use crate::host::words::CommandWords;
use crate::module_utils::{ModuleResult, decline, text};

pub(super) fn compare_with_destination(archive: &Archive<'_>, is_gzipped: bool) -> ModuleResult<ArchiveComparison> {
    let Archive { call, args, .. } = archive;
    let tar = CommandWords::new().word(text(call.which("gtar").map_or_else(|| call.require("tar"), Ok)?));
    if !archive.run(&tar.clone().word("--version"))?.stdout.contains("GNU tar") {
        return Err(decline("A tar that is not GNU's"));
    }
    let attributes = &args.attributes;
    let excludes = || args.exclude.iter().map(|pattern| pattern.trim_end_matches('/'));
    let command = |verb: &[&str], sets_owners: bool| {
        let owners = [("owner", &attributes.owner), ("group", &attributes.group)]
            .map(|(what, name)| name.as_ref().map(|name| format!("--{what}={name}")));
        tar.clone()
            .words(verb)
            .words(["-C", &text(archive.dest)])
            .flag("-z", is_gzipped)
            .flag("--show-transformed-names", !args.extra_opts.is_empty())
            .words(&args.extra_opts)
            .words(owners.into_iter().flatten().filter(|_| sets_owners))
            .flag("--keep-newer-files", args.keep_newer && sets_owners)
            .words(excludes().map(|pattern| format!("--exclude={pattern}")))
            .words(["-f", &text(archive.path)])
            .operands(&args.include)
    };
    let listed = archive.run(&command(&["--list", "--quoting-style=literal"], false))?;
    let names = listed.stdout.lines().map(|name| name.trim_start_matches('/'));
    let files: Vec<_> =
        names.filter(|name| !excludes().any(|pattern| glob::matches(pattern, name))).map(String::from).collect();
    if !listed.succeeded() {
        return Err(archive.unreadable(&format!("Unable to list files in the archive: {}", listed.stderr)));
    }
    if files.is_empty() {
        return Err(archive.unreadable("tar found no files in archive, so there is nothing to unpack."));
    }
    let compared = archive.run(&command(&["--diff"], true))?;
    let is_root = rustix::process::getuid().is_root();
    let rules = archive.call.rules();
    let signs = [
        ("Uid differs", is_root && attributes.owner.is_none()),
        ("Gid differs", is_root && attributes.group.is_none()),
        ("Mode differs", attributes.mode.is_none()),
        ("Symlink differs", !rules.unarchive_overlooks_links),
        ("Contents differ", !rules.unarchive_overlooks_content),
        ("Size differs", !rules.unarchive_overlooks_content),
    ];
    let always = ["Mod time differs", "Cannot stat: No such file or directory", "Invalid owner", "Invalid group"];
    let counts = |line: &str| {
        signs
            .iter()
            .filter(|(_, counts)| *counts)
            .map(|(sign, _)| sign)
            .chain(&always)
            .any(|sign| line.contains(&format!(": {sign}")))
    };
    // A name that `--strip-components` has left empty is reported as missing.
    let differs = compared
        .stdout
        .lines()
        .chain(compared.stderr.lines())
        .any(|line| counts(line) && !line.contains(": : Warning"));
    let is_fault = |line: &str| line.contains(": Cannot ") && !line.ends_with("No such file or directory");
    if !differs && (!(0..=2).contains(&compared.rc) || compared.stderr.lines().any(is_fault)) {
        let complaint = compared.stderr.trim_end();
        return Err(
            compared.failure(format!("Could not compare the archive with {}: {complaint}", archive.dest.display()))
        );
    }
    Ok(ArchiveComparison {
        files,
        command: differs.then(|| command(&["--extract"], true)),
        details: map! { "handler" => if is_gzipped { "TgzArchive" } else { "TarArchive" } },
    })
}
