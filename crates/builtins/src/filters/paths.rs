//! Filters on paths, as text the way Python cuts it, and on the controller's files.

use std::path::{Component, Path};

use churten_jinja::Depth::Deep;
use churten_jinja::{Arg, Args, access};
use churten_value::{Error, Result, Str, Value, glob, path};

use super::filter::Filter;

pub(super) const FILTERS: &[Filter] = &[
    Filter::new("basename", Deep, |_, input, args| Ok(split(&only(input, args)?).1.into())).keeping_markup(),
    Filter::new("dirname", Deep, |_, input, args| Ok(split(&only(input, args)?).0.into())).keeping_markup(),
    Filter::new("splitext", Deep, |_, input, args| Ok(extension(&only(input, args)?))),
    Filter::new("normpath", Deep, |_, input, args| Ok(normal(&only(input, args)?).into())),
    Filter::new("path_join", Deep, |_, input, args| args.none().and_then(|()| join_all(input))),
    Filter::new("commonpath", Deep, |_, input, args| args.none().and_then(|()| common(&input))),
    Filter::new("relpath", Deep, |_, input, args| relative(input, args)),
    Filter::new("expanduser", Deep, |_, input, args| Ok(path::expand_user(&only(input, args)?).into())).observing(),
    Filter::new("expandvars", Deep, |_, input, args| {
        Ok(path::expand_variables(&only(input, args)?, &|name| std::env::var(name).ok()).into())
    }),
    Filter::new("realpath", Deep, |_, input, args| real(input, args)).observing(),
    Filter::new("fileglob", Deep, |_, input, args| Ok(files_matching(&only(input, args)?).into())).observing(),
    Filter::new("win_basename", Deep, |_, input, args| Ok(windows_split(&only(input, args)?).1.into())),
    Filter::new("win_dirname", Deep, |_, input, args| Ok(windows_split(&only(input, args)?).0.into())),
    Filter::new("win_splitdrive", Deep, |_, input, args| {
        Ok(access::tuple(<[&str; 2]>::from(drive(&only(input, args)?))))
    }),
];

fn only(input: Value, args: Args) -> Result<Str> {
    args.none().and_then(|()| Arg::input(input).text())
}

/// The folder and the last name.
pub(crate) fn split(path: &str) -> (&str, &str) {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |at| at + 1));
    let trimmed = folder.trim_end_matches('/');
    (if trimmed.is_empty() { folder } else { trimmed }, name)
}

pub(crate) fn files_matching(pattern: &str) -> Vec<Value> {
    glob::paths(pattern).iter().filter(|path| path.is_file()).map(|path| path.as_path().into()).collect()
}

fn extension(path: &str) -> Value {
    let name = split(path).1.trim_start_matches('.');
    let (stem, extension) = path.split_at(path.len() - name.len() + name.rfind('.').unwrap_or(name.len()));
    access::tuple([stem, extension])
}

/// POSIX gives exactly two leading slashes a meaning of their own.
fn normal(text: &str) -> String {
    let extra = if text.starts_with("//") && !text.starts_with("///") { "/" } else { "" };
    format!("{extra}{}", path::normalize(Path::new(text)).display())
}

fn texts(paths: &Value) -> Result<Vec<Str>> {
    let items = paths.as_list().filter(|items| !items.is_empty());
    let items =
        items.ok_or_else(|| Error::failed(format!("The input must be a list of paths, not {}.", paths.repr())))?;
    items.iter().map(|item| Arg { name: "path", value: Some(item.clone()) }.text()).collect()
}

fn join_all(input: Value) -> Result<Value> {
    if input.as_str().is_some() {
        return Ok(input);
    }
    Ok(texts(&input)?.iter().map(Str::as_str).collect::<std::path::PathBuf>().as_path().into())
}

fn common(input: &Value) -> Result<Value> {
    let paths = texts(input)?;
    let is_absolute = paths.iter().any(|path| path.starts_with('/'));
    if paths.iter().any(|path| path.starts_with('/') != is_absolute) {
        return Err(Error::failed("Can't mix absolute and relative paths"));
    }
    let names = paths.iter().map(|path| path.split('/').filter(|name| !matches!(*name, "" | ".")).collect::<Vec<_>>());
    let shared =
        names.reduce(|shared, next| shared.into_iter().zip(next).map_while(|(a, b)| (a == b).then_some(a)).collect());
    Ok(format!("{}{}", if is_absolute { "/" } else { "" }, shared.unwrap_or_default().join("/")).into())
}

fn relative(input: Value, args: Args) -> Result<Value> {
    let [start] = args.bind(["start"])?;
    let target = Arg::input(input).text()?;
    if target.is_empty() {
        return Err(Error::failed("no path specified"));
    }
    let [target, start] = [target, start.text_or(".")?].map(|text| path::absolute(Path::new(&*text)));
    let shared = target.components().zip(start.components()).take_while(|(a, b)| a == b).count();
    let steps = start.components().skip(shared).map(|_| Component::ParentDir).chain(target.components().skip(shared));
    Ok(path::normalize(&steps.collect::<std::path::PathBuf>()).as_path().into())
}

fn real(input: Value, args: Args) -> Result<Value> {
    let [strict] = args.bind(["strict"])?;
    let real = path::real(Path::new(&*Arg::input(input).text()?));
    if strict.flag_or(false)? && !real.exists() {
        return Err(Error::failed(format!("No such file or directory: '{}'", real.display())));
    }
    Ok(real.as_path().into())
}

const SEPARATORS: [char; 2] = ['\\', '/'];

/// `C:` or `\\server\share`, and the rest.
fn drive(path: &str) -> (&str, &str) {
    let uniform = path.replace('/', "\\").to_ascii_uppercase();
    let end = if uniform.starts_with(r"\\") {
        let before = if uniform.starts_with(r"\\?\UNC\") { 5 } else { 3 };
        uniform.match_indices('\\').nth(before).map_or(path.len(), |(at, _)| at)
    } else {
        path.char_indices()
            .nth(1)
            .filter(|(_, c)| *c == ':' && !path.starts_with(SEPARATORS))
            .map_or(0, |(at, _)| at + 1)
    };
    path.split_at(end)
}

fn windows_split(path: &str) -> (&str, &str) {
    let rest = drive(path).1;
    let rest = rest.strip_prefix(SEPARATORS).unwrap_or(rest);
    let (folder, name) = rest.split_at(rest.rfind(SEPARATORS).map_or(0, |at| at + 1));
    (&path[..path.len() - rest.len() + folder.trim_end_matches(SEPARATORS).len()], name)
}
