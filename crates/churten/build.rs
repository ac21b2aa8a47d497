//! Builds the agent as a static executable for each kind of host, and writes the table that embeds them.
//! The flags are set here because `cargo install --git` ignores a project's cargo configuration.

use std::error::Error;
use std::fmt::Write as _;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use flate2::{Compression, write::GzEncoder};
use sha1::{Digest, Sha1};

type Outcome<T> = Result<T, Box<dyn Error>>;

/// More Rust targets to carry an agent for, between commas. The agent runs only on Linux, so a controller for another
/// system has just these.
const MORE_TARGETS: &str = "CHURTEN_AGENT_TARGETS";

/// The compiler for those targets, if the usual one lacks their standard library.
const OTHER_COMPILER: &str = "CHURTEN_AGENT_RUSTC";

/// A folder with each target's agent already built, in a file that has the target's name.
const BUILT_AGENTS: &str = "CHURTEN_BUILT_AGENTS";

fn main() -> Outcome<()> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("../..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for source in [
        "crates/agent/src",
        "crates/agent/Cargo.toml",
        "crates/http/src",
        "crates/http/Cargo.toml",
        "crates/protocol/src",
        "crates/release/src",
        "crates/value/src",
        "Cargo.lock",
    ] {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
    }
    println!("cargo::rerun-if-env-changed={MORE_TARGETS}");
    println!("cargo::rerun-if-env-changed={BUILT_AGENTS}");

    let own = env::var("TARGET")?;
    let is_linux = env::var("CARGO_CFG_TARGET_OS")? == "linux";
    let more = match env::var(MORE_TARGETS) {
        Err(_) if !is_linux => {
            return Err(format!("a controller for {own} needs Linux agents: see tools/release").into());
        }
        more => more.unwrap_or_default(),
    };
    let others = more.split(',').map(str::trim).filter(|target| !target.is_empty() && *target != own);
    let mut builds = String::new();
    let mut key = Sha1::new();
    for target in is_linux.then_some(own.as_str()).into_iter().chain(others) {
        let executable = match env::var_os(BUILT_AGENTS) {
            Some(folder) => {
                let file = Path::new(&folder).join(target);
                println!("cargo::rerun-if-changed={}", file.display());
                fs::read(file)?
            }
            None => fs::read(build(&root, &out, target)?)?,
        };
        let checksum = hex::encode(Sha1::digest(&executable));
        let file = out.join(format!("{target}.gz"));
        let level = if is_release() { Compression::best() } else { Compression::fast() };
        let mut gzipped = GzEncoder::new(fs::File::create(&file)?, level);
        gzipped.write_all(&executable)?;
        gzipped.finish()?;
        key.update(&checksum);
        let system = format!("Linux {}", target.split('-').next().unwrap_or(target));
        writeln!(
            builds,
            "churten_transport::AgentBuild {{ system: {system:?}, checksum: {checksum:?}, gzipped: include_bytes!({file:?}) }},"
        )?;
    }
    let key = format!("{:.16}", hex::encode(key.finalize()));
    Ok(fs::write(out.join("agent.rs"), format!("AgentImage {{ key: {key:?}, builds: &[{builds}] }}"))?)
}

fn is_release() -> bool {
    env::var("PROFILE").is_ok_and(|profile| profile == "release")
}

fn build(root: &Path, out: &Path, target: &str) -> Outcome<PathBuf> {
    let profile = if is_release() { "agent" } else { "agent-dev" };
    // Beside the outer profile's folder, which the outer cargo holds locked, and shared by its checks, builds and targets.
    let mut folder = out.ancestors().nth(4).unwrap_or(out).to_owned();
    if folder.ends_with(env::var("TARGET")?) {
        folder.pop();
    }
    folder.push("agent");
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(root).args(["build", "--package", "churten-agent", "--profile", profile, "--target", target]);
    cargo.arg("--target-dir").arg(&folder).env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+crt-static");
    let is_foreign = env::var("TARGET")? != target;
    cargo.envs(env::var_os(OTHER_COMPILER).filter(|_| is_foreign).map(|compiler| ("RUSTC", compiler)));
    let outer = ["CARGO_FEATURE_", "CARGO_CFG_", "RUSTC_WORKSPACE_WRAPPER", "CLIPPY_ARGS", "CARGO_BUILD_"];
    for (name, _) in env::vars_os() {
        if outer.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    if !cargo.stdout(std::io::stderr()).status()?.success() {
        return Err(format!("the agent did not build for {target}").into());
    }
    Ok(folder.join(target).join(profile).join("churten-agent"))
}
