//! What `--version` prints. Under the name of an Ansible command it has Ansible's shape, which wrappers parse.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use churten_config::{Config, settings};
use churten_value::{Value, json};

use crate::followed_release::FollowedRelease;

const OWN: &str = env!("CARGO_PKG_VERSION");

/// Prints what an interpreter has of ansible-core, or fails.
const PROBE: &str = "\
import importlib.metadata as m, json, sys
core = m.distribution('ansible-core')
python = '%s (%s)' % (' '.join(sys.version.split()), sys.executable)
print(json.dumps([core.version, str(core.locate_file('ansible')), python, m.version('jinja2')]))";

pub fn describe(alias: Option<&str>, config: &Config, followed: &FollowedRelease) -> String {
    let version = followed.version.to_string();
    let Some(name) = alias else {
        return format!("churten {OWN} (as ansible-core {version})\n{}", followed.sentence());
    };
    let installed = interpreters(config).into_iter().find_map(probe).unwrap_or_default();
    let field = |index: usize| installed.get(index).map(Value::to_string);
    let called = env::args_os().next().map(PathBuf::from).filter(|path| path.components().count() > 1);
    let lines = [
        ("config file", config.file().map(|file| file.display().to_string())),
        ("configured module search path", Some(config.get(settings::DEFAULT_MODULE_PATH).to_string())),
        ("ansible python module location", field(1)),
        ("ansible collection location", Some(config.list(settings::COLLECTIONS_PATHS).join(":"))),
        ("executable location", called.or_else(|| env::current_exe().ok()).map(|path| path.display().to_string())),
        ("python version", field(2)),
        ("jinja version", field(3)),
        ("churten version", Some(OWN.into())),
        ("churten rules", Some(format!("ansible-core {}, because {}", followed.version.release, followed.reason))),
    ];
    let lines = lines.map(|(label, value)| format!("\n  {label} = {}", value.as_deref().unwrap_or("None")));
    format!("{name} [core {}]{}", field(0).as_deref().unwrap_or(&version), lines.concat())
}

/// The one that is set; otherwise that of the environment which Churten is installed in, then the path's.
fn interpreters(config: &Config) -> Vec<PathBuf> {
    match config.text(settings::CHURTEN_PYTHON).filter(|path| !path.is_empty()) {
        Some("none") => Vec::new(),
        Some(path) => vec![path.into()],
        None => {
            env::current_exe().into_iter().map(|own| own.with_file_name("python3")).chain(["python3".into()]).collect()
        }
    }
}

fn probe(python: PathBuf) -> Option<Vec<Value>> {
    // Python would import from the working folder, which is a project's.
    let output = Command::new(python).args(["-c", PROBE]).current_dir("/").stdin(Stdio::null()).output().ok()?;
    Some(json::parse(&String::from_utf8_lossy(&output.stdout)).ok()?.as_list()?.to_vec())
}
