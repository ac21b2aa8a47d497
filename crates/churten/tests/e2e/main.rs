//! The end-to-end tests: each runs the built program as a user would. There is a module for each topic.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stderr, reason = "test code")]

mod architectures;
mod cases;
mod commands;
mod confirming;
mod debugger;
mod faults;
mod fetching;
mod hosts;
mod import_circles;
mod includes;
mod inline_vault;
mod limits;
mod look_ahead;
mod manual;
mod modules;
mod output;
mod pipelining;
mod project_plugins;
mod python;
mod reference_pages;
mod releases;
mod repeated_blocks;
mod resuming;
mod resuming_at_random;
mod runner;
mod saved_files;
mod settings;
mod ssh_agent;
mod support;
mod transcripts;
mod unreadable;
mod watching;
