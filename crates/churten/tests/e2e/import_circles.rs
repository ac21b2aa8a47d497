//! Holds that no source file of the workspace imports, through any chain, a file that imports it.
//!
//! A file imports the file that defines each item which it names by a path. A re-export is followed to the definition,
//! so a `lib.rs` or `mod.rs` that only declares and re-exports takes no part in a circle.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::Visit;

/// The names of a path, such as `["crate", "files", "mode"]`. A module's own path leaves `crate` out.
type Segments = Vec<String>;

/// For each file, the files that it imports, each with one path that shows it.
type FileImports = BTreeMap<PathBuf, BTreeMap<PathBuf, String>>;

#[derive(Default)]
struct Module {
    file: PathBuf,
    defined_names: BTreeSet<String>,
    imported_names: BTreeMap<String, Segments>,
    glob_imports: Vec<Segments>,
    /// The paths in the module's code and in its private `use` lines.
    used_paths: Vec<Segments>,
}

impl Module {
    fn add_use(&mut self, mut path: Segments, tree: &syn::UseTree, is_re_export: bool) {
        let (name, alias) = match tree {
            syn::UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_use(path, &step.tree, is_re_export);
            }
            syn::UseTree::Group(group) => {
                for tree in &group.items {
                    self.add_use(path.clone(), tree, is_re_export);
                }
                return;
            }
            syn::UseTree::Glob(_) => return self.glob_imports.push(path),
            syn::UseTree::Name(name) => (&name.ident, None),
            syn::UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.to_string())),
        };
        if name != "self" {
            path.push(name.to_string());
        }
        if !is_re_export {
            self.used_paths.push(path.clone());
        }
        let local_name = alias.unwrap_or_else(|| path.last().unwrap().clone());
        self.imported_names.insert(local_name, path);
    }

    /// Finds the paths in a macro's arguments, which have no syntax tree.
    fn add_tokens(&mut self, tokens: TokenStream) {
        let mut path = Segments::new();
        let mut colons = 0;
        for token in tokens {
            if matches!(&token, TokenTree::Punct(punct) if punct.as_char() == ':') {
                colons += 1;
                continue;
            }
            if colons != 2 || !matches!(token, TokenTree::Ident(_)) {
                self.used_paths.push(std::mem::take(&mut path));
            }
            colons = 0;
            match token {
                TokenTree::Ident(name) => path.push(name.to_string()),
                TokenTree::Group(group) => self.add_tokens(group.stream()),
                TokenTree::Punct(_) | TokenTree::Literal(_) => {}
            }
        }
        self.used_paths.push(path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(Segments::new(), &item.tree, !matches!(item.vis, syn::Visibility::Inherited));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.used_paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        syn::visit::visit_path(self, path);
    }

    fn visit_token_stream(&mut self, tokens: &TokenStream) {
        self.add_tokens(tokens.clone());
    }

    /// `pub(super)` imports nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

fn defined_name(item: &syn::Item) -> Option<&syn::Ident> {
    match item {
        syn::Item::Const(item) => Some(&item.ident),
        syn::Item::Enum(item) => Some(&item.ident),
        syn::Item::Fn(item) => Some(&item.sig.ident),
        syn::Item::Macro(item) => item.ident.as_ref(),
        syn::Item::Static(item) => Some(&item.ident),
        syn::Item::Struct(item) => Some(&item.ident),
        syn::Item::Trait(item) => Some(&item.ident),
        syn::Item::Type(item) => Some(&item.ident),
        _ => None,
    }
}

/// The modules of one library, program or test program.
#[derive(Default)]
struct Crate {
    modules: BTreeMap<Segments, Module>,
}

impl Crate {
    fn read_file(&mut self, module_path: Segments, file: &Path, children_folder: &Path) {
        let source = fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        let syntax = syn::parse_file(&source).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        self.read_items(module_path, file, children_folder, &syntax.items);
    }

    fn read_items(&mut self, module_path: Segments, file: &Path, children_folder: &Path, items: &[syn::Item]) {
        let mut module = Module { file: file.to_owned(), ..Module::default() };
        for item in items {
            let syn::Item::Mod(child) = item else {
                module.defined_names.extend(defined_name(item).map(ToString::to_string));
                module.visit_item(item);
                continue;
            };
            let name = child.ident.to_string();
            let folder = children_folder.join(name.trim_start_matches("r#"));
            let child_path = [module_path.as_slice(), &[name]].concat();
            if let Some((_, items)) = &child.content {
                self.read_items(child_path, file, &folder, items);
            } else if folder.join("mod.rs").exists() {
                self.read_file(child_path, &folder.join("mod.rs"), &folder);
            } else {
                self.read_file(child_path, &folder.with_extension("rs"), &folder);
            }
        }
        self.modules.insert(module_path, module);
    }

    /// The module that `path`, written in the module `from`, leads to. It is none for an item or another crate's module.
    fn find_module(&self, from: &[String], path: &[String], depth: usize) -> Option<Segments> {
        let mut current = from.to_vec();
        for name in path {
            match name.as_str() {
                "crate" => current.clear(),
                "self" => {}
                "super" => current.truncate(current.len().checked_sub(1)?),
                _ => current = self.find_child_module(&current, name, depth)?,
            }
        }
        Some(current)
    }

    fn find_child_module(&self, parent: &[String], name: &str, depth: usize) -> Option<Segments> {
        let child = [parent, &[name.to_owned()]].concat();
        if self.modules.contains_key(&child) {
            return Some(child);
        }
        let depth = depth.checked_sub(1)?;
        let module = &self.modules[parent];
        if let Some(path) = module.imported_names.get(name) {
            return self.find_module(parent, path, depth);
        }
        module.glob_imports.iter().find_map(|glob| {
            let source = self.find_module(parent, glob, depth)?;
            self.find_child_module(&source, name, depth)
        })
    }

    /// The file that defines the item which `path`, written in the module `from`, names.
    fn find_definition(&self, from: &[String], path: &[String], depth: usize) -> Option<&Path> {
        // What follows the item's name is a variant or an associated item.
        let (owner, name) = (0..path.len())
            .rev()
            .find_map(|length| Some((self.find_module(from, &path[..length], depth)?, &path[length..=length])))?;
        let module = &self.modules[&owner];
        if module.defined_names.contains(&name[0]) {
            return Some(&module.file);
        }
        let depth = depth.checked_sub(1)?;
        if let Some(path) = module.imported_names.get(&name[0]) {
            return self.find_definition(&owner, path, depth);
        }
        module.glob_imports.iter().find_map(|glob| {
            let source = self.find_module(&owner, glob, depth)?;
            self.find_definition(&source, name, depth)
        })
    }

    fn file_imports(&self) -> FileImports {
        // The limit ends the search for a name such as the one in `use log::log`, which seems to lead to itself.
        const MOST_RE_EXPORTS: usize = 6;
        let mut imports = FileImports::new();
        for (module_path, module) in &self.modules {
            // Without a glob, a single name is the module's own or comes from a `use` line, or it is a local variable.
            let may_be_imported = |path: &&Segments| match path.as_slice() {
                [] => false,
                [name] => !module.glob_imports.is_empty() || module.imported_names.contains_key(name),
                _ => true,
            };
            for path in module.used_paths.iter().filter(may_be_imported).collect::<BTreeSet<_>>() {
                if let Some(file) = self.find_definition(module_path, path, MOST_RE_EXPORTS)
                    && file != module.file
                {
                    imports.entry(module.file.clone()).or_default().insert(file.to_owned(), path.join("::"));
                }
            }
        }
        imports
    }
}

/// The files of the shortest circle through `start`, beginning with it.
fn shortest_circle<'a>(imports: &'a FileImports, start: &'a PathBuf) -> Option<Vec<&'a PathBuf>> {
    let mut seen = BTreeSet::new();
    let mut chains = VecDeque::from([vec![start]]);
    while let Some(chain) = chains.pop_front() {
        let last = chain[chain.len() - 1];
        for next in imports.get(last).into_iter().flat_map(BTreeMap::keys) {
            if next == start {
                return Some(chain);
            }
            if seen.insert(next) {
                chains.push_back([chain.as_slice(), &[next]].concat());
            }
        }
    }
    None
}

/// Describes the circles of the crate whose root file is `root`, one a line.
fn circles(root: &Path) -> BTreeSet<String> {
    let folder = root.parent().unwrap();
    let mut sources = Crate::default();
    sources.read_file(Segments::new(), root, folder);
    let imports = sources.file_imports();
    let mut descriptions = BTreeSet::new();
    for mut circle in imports.keys().filter_map(|file| shortest_circle(&imports, file)) {
        let first = (0..circle.len()).min_by_key(|&index| circle[index]).unwrap();
        circle.rotate_left(first);
        let mut steps = Vec::new();
        for (index, file) in circle.iter().enumerate() {
            let next = circle[(index + 1) % circle.len()];
            steps.push(format!("{} uses {}", file.strip_prefix(folder).unwrap().display(), imports[*file][next]));
        }
        descriptions.insert(steps.join(", "));
    }
    descriptions
}

#[test]
fn no_file_of_the_workspace_is_in_an_import_circle() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut found = Vec::new();
    for package in fs::read_dir(crates).unwrap() {
        let package = package.unwrap().path();
        let mut roots = vec![package.join("src/lib.rs"), package.join("src/main.rs")];
        for test in fs::read_dir(package.join("tests")).into_iter().flatten() {
            roots.push(test.unwrap().path().join("main.rs"));
        }
        roots.retain(|root| root.is_file());
        assert!(!roots.is_empty(), "{} has no root file", package.display());
        for root in roots {
            let name = root.strip_prefix(crates).unwrap().display();
            found.extend(circles(&root).iter().map(|circle| format!("{name}: {circle}")));
        }
    }
    assert!(found.is_empty(), "Move what these files share into a file of its own:\n{}", found.join("\n"));
}

fn circles_among(files: &[(&str, &str)]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, source) in files {
        let file = folder.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, source).unwrap();
    }
    circles(&folder.path().join("lib.rs")).into_iter().collect()
}

#[test]
fn a_circle_through_a_re_export_and_a_macro_is_found() {
    let found = circles_among(&[
        ("lib.rs", "mod host; mod task; pub use host::Host as Target;"),
        ("host.rs", r#"pub struct Host; fn show() { println!("{}", super::task::name()); }"#),
        ("task.rs", "pub fn name(host: crate::Target) {}"),
    ]);
    assert_eq!(found, ["host.rs uses super::task::name, task.rs uses crate::Target"]);
}

#[test]
fn a_circle_between_a_parent_and_its_child_is_found() {
    let found = circles_among(&[
        ("lib.rs", "mod play;"),
        ("play/mod.rs", "mod task; struct Play(self::task::Task);"),
        ("play/task.rs", "use super::*; pub struct Task(Box<Play>);"),
    ]);
    assert_eq!(found, ["play/mod.rs uses self::task::Task, play/task.rs uses Play"]);
}

#[test]
fn a_table_of_contents_is_in_no_circle() {
    let found = circles_among(&[
        ("lib.rs", "mod host; mod task; pub use {host::Host, task::Task};"),
        ("host.rs", "pub(super) struct Host;"),
        ("task.rs", "use crate::Host; pub struct Task(Host);"),
    ]);
    assert!(found.is_empty(), "{found:?}");
}
