//! Ansible's templating on top of Jinja: variables that are rendered when read, trust, conditionals, and the built-in
//! filters, tests and lookups. It knows nothing of scheduling; a [`Scope`] supplies the variables.

mod comparison;
mod condition;
mod context;
mod crypt;
mod dialect;
mod difference;
mod environment;
mod explain;
mod files;
mod filters;
mod jmespath;
mod lookups;
mod network;
mod plugin_kind;
mod predicates;
mod random;
mod recorded_calls;
mod registry;
mod runtime;
mod scope;
mod strict_failures;
mod taint;
mod templar;
mod text_results;
mod url;
mod version;

pub use churten_jinja::{
    Args, Finalization, Growth, Marker, encoding, finish, is_omit, omit, outline, resolve, undefined,
};

pub use context::{Plugins, Runtime, Templar};
pub use difference::Difference;
pub use files::FileOptions;
pub use filters::{combine, human_to_bytes};
pub use plugin_kind::Kind;
pub use registry::{lookup_names, lookup_options};
pub use runtime::PossibleReads;
pub use scope::Scope;
pub use taint::note_untrusted_text;
pub use text_results::omit_placeholder;
