//! The table of Ansible's lookups.

mod call;
mod commands;
mod csvfile;
mod files;
mod filetree;
mod first_found;
mod ini;
mod lists;
pub(crate) mod lookup;
mod names;
mod options;
mod password;
mod sequence;
mod subelements;
mod url;

use lookup::{Lookup, observing, pure};

pub(crate) static ALL: &[Lookup] = &[
    pure("config", names::config, &["on_missing", "plugin_type", "plugin_name", "show_origin"]),
    observing("csvfile", csvfile::run, csvfile::OPTIONS),
    pure("dict", lists::dict, &[]),
    pure("env", names::env, &["default"]),
    observing("file", files::file, &["lstrip", "rstrip"]),
    observing("fileglob", files::fileglob, &[]),
    observing("first_found", first_found::run, first_found::OPTIONS),
    pure("indexed_items", lists::indexed_items, &[]),
    observing("ini", ini::run, ini::OPTIONS),
    pure("inventory_hostnames", names::inventory_hostnames, &[]),
    pure("items", lists::items, &[]),
    observing("lines", commands::lines, &[]),
    pure("list", lists::list, &[]),
    pure("nested", lists::nested, &[]),
    observing("password", password::run, password::OPTIONS),
    observing("pipe", commands::pipe, &[]),
    pure("random_choice", lists::random_choice, &[]),
    pure("sequence", sequence::run, sequence::OPTIONS),
    pure("subelements", subelements::run, &[]),
    observing("template", files::template, files::TEMPLATE_OPTIONS),
    pure("together", lists::together, &[]),
    observing("unvault", files::unvault, &[]),
    observing("url", url::run, url::OPTIONS),
    observing("varnames", names::varnames, &[]),
    pure("vars", names::vars, &["default"]),
    pure("community.general.cartesian", lists::cartesian, &[]),
    observing("community.general.filetree", filetree::run, &["exclude"]),
    pure("community.general.flattened", lists::flattened, &[]),
];
