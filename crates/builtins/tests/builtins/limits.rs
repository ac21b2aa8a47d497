//! Templates that would exhaust memory, the stack or the user's patience are refused, naming the limit.

use std::fs;

use crate::support::Bench;

#[track_caller]
fn refused(probe: &str, expected: &str) {
    let failure = Bench::new().failure(probe);
    assert!(failure.contains(expected), "{:.200}: {failure:.300}", probe);
}

#[test]
fn nesting_in_source() {
    for (open, close) in [
        ("(", ")"),
        ("[", "]"),
        ("{1:", "}"),
        ("not ", ""),
        ("-", ""),
        ("f(", ")"),
        ("1 if z else ", ""),
        ("", ".a"),
        ("", " | abs"),
        ("", " + 1"),
        ("", " or 1"),
        ("", "[0]"),
        ("", " if 1"),
        ("", " ** 1"),
    ] {
        refused(&format!("{}i{}", open.repeat(20_000), close.repeat(20_000)), "limit");
    }
    refused(&format!("~ {}{}", "{% if 1 %}".repeat(20_000), "{% endif %}".repeat(20_000)), "limit");
    refused(&format!("d | json_query('{}a')", "!".repeat(20_000)), "limit");
    refused(&format!("d | json_query('a{}')", ".a".repeat(20_000)), "limit");
    refused("('[' * 20000) | from_json", "limit");
    refused("('[' * 20000) | from_yaml", "limit");
    refused("s is match('(' * 20000 ~ ')' * 20000)", "regular expression");
}

#[test]
fn recursion() {
    refused("~ {% macro m() %}{{ m() }}{{ m() }}{% endmacro %}{{ m() }}", "200 levels");
    refused("~ {% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}", "200 levels");
    let folder = tempfile::tempdir().unwrap();
    for text in
        ["{% include 't.j2' %}", "{% extends 't.j2' %}", "{% import 't.j2' as t %}", "{{ lookup('template', 't.j2') }}"]
    {
        fs::write(folder.path().join("t.j2"), text).unwrap();
        assert!(
            Bench::in_folder(folder.path()).failure("lookup('template', 't.j2')").contains("Recursive loop"),
            "{text}"
        );
    }
}

#[test]
fn nesting_in_values() {
    let wrap = |step: &str| {
        format!(
            "~ {{% set ns = namespace(v=[]) %}}{{% for _ in range(50000) %}}{{% set ns.v = {step} %}}{{% endfor %}}{{{{ ns.v }}}}"
        )
    };
    for step in ["[ns.v]", "{'a': ns.v}", "[[], ns.v]", "[1, 2, 3, 4, ns.v, 6]"] {
        refused(&wrap(step), "256 levels");
    }
    refused("~ {% set l = [] %}{% set _ = l.append(l) %}{{ l }}", "256 levels");
}

#[test]
fn values_that_double() {
    let doubled =
        "~ {% set ns = namespace(v=['x']) %}{% for _ in range(80) %}{% set ns.v = [ns.v, ns.v] %}{% endfor %}";
    for usage in ["ns.v", "ns.v | string", "ns.v | to_json", "ns.v | flatten", "[ns.v] | unique"] {
        refused(&format!("{doubled}{{{{ {usage} }}}}"), "limit");
    }
    let aliases: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\\n", n - 1)).collect();
    refused(&format!("'a0: &a0 [x]\\n{aliases}' | from_yaml"), "limit");
}

#[test]
fn sizes() {
    for probe in [
        "s * 10 ** 12",
        "n * 10 ** 12",
        "range(10 ** 12) | list",
        "s | center(10 ** 12)",
        "s.zfill(10 ** 12)",
        "'%1000000000000d' % 1",
        "'{:1000000000000}'.format(1)",
        "'%.1000000000000f' % 1",
        "'a\nb' | indent(10 ** 12)",
        "n | batch(10 ** 12, 0)",
        "n | slice(10 ** 12)",
        "n | product(repeat=100)",
        "range(30) | permutations",
        "range(60) | combinations(30)",
        "('x' * 100000) | replace('x', 'y' * 100000)",
        "('x' * 100000) | regex_replace('x', 'y' * 100000)",
        "range(100000) | join('y' * 100000)",
        "query('sequence', 'end=99999999999')",
        "lookup('password', '/dev/null length=99999999999')",
        "s | comment(prefix_count=10 ** 12)",
        "n | to_json(indent=10 ** 12)",
        "lookup('pipe', 'yes')",
        "9 ** (9 ** 9)",
        "2 ** (2 ** 200)",
        "(1).__lshift__(10 ** 9)",
        "range(2 ** 200) | list",
        "('1' * 200000) | from_json",
        "~ {% set ns = namespace(v=3) %}{% for _ in range(80) %}{% set ns.v = ns.v * ns.v %}{% endfor %}",
        "'\t'.expandtabs(10 ** 12)",
    ] {
        refused(probe, "limit");
    }
}

#[test]
fn regex_work() {
    refused("('a' * 60) is match('(a|aa)+\\\\1b')", "limit");
}

#[test]
fn nested_loops() {
    let nest = ["{% for a in all %}".repeat(30), "{% endfor %}".repeat(30)].concat();
    refused(&format!("~ {{% set all = [0] * 1000000 %}}{nest}"), "more turns than the limit of 20000000");
}
