//! Tests of paths on the controller.

use std::fs::{File, Metadata};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use churten_jinja::Depth::Shallow;
use churten_jinja::predicates::is;
use churten_jinja::{Arg, Args};
use churten_value::{Error, Result, Value};

use super::test::Test;

pub(super) const TESTS: &[Test] = &[
    Test::new("abs", Shallow, |_, input, args| is(args, path(input)?.is_absolute())),
    Test::new("is_abs", Shallow, |_, input, args| is(args, path(input)?.is_absolute())),
    Test::new("exists", Shallow, |_, input, args| is(args, path(input)?.exists())).observing(),
    Test::new("link_exists", Shallow, |_, input, args| is(args, path(input)?.symlink_metadata().is_ok())).observing(),
    Test::new("directory", Shallow, |_, input, args| is(args, path(input)?.is_dir())).observing(),
    Test::new("is_dir", Shallow, |_, input, args| is(args, path(input)?.is_dir())).observing(),
    Test::new("file", Shallow, |_, input, args| is(args, path(input)?.is_file())).observing(),
    Test::new("is_file", Shallow, |_, input, args| is(args, path(input)?.is_file())).observing(),
    Test::new("link", Shallow, |_, input, args| is(args, path(input)?.is_symlink())).observing(),
    Test::new("is_link", Shallow, |_, input, args| is(args, path(input)?.is_symlink())).observing(),
    Test::new("mount", Shallow, |_, input, args| is(args, is_mount(&path(input)?))).observing(),
    Test::new("is_mount", Shallow, |_, input, args| is(args, is_mount(&path(input)?))).observing(),
    Test::new("same_file", Shallow, |_, input, args| is_same(input, args)).observing(),
    Test::new("is_same_file", Shallow, |_, input, args| is_same(input, args)).observing(),
    Test::new("vaulted_file", Shallow, |_, input, args| is(args, is_vaulted(&path(input)?)?)).observing(),
];

fn path(value: Value) -> Result<PathBuf> {
    Ok(Arg::input(value).text()?.as_str().into())
}

fn identity(file: &Metadata) -> (u64, u64) {
    (file.dev(), file.ino())
}

fn is_mount(path: &Path) -> bool {
    match (path.symlink_metadata(), path.join("..").metadata()) {
        (Ok(own), Ok(parent)) => {
            !own.is_symlink() && (own.dev() != parent.dev() || identity(&own) == identity(&parent))
        }
        _ => false,
    }
}

fn is_same(input: Value, args: Args) -> Result<Value> {
    let read = |path: PathBuf| {
        path.metadata().map_err(|error| Error::failed(format!("Cannot read '{}': {error}", path.display())))
    };
    Ok((identity(&read(path(input)?)?) == identity(&read(path(args.one("f2")?)?)?)).into())
}

fn is_vaulted(path: &Path) -> Result<bool> {
    let mut start = Vec::new();
    File::open(path)
        .and_then(|file| file.take(64).read_to_end(&mut start))
        .map_err(|error| Error::failed(format!("Cannot test if the file '{}' is a vault: {error}", path.display())))?;
    Ok(churten_vault::is_encrypted(&start))
}
