//! What a failure tells the user.

use std::fs;

use churten_builtins::FileOptions;

use crate::support::Bench;

#[test]
fn say_what_is_wrong_and_what_was_meant() {
    let bench = Bench::new();
    for (probe, expected) in [
        ("cycle_a", "cycle_a -> cycle_b -> cycle_a"),
        ("cycle_a | default(1)", "cycle_a -> cycle_b -> cycle_a"),
        ("chain_a", "'nope' is undefined It was reached through chain_a -> chain_b."),
        ("partly.bad", "'nope' is undefined"),
        ("usres", "Did you mean 'users'?"),
        ("users[0].gruops", "Did you mean 'groups'?"),
        ("n | flaten", "Did you mean 'flatten'?"),
        ("n | changed", "'changed' is a test"),
        ("lookup('fileglobs', 'a')", "Did you mean 'fileglob'?"),
        ("n | flatten(level=1)", "Did you mean 'levels'?"),
        ("lookup('first_found', 'a', 'b')", "It looked for: a, b."),
        ("lookup('ini', 'port', file='my.ini', section='mysqld')", "'my.ini': line 2"),
        ("lookup('url', 'file:///', unix_socket='s')", "'unix_socket' is not native. It needs Python"),
        ("d | json_query('a b')", "column 3"),
    ] {
        let failure = bench.failure(probe);
        assert!(failure.contains(expected), "{probe}: {failure}");
    }
}

#[test]
fn point_to_the_line_of_a_template_file() {
    let folder = tempfile::tempdir().unwrap();
    let bench = Bench::in_folder(folder.path());
    let file = folder.path().join("t.j2");
    for mistake in
        ["{{ nope }}", "{{ 1 + }}", "{% for x in z %}{% endfor %}", "{{ s | regex_replace('(') }}", "{% endif %}"]
    {
        for newline in ["\n", "\r\n"] {
            fs::write(&file, ["one", "{# two #}", mistake, "four"].join(newline)).unwrap();
            let error = bench.templar.render_file(&file, &FileOptions::default()).unwrap_err();
            assert_eq!(
                error.chain().find_map(|link| link.origin()).map(|origin| (&*origin.file, origin.line)),
                Some((&*file, 3)),
                "{mistake}"
            );
        }
    }
}

#[test]
fn an_idle_option_and_a_countdown_are_warned_of() {
    for (probe, expected) in
        [("lookup('file', 'top.txt', strip=true)", "no option 'strip'"), ("query('sequence', '3-1')", "add stride=-1")]
    {
        let bench = Bench::new();
        bench.run(probe).unwrap();
        assert!(format!("{:?}", bench.project.notices).contains(expected), "{probe}");
    }
}
