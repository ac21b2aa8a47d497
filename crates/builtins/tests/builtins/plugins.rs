//! The seam for filters, tests and lookups that are not native.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use churten_builtins::{Args, Kind, Plugins, Templar};
use churten_value::{Result, Value};

use crate::support::{Bench, crate_path};

/// Has `acme.tools.echo` of each kind, and its own `quote`. Each gives back its positional arguments.
struct Echo;

impl Plugins for Echo {
    fn shadows(&self, _: Kind, name: &str) -> bool {
        name == "quote"
    }

    fn has(&self, _: Kind, name: &str) -> Result<bool> {
        Ok(name == "acme.tools.echo")
    }

    fn call(&self, _: Kind, _: &str, args: Args, _: &Templar) -> Result<Value> {
        Ok(args.positional.into())
    }
}

#[test]
fn python_plugins_are_called_after_loops_have_settled() {
    let bench = Bench::with_plugins(&crate_path("tests/probes/project"), Some(Arc::new(Echo)));
    for (probe, expected, observations) in [
        ("i | acme.tools.echo(lazy)", "[7, [3, 1, 2]]", 1),
        ("lookup('acme.tools.echo', 'a', 'b')", "a,b", 1),
        ("i is acme.tools.echo", "True", 1),
        ("'a b' | quote", "['a b']", 1),
        ("'a b' | ansible.builtin.quote", "'a b'", 0),
    ] {
        assert_eq!(bench.text(probe), expected);
        assert_eq!(bench.project.observations.swap(0, Ordering::Relaxed), observations, "{probe}");
    }
    assert!(bench.failure("i | acme.tools.other").contains("No filter named"));
}
