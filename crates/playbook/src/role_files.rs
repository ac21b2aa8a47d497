//! The search for a role's folder, and the files in it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use churten_config::settings;
use churten_release::Rules;
use churten_value::{Error, ErrorKind, Map, Result, Str, Value, path, shell};

use crate::block::Steps;
use crate::fields::{Fields, as_items};
use crate::folders::{file_type, names_in};
use crate::keywords::{Inherited, KeywordOwner};
use crate::project::Project;
use crate::role::{EntryPoints, Role, RoleLocation, RoleReference};

impl Project {
    /// `beside` is the folder that holds the role which depends on this one.
    pub fn find_role(&self, name: &Str, base: &Path, beside: Option<&Path>, within: &[Str]) -> Result<RoleLocation> {
        if let Some((collection, short, path)) = self.find_in_collections(name, within, "roles", &[""]) {
            return Ok(RoleLocation { name: short, collection: Some(collection), path });
        }
        let mut folders = vec![base.join("roles")];
        folders.extend(self.config.paths(settings::DEFAULT_ROLES_PATH));
        folders.extend(beside.map(Path::to_owned));
        folders.push(base.to_owned());
        let expanded = path::expand(name);
        if let Some(path) = folders.iter().find_map(|folder| folder.join(&expanded).canonicalize().ok()) {
            return Ok(RoleLocation { name: name.clone(), collection: None, path });
        }
        if let Ok(path) = Path::new(&expanded).canonicalize() {
            let name = name.rsplit('/').next().unwrap_or_default().into();
            return Ok(RoleLocation { name, collection: None, path });
        }
        let present: Vec<String> = folders.iter().flat_map(|folder| names_in(folder).unwrap_or_default()).collect();
        let tried: Vec<String> = folders.iter().map(|folder| folder.display().to_string()).collect();
        let mut error =
            Error::new(ErrorKind::NotFound, format!("The role '{name}' was not found in: {}", tried.join(":")));
        if let Some(help) = how_to_install(name, base) {
            error = error.with_help(help);
        }
        Err(error.at(name.origin()).suggesting(name, present.iter().map(String::as_str)))
    }

    pub fn role(&self, location: RoleLocation, entry_points: EntryPoints) -> Result<Arc<Role>> {
        let key = (location, entry_points);
        if let Some(role) = self.roles.lock().get(&key) {
            return Ok(role.clone());
        }
        let role = Arc::new(self.read_role(key.0.clone(), key.1.clone())?);
        self.roles.lock().insert(key, role.clone());
        Ok(role)
    }

    fn read_role(&self, location: RoleLocation, entry_points: EntryPoints) -> Result<Role> {
        let folder = &location.path;
        let rules = self.config.rules();
        if location.collection.is_none() {
            self.add_plugin_root(folder);
        }
        let variables = |section: &str, entry: &Option<Str>| -> Result<Vec<Map>> {
            role_files(folder, section, entry.as_deref(), true, rules)?
                .iter()
                .map(|file| self.variables(file))
                .collect()
        };
        let steps =
            |section: &str, entry: &Option<Str>| match role_files(folder, section, entry.as_deref(), false, rules)?
                .first()
            {
                Some(file) => self.tasks(file, section == "handlers"),
                None => Ok(Steps::default()),
            };
        let meta = |name: &str| match find_role_file(folder, "meta", Some(name), false)? {
            Some(file) => self.variables(&file).map(Some),
            None => Ok(None),
        };
        let mut fields = Fields::new(&meta("main")?.unwrap_or_default().into(), "RoleMetadata")?;
        let dependencies = RoleReference::parse_list(&fields.take("dependencies").unwrap_or_default(), true, rules)?;
        let allow_duplicates = fields.take("allow_duplicates").and_then(|flag| flag.to_flag()).unwrap_or(false);
        let listed = fields.take("collections").map(|names| as_items(&names)).unwrap_or_default();
        let mut specifications = fields.take("argument_specs");
        // Ansible accepts these in a role's metadata and never uses them.
        fields.take("galaxy_info");
        fields.take("name");
        Inherited::read(&mut fields, KeywordOwner::Play, rules)?;
        fields.finish()?;
        if let Some(file) = meta("argument_specs")? {
            specifications = file.get("argument_specs").cloned();
        }
        let entry = entry_points.tasks.as_deref().unwrap_or("main");
        let specification = specifications.and_then(|all| all.as_map()?.get(entry)?.as_map().cloned());
        Ok(Role {
            defaults: variables("defaults", &entry_points.defaults)?,
            vars: variables("vars", &entry_points.vars)?,
            tasks: steps("tasks", &entry_points.tasks)?,
            handlers: steps("handlers", &entry_points.handlers)?,
            dependencies,
            allow_duplicates,
            collections: location.collection.iter().cloned().chain(listed.iter().map(Value::to_text)).collect(),
            specification: specification.filter(|specification| !specification.is_empty()),
            location,
            entry_points,
        })
    }
}

/// The files of one section of a role. Only a named entry point must exist.
fn role_files(role: &Path, section: &str, entry: Option<&str>, folders: bool, rules: &Rules) -> Result<Vec<PathBuf>> {
    match (find_role_file(role, section, entry, folders)?, entry) {
        (Some(path), _) => variable_files(path, 0),
        (None, None) => Ok(Vec::new()),
        (None, Some(_)) if rules.missing_entry_points_end_the_run && file_type(&role.join(section))?.is_none() => {
            Ok(Vec::new())
        }
        (None, Some(name)) => {
            let kind = if rules.missing_entry_points_end_the_run { ErrorKind::Parse } else { ErrorKind::NotFound };
            Err(Error::new(kind, format!("Could not find specified file in role: {section}/{name}")))
        }
    }
}

fn find_role_file(role: &Path, section: &str, entry: Option<&str>, folders: bool) -> Result<Option<PathBuf>> {
    let section_path = role.join(section);
    let suffixes = if entry.is_some() { ["", ".yml", ".yaml", ".json"] } else { [".yml", ".yaml", ".json", ""] };
    let name = entry.unwrap_or("main");
    for suffix in suffixes {
        let path = path::normalize(&section_path.join(format!("{name}{suffix}")));
        if !file_type(&path)?.is_some_and(|kind| kind.is_file() || folders && kind.is_dir()) {
            continue;
        }
        if !path.starts_with(&section_path) {
            let message = format!(
                "'{}' cannot be loaded, as it is not inside the expected role path: '{}'",
                path.display(),
                section_path.display()
            );
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        return Ok(Some(path));
    }
    Ok(None)
}

fn variable_files(path: PathBuf, depth: usize) -> Result<Vec<PathBuf>> {
    if !file_type(&path)?.is_some_and(|kind| kind.is_dir()) {
        return Ok(vec![path]);
    }
    let mut files = Vec::new();
    for name in names_in(&path)?.iter().filter(|name| !name.starts_with('.') && !name.ends_with('~')) {
        let below = path.join(name);
        let is_wanted = match below.extension().and_then(|extension| extension.to_str()) {
            None => depth < 32,
            Some("yml" | "yaml" | "json") => file_type(&below)?.is_some_and(|kind| kind.is_file()),
            Some(_) => false,
        };
        if is_wanted {
            files.extend(variable_files(below, depth + 1)?);
        }
    }
    Ok(files)
}

/// A published role has a namespace in its name, or is listed in a file of requirements.
fn how_to_install(role: &str, base: &Path) -> Option<String> {
    let mut listed = ["roles/requirements.yml", "requirements.yml"].into_iter().map(|name| base.join(name));
    let command = match (listed.find(|file| is_naming(file, role)), &role.split('.').collect::<Vec<_>>()[..]) {
        (Some(file), _) => format!("install -r {}", shell::quote(&file.to_string_lossy())),
        (None, [namespace, collection, _]) => {
            format!("collection install {}", shell::quote(&format!("{namespace}.{collection}")))
        }
        (None, [_, _]) => format!("role install {}", shell::quote(role)),
        (None, _) => return None,
    };
    Some(format!("If it is a published role, install it with: churten galaxy {command}"))
}

fn is_naming(requirements: &Path, role: &str) -> bool {
    std::fs::read_to_string(requirements).is_ok_and(|text| text.contains(role))
}
