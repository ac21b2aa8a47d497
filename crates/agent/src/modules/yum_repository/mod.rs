//! `yum_repository`: keeps one repository's section in a `.repo` file.
//!
//! Declined: a `DEFAULT` section.

mod repo_file;

use std::path::{Path, PathBuf};

use churten_value::map;

use self::repo_file::{RepoFile, Section};
use crate::files::attributes::Attributes;
use crate::files::diff::Changes;
use crate::files::replace::Writing;
use crate::files::{lookup, settings};
use crate::module_utils::convert::Choice;
use crate::module_utils::{
    Context, ModuleCall, ModuleResult, arguments, choices, decline, default, fail, optional, required, shared, text,
};

choices!(
    enum State {
        Present = "present",
        Absent = "absent",
    }
);

choices!(
    enum Failover {
        RoundRobin = "roundrobin",
        Priority = "priority",
    }
);

choices!(
    enum AddressFamily {
        Four = "4",
        Six = "6",
        Ipv4 = "IPv4",
        Ipv6 = "IPv6",
        Either = "whatever",
    }
);

arguments! {
    struct Args {
        name: String = required(),
        state: State = default("present"),
        file: Option<String> = optional(),
        reposdir: PathBuf = default("/etc/yum.repos.d"),
        attributes: Attributes = shared(),
        bandwidth: Option<String> = optional(),
        baseurl: Option<Vec<String>> = optional(),
        cost: Option<String> = optional(),
        countme: Option<bool> = optional(),
        deltarpm_percentage: Option<String> = optional(),
        description: Option<String> = optional(),
        enabled: Option<bool> = optional(),
        enablegroups: Option<bool> = optional(),
        exclude: Option<Vec<String>> = optional().aliases(&["excludepkgs"]),
        failovermethod: Option<Failover> = optional(),
        gpgcheck: Option<bool> = optional(),
        gpgkey: Option<Vec<String>> = optional(),
        include: Option<String> = optional(),
        includepkgs: Option<Vec<String>> = optional(),
        ip_resolve: Option<AddressFamily> = optional(),
        metadata_expire: Option<String> = optional(),
        metalink: Option<String> = optional(),
        mirrorlist: Option<String> = optional(),
        module_hotfixes: Option<bool> = optional(),
        password: Option<String> = optional().secret(),
        priority: Option<String> = optional(),
        proxy: Option<String> = optional(),
        proxy_password: Option<String> = optional().secret(),
        proxy_username: Option<String> = optional(),
        repo_gpgcheck: Option<bool> = optional(),
        retries: Option<String> = optional(),
        s3_enabled: Option<bool> = optional(),
        skip_if_unavailable: Option<bool> = optional(),
        sslcacert: Option<String> = optional().aliases(&["ca_cert"]),
        sslclientcert: Option<String> = optional().aliases(&["client_cert"]),
        sslclientkey: Option<String> = optional().aliases(&["client_key"]),
        sslverify: Option<bool> = optional().aliases(&["validate_certs"]),
        throttle: Option<String> = optional(),
        timeout: Option<String> = optional(),
        username: Option<String> = optional(),
    }
    required_if("state", "present", &["description"]);
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments_or_decline_older()?;
    if args.state == State::Present
        && !["baseurl", "mirrorlist", "metalink"].iter().any(|name| call.args.contains_key(*name))
    {
        return Err(fail("state is present but any of the following are missing: baseurl, mirrorlist, metalink"));
    }
    if args.name.is_empty() || args.name.contains(['\n', '\r']) {
        return Err(fail(format!("The name {:?} becomes a section header, so it has to be one line.", args.name)));
    }
    if !lookup::is_folder(&args.reposdir)? {
        return Err(fail(format!("Repo directory '{}' does not exist.", args.reposdir.display())));
    }
    let path = args.reposdir.join(format!("{}.repo", args.file.as_ref().unwrap_or(&args.name)));
    let mut file = read(&path)?;
    if args.name == "DEFAULT" || file.sections.iter().any(|section| section.name == "DEFAULT") {
        return Err(decline("A section named DEFAULT"));
    }
    let before = file.to_sorted_text();
    file.sections.retain(|section| section.name != args.name);
    if args.state == State::Present {
        file.sections.push(Section { name: args.name.clone(), options: options(&args) });
    }
    let after = file.to_sorted_text();

    let mut is_changed = before != after;
    if !is_changed || call.check_mode {
        is_changed |= lookup::is_file(&path)? && args.attributes.apply(call, &path, &mut Changes::default())?;
    } else if file.sections.is_empty() {
        std::fs::remove_file(&path).cannot("remove", &path)?;
    } else {
        settings::rewrite_with(call, &Writing::plain(args.attributes), &path, file.to_text())?;
    }
    let diff =
        map! { "before_header" => text(&path), "before" => before, "after_header" => text(&path), "after" => after };
    Ok(map! { "changed" => is_changed, "repo" => args.name, "state" => args.state.name(), "diff" => diff })
}

fn read(path: &Path) -> ModuleResult<RepoFile> {
    RepoFile::parse(&settings::read(path)?.unwrap_or_default())
        .map_err(|(line, fault)| fail(format!("Could not read line {line} of '{}': {fault}.", path.display())))
}

/// In the order of their names, as Ansible writes them.
fn options(args: &Args) -> Vec<(String, String)> {
    let flag = |flag: Option<bool>| flag.map(|flag| u8::from(flag).to_string());
    let list = |items: &Option<Vec<String>>, separator| items.as_ref().map(|items| items.join(separator));
    let options = [
        ("bandwidth", args.bandwidth.clone()),
        ("baseurl", list(&args.baseurl, "\n")),
        ("cost", args.cost.clone()),
        ("countme", flag(args.countme)),
        ("deltarpm_percentage", args.deltarpm_percentage.clone()),
        ("enabled", flag(args.enabled)),
        ("enablegroups", flag(args.enablegroups)),
        ("exclude", list(&args.exclude, " ")),
        ("failovermethod", args.failovermethod.map(|method| method.name().into())),
        ("gpgcheck", flag(args.gpgcheck)),
        ("gpgkey", list(&args.gpgkey, "\n")),
        ("include", args.include.clone()),
        ("includepkgs", list(&args.includepkgs, " ")),
        ("ip_resolve", args.ip_resolve.map(|family| family.name().into())),
        ("metadata_expire", args.metadata_expire.clone()),
        ("metalink", args.metalink.clone()),
        ("mirrorlist", args.mirrorlist.clone()),
        ("module_hotfixes", flag(args.module_hotfixes)),
        ("name", args.description.clone()),
        ("password", args.password.clone()),
        ("priority", args.priority.clone()),
        ("proxy", args.proxy.clone()),
        ("proxy_password", args.proxy_password.clone()),
        ("proxy_username", args.proxy_username.clone()),
        ("repo_gpgcheck", flag(args.repo_gpgcheck)),
        ("retries", args.retries.clone()),
        ("s3_enabled", flag(args.s3_enabled)),
        ("skip_if_unavailable", flag(args.skip_if_unavailable)),
        ("sslcacert", args.sslcacert.clone()),
        ("sslclientcert", args.sslclientcert.clone()),
        ("sslclientkey", args.sslclientkey.clone()),
        ("sslverify", flag(args.sslverify)),
        ("throttle", args.throttle.clone()),
        ("timeout", args.timeout.clone()),
        ("username", args.username.clone()),
    ];
    options.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect()
}
