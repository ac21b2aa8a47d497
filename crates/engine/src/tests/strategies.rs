//! The order in which the strategies call an executor, and what they make of its results.

use super::scripted::Scenario;
use super::scripted::Script::{Fail, Panic, Unreachable, WaitFor};

const TWO_TASKS: &str = "tasks: [command: one, command: two]";

const BLOCK: &str = "tasks: [{block: [command: body, command: more], rescue: [command: rescue], always: [command: always]}, command: after]";

#[test]
fn linear_finishes_a_task_on_all_hosts_before_the_next() {
    assert_eq!(Scenario::plays(&[TWO_TASKS]).run().calls, "a:one b:one c:one a:two b:two c:two");
    let scenario =
        Scenario::plays(&[TWO_TASKS]).forks(3).script("a:one", WaitFor("b:one")).script("b:one", WaitFor("c:one"));
    assert!(scenario.run().calls.starts_with("c:one b:one a:one "));
}

#[test]
fn free_lets_a_host_run_ahead_of_a_slow_one() {
    let finished =
        Scenario::plays(&[&format!("strategy: free, {TWO_TASKS}")]).forks(2).script("a:one", WaitFor("c:two")).run();
    assert_eq!(finished.calls, "b:one c:one b:two c:two a:one a:two");
    assert_eq!(finished.exit_status, 0);
}

#[test]
fn host_pinned_finishes_a_host_before_it_starts_another() {
    let finished = Scenario::plays(&[&format!("strategy: host_pinned, {TWO_TASKS}")]).run();
    assert_eq!(finished.calls, "a:one a:two b:one b:two c:one c:two");
}

#[test]
fn a_lost_host_runs_nothing_more_and_decides_the_status() {
    let plays = [TWO_TASKS, "tasks: [command: next]"];
    for (script, exit_status) in [(Fail, 2), (Unreachable, 4)] {
        let finished = Scenario::plays(&plays).script("b:one", script).run();
        assert_eq!(finished.calls, "a:one b:one c:one a:two c:two a:next c:next");
        assert_eq!(finished.exit_status, exit_status);
    }
}

#[test]
fn only_a_failed_host_enters_rescue_and_all_enter_always() {
    let finished =
        Scenario::plays(&[BLOCK]).script("a:body", Fail).script("b:more", Fail).script("b:rescue", Fail).run();
    let expected = "a:body b:body c:body b:more c:more a:rescue b:rescue a:always b:always c:always a:after c:after";
    assert_eq!(finished.calls, expected);
    assert_eq!((finished.tally("a").rescued, finished.tally("a").failed), (1, 0));
    assert_eq!((finished.tally("b").rescued, finished.tally("b").failed), (1, 1));
    assert_eq!(finished.exit_status, 2);
}

#[test]
fn a_panic_fails_its_host_past_any_rescue() {
    for (strategy, forks) in [("linear", 1), ("linear", 3), ("free", 3)] {
        let plays = [&format!("strategy: {strategy}, ignore_errors: true, {BLOCK}"), "tasks: [command: next]"];
        let finished = Scenario::plays(&plays).forks(forks).script("b:body", Panic).run();
        assert_eq!(finished.calls.split(' ').filter(|call| call.starts_with("b:")).collect::<Vec<_>>(), ["b:body"]);
        assert_eq!(finished.tally("b").failed, 1);
        assert_eq!(finished.tally("c").ok, 5);
        assert_eq!(finished.exit_status, 2);
    }
}

#[test]
fn handlers_run_once_in_their_own_order_for_the_hosts_that_are_left() {
    let play = "handlers: [{name: x, command: x}, {name: y, command: y}, {name: z, command: z}], \
                tasks: [{command: one, notify: y}, {command: two, notify: x}, {command: three, notify: y}]";
    let finished = Scenario::plays(&[play]).script("c:two", Fail).run();
    assert_eq!(finished.calls, "a:one b:one c:one a:two b:two c:two a:three b:three a:x b:x a:y b:y");
    let forced = Scenario::plays(&[&format!("force_handlers: true, {play}")]).script("c:two", Fail).run();
    assert!(forced.calls.ends_with(" a:x b:x a:y b:y c:y"), "{}", forced.calls);
}

#[test]
fn serial_runs_whole_batches_and_stops_when_one_fails_whole() {
    let play = format!("serial: [1, 2], {TWO_TASKS}");
    assert_eq!(Scenario::plays(&[&play]).run().calls, "a:one a:two b:one c:one b:two c:two");
    assert_eq!(Scenario::plays(&[&play, TWO_TASKS]).script("a:one", Fail).run().calls, "a:one");
}

#[test]
fn one_failure_can_stop_the_other_hosts() {
    for keyword in ["any_errors_fatal: true", "max_fail_percentage: 30"] {
        let finished = Scenario::plays(&[&format!("{keyword}, {TWO_TASKS}"), TWO_TASKS]).script("b:one", Fail).run();
        assert_eq!(finished.calls, "a:one b:one c:one", "{keyword}");
        assert_eq!(finished.exit_status, 2);
    }
    let tolerant = Scenario::plays(&[&format!("max_fail_percentage: 40, {TWO_TASKS}")]).script("b:one", Fail).run();
    assert_eq!(tolerant.calls, "a:one b:one c:one a:two c:two");
}

#[test]
fn cleared_errors_bring_an_unreachable_host_back_after_the_others() {
    let play = "tasks: [command: one, meta: clear_host_errors, command: two]";
    let finished = Scenario::plays(&[play]).script("a:one", Unreachable).run();
    assert_eq!(finished.calls, "a:one b:one c:one b:two c:two a:two");
}

#[test]
fn a_looped_include_is_merged_only_if_its_tasks_are_harmless() {
    let calls = |keywords: &str, marking: &str| {
        let items = "['{{ inventory_hostname }}1', '{{ inventory_hostname }}2']";
        let play = format!("{keywords} tasks: [{{include_tasks: each.yml, loop: {items}}}]");
        Scenario::plays(&[&play]).file("each.yml", &format!("- {{command: '{{{{ item }}}}', {marking}}}")).run().calls
    };
    let merged = "a:a1 b:b1 c:c1 a:a2 b:b2 c:c2";
    let in_turn = "a:a1 a:a2 b:b1 b:b2 c:c1 c:c2";
    assert_eq!(calls("", "changed_when: false"), merged);
    assert_eq!(calls("", ""), in_turn);
    assert_eq!(calls("vars: {churten_merge_includes: true},", ""), merged);
    assert_eq!(calls("vars: {churten_merge_includes: true},", "run_once: true"), in_turn);
    assert_eq!(calls("vars: {churten_merge_includes: false},", "changed_when: false"), in_turn);
}
