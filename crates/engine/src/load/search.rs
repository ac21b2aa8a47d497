//! Finds the file that an `include_tasks` or `import_tasks` names.

use std::path::{Path, PathBuf};

use churten_value::path;

use crate::inherit::TaskContext;

/// An import looks beside the file that names it first, and an include in the role's own folders.
#[derive(Clone, Copy)]
pub(super) enum Reuse {
    Import,
    Include,
}

/// The first place where the file is, or else the place to report as missing.
pub(super) fn task_file(name: &str, context: &TaskContext, base: &Path, is_handler: bool, reuse: Reuse) -> PathBuf {
    let name = path::expand_user(name);
    let section = if is_handler { "handlers" } else { "tasks" };
    // The nearest includer's folder, then that within the next one's, and so on outwards.
    let includers = context.includers.iter().rev().scan(PathBuf::new(), |inner, outer| {
        *inner = outer.join(&*inner);
        Some(inner.clone())
    });
    let mut folders = Vec::new();
    match &context.role {
        Some(role) => {
            let root = &role.role.location.path;
            let own = [root.join(section), root.join("tasks"), root.clone(), base.join(section), base.to_owned()];
            let near = includers
                .flat_map(|folder| [root.join(section).join(&folder).join(section), root.join(section).join(folder)]);
            match reuse {
                Reuse::Import => folders.extend(near.chain(own)),
                Reuse::Include => folders.extend(own.into_iter().chain(near)),
            }
        }
        None => {
            includers.for_each(|folder| folders.extend([base.join(folder), base.to_owned()]));
            folders.push(base.to_owned());
        }
    }
    let mut files = folders
        .iter()
        .chain(context.folder.as_deref().map(Path::to_owned).as_ref())
        .map(|folder| path::normalize(&folder.join(&name)))
        .collect::<Vec<_>>();
    let found = files.iter().position(|file| file.exists());
    found.map_or_else(|| path::normalize(&base.join(&name)), |index| files.swap_remove(index))
}
