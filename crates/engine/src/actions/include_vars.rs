//! `include_vars`: reads a file of variables, or a folder of them.

use std::path::{Path, PathBuf};

use churten_playbook::as_items;
use churten_value::regex::{Flags, Regex};
use churten_value::{Error, Map, Result, Value, map};

use super::context::ActionContext;
use crate::result::ActionResult;

const FOLDER_OPTIONS: [&str; 6] =
    ["dir", "depth", "files_matching", "ignore_files", "extensions", "ignore_unknown_extensions"];

pub(super) fn include_vars(context: &ActionContext<'_>) -> Result<ActionResult> {
    context
        .check_argument_names(&[&FOLDER_OPTIONS[..], &["file", "_raw_params", "name", "hash_behaviour"]].concat())?;
    let file = context.argument("file").or(context.argument("_raw_params"));
    let files = match (file, context.argument("dir")) {
        (Some(_), _) if FOLDER_OPTIONS.iter().any(|option| context.args().contains_key(*option)) => {
            return Err(Error::failed("You are mixing file only and dir only arguments, these are incompatible"));
        }
        (Some(file), _) => {
            context.templar().find_file("vars", file.to_string().trim_end_matches('\n')).map(|file| vec![file])
        }
        (None, Some(folder)) => files_in(context, &folder_path(context, &folder.to_string())),
        (None, None) => Err(Error::failed("include_vars needs a file or a dir.")),
    };
    let mut variables = Map::new();
    let mut secret = false;
    let read = files.and_then(|files| {
        for file in &files {
            secret |= context.run().loader.is_encrypted(file);
            match context.run().loader.load(file)? {
                Value::None => {}
                Value::Map(more) => variables.update(&more),
                _ => return Err(Error::failed(format!("'{}' must be stored as a dictionary/hash", file.display()))),
            }
        }
        Ok(files)
    });
    let files = match read {
        Ok(files) => files,
        Err(error) if error.interruption().is_some() => return Err(error),
        Err(error) => {
            let data = map! { "message" => error.to_string(), "ansible_included_var_files" => Vec::<Value>::new(), "ansible_facts" => Map::new() };
            let mut result = ActionResult::of(data);
            result.fail(error);
            return Ok(result);
        }
    };
    if let Some(name) = context.argument("name").filter(|name| name.is_truthy()) {
        variables = map! { name => variables };
    }
    match context.argument("hash_behaviour").map(Value::to_text).as_deref() {
        Some("merge") => variables = churten_builtins::combine(&existing(context, &variables)?, &variables, true),
        None | Some("replace") => {}
        Some(other) => {
            return Err(Error::failed(format!("hash_behaviour must be 'replace' or 'merge', not '{other}'.")));
        }
    }
    let names: Value = files.iter().map(PathBuf::as_path).collect();
    let mut result =
        ActionResult::of(map! { "ansible_included_var_files" => names, "ansible_facts" => variables.clone() });
    result.is_secret = secret;
    result.changes.included = Some(variables);
    Ok(result)
}

fn existing(context: &ActionContext<'_>, new: &Map) -> Result<Map> {
    let known = |name: &Value| {
        context.vars.scope.defined(&name.to_text()).map(|value| Some((name.clone(), value?))).transpose()
    };
    new.keys().filter_map(known).collect()
}

fn folder_path(context: &ActionContext<'_>, name: &str) -> PathBuf {
    let inherited = &context.task().context;
    match inherited.role.as_ref().map(|role| &role.role.location.path) {
        Some(role) if name.split('/').next() == Some("vars") => {
            let in_role = role.join(name);
            if in_role.exists() { in_role } else { name.into() }
        }
        Some(role) => role.join("vars").join(name),
        None => inherited.folder.as_deref().unwrap_or(Path::new("")).join(name),
    }
}

fn files_in(context: &ActionContext<'_>, root: &Path) -> Result<Vec<PathBuf>> {
    if !root.is_dir() {
        let problem = if root.exists() { "is not a directory" } else { "directory does not exist" };
        return Err(Error::failed(format!("{} {problem}", root.display())));
    }
    let pattern = |text: String| Regex::new(&text, Flags::default());
    let wanted = context.argument("files_matching").map(|text| pattern(text.to_string())).transpose()?;
    let ignored = match context.argument("ignore_files") {
        Some(Value::Str(names)) => names.split_whitespace().map(Value::from).collect(),
        names => names.map(as_items).unwrap_or_default(),
    };
    let ignored = ignored.iter().map(|name| pattern(format!("{name}$"))).collect::<Result<Vec<_>>>()?;
    let extensions: Vec<String> = match context.argument("extensions") {
        None => ["yaml", "yml", "json"].map(String::from).into(),
        Some(Value::List(extensions)) => extensions.iter().map(Value::to_string).collect(),
        Some(_) => return Err(Error::failed("The 'extensions' option must be a list.")),
    };
    let depth =
        context.integer_argument("depth")?.and_then(|depth| usize::try_from(depth).ok()).filter(|depth| *depth > 0);
    let walk = walkdir::WalkDir::new(root).follow_links(true).max_depth(depth.unwrap_or(usize::MAX));
    let mut found: Vec<PathBuf> = Vec::new();
    for entry in walk {
        match entry {
            Ok(entry) if entry.file_type().is_file() => found.push(entry.into_path()),
            Ok(_) => {}
            Err(error) => match error.path() {
                // A link that leads nowhere fails the task only if its name is wanted.
                Some(link) if link.is_symlink() && !link.exists() => found.push(link.to_owned()),
                _ => return Err(Error::failed(format!("Could not read the folder of variables: {error}"))),
            },
        }
    }
    found.sort_by_cached_key(|file| (file.parent().map(|folder| folder.as_os_str().to_owned()), file.clone()));
    let mut files = Vec::new();
    for file in found {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let is_ignored =
            ignored.iter().map(|pattern| pattern.is_match(&name)).collect::<Result<Vec<_>>>()?.contains(&true);
        if is_ignored || !wanted.as_ref().map_or(Ok(true), |pattern| pattern.is_match(&name))? {
            continue;
        }
        if file.extension().is_some_and(|own| extensions.iter().any(|valid| own == valid.as_str())) {
            files.push(file);
        } else if !context.flag_argument("ignore_unknown_extensions", false)? {
            return Err(Error::failed(format!(
                "'{}' does not have a valid extension: {}",
                file.display(),
                extensions.join(", ")
            )));
        }
    }
    Ok(files)
}
