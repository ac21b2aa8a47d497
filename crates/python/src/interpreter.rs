//! Looks for a Python that has ansible-core, without starting any.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::{env, fs};

use churten_config::{Config, settings};

pub(crate) struct Interpreter {
    pub path: PathBuf,
    pub package_folders: Vec<PathBuf>,
    /// It was named, or ansible-core was seen beside it.
    pub is_promising: bool,
}

/// An ansible-core, as its files describe it.
pub struct InstalledAnsible {
    pub version: String,
    /// The folder of the package `ansible`.
    pub folder: PathBuf,
}

/// The ansible-core that Python plugins would run in.
pub fn installed_ansible(config: &Config) -> Option<InstalledAnsible> {
    let interpreter = candidates(config).into_iter().next()?;
    interpreter.package_folders.iter().find_map(|packages| {
        let folder = packages.join("ansible");
        let source = fs::read_to_string(folder.join("release.py")).ok()?;
        let line = source.lines().find(|line| line.starts_with("__version__"))?;
        Some(InstalledAnsible { version: line.split(['\'', '"']).nth(1)?.to_owned(), folder })
    })
}

/// The interpreter that was named, or beside which an ansible-core was seen.
pub fn ansible_interpreter(config: &Config) -> Option<PathBuf> {
    candidates(config).into_iter().find(|candidate| candidate.is_promising).map(|candidate| candidate.path)
}

/// In the order in which they are tried.
pub(crate) fn candidates(config: &Config) -> Vec<Interpreter> {
    match config.text(settings::CHURTEN_PYTHON).filter(|named| !named.is_empty()) {
        Some("none") => return Vec::new(),
        Some(named) => {
            let path = if named.contains('/') { None } else { on_path(named).next() };
            return vec![Interpreter { is_promising: true, ..describe(path.unwrap_or_else(|| named.into())) }];
        }
        None => {}
    }
    let own = env::current_exe().and_then(fs::canonicalize).unwrap_or_default();
    let beside = own.with_file_name("python3");
    let beside = if beside.is_file() { Some(describe(beside)) } else { None };
    let ansibles = on_path("ansible").filter(|path| fs::canonicalize(path).is_ok_and(|path| path != own));
    let of_ansible = ansibles.filter_map(|script| interpreter_of(&script));
    let of_ansible = of_ansible.map(|path| Interpreter { is_promising: true, ..describe(path) });
    let mut all: Vec<_> =
        beside.into_iter().chain(of_ansible.take(1)).chain(on_path("python3").take(1).map(describe)).collect();
    all.sort_by_key(|candidate| !candidate.is_promising);
    all
}

fn on_path(name: &str) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    folders.into_iter().map(move |folder| folder.join(name)).filter(|path| path.is_file())
}

/// From a script's first line. Installers wrap a long path in a shell script, and leave a link to it alongside.
fn interpreter_of(script: &Path) -> Option<PathBuf> {
    let line = BufReader::new(fs::File::open(script).ok()?.take(1024)).lines().next()?.ok()?;
    match line.strip_prefix("#!")?.split_whitespace().find(|word| word.contains("python")) {
        Some(path) if path.contains('/') => Some(path.into()),
        Some(name) => on_path(name).next(),
        None => {
            let beside = fs::canonicalize(script).ok()?.with_file_name("python3");
            if beside.is_file() { Some(beside) } else { None }
        }
    }
}

fn describe(path: PathBuf) -> Interpreter {
    let prefix = path.ancestors().nth(2).unwrap_or(Path::new("/"));
    let mut prefixes = vec![prefix.to_owned()];
    if !prefix.join("pyvenv.cfg").exists() {
        prefixes
            .splice(0..0, env::home_dir().map(|home| home.join(".local")).into_iter().chain([prefix.join("local")]));
    }
    let versions = prefixes.iter().flat_map(|prefix| fs::read_dir(prefix.join("lib"))).flatten().flatten();
    let versions = versions.filter(|entry| entry.file_name().to_string_lossy().starts_with("python3"));
    let installed = versions.flat_map(|entry| ["site-packages", "dist-packages"].map(|name| entry.path().join(name)));
    let named: Vec<PathBuf> = env::var_os("PYTHONPATH").iter().flat_map(env::split_paths).collect();
    let package_folders: Vec<PathBuf> = named.into_iter().chain(installed).filter(|folder| folder.is_dir()).collect();
    let is_promising = package_folders.iter().any(|folder| folder.join("ansible/release.py").is_file());
    Interpreter { path, package_folders, is_promising }
}
