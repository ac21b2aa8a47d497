//! `debconf`: answers one of a package's questions, or shows its answers.

use churten_value::{Map, Value, map};

use crate::host::words::CommandWords;
use crate::module_utils::convert::Choice;
use crate::module_utils::{ModuleCall, ModuleResult, arguments, choices, default, fail, optional, required};

choices!(
    enum Kind {
        Boolean = "boolean",
        Error = "error",
        Multiselect = "multiselect",
        Note = "note",
        Password = "password",
        Seen = "seen",
        Select = "select",
        String = "string",
        Text = "text",
        Title = "title",
    }
);

arguments! {
    struct Args {
        name: String = required().aliases(&["pkg"]),
        question: Option<String> = optional().aliases(&["selection", "setting"]),
        vtype: Option<Kind> = optional(),
        value: Option<Value> = optional().aliases(&["answer"]),
        unseen: bool = default(false),
    }
    together(&["question", "vtype", "value"]);
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    let shown =
        call.tool(call.require("debconf-show")?).args(CommandWords::new().operands(&[&args.name])).succeed()?.stdout;
    let rows = shown.lines().filter_map(|line| line.split_once(':'));
    let mut answers: Map =
        rows.map(|(question, answer)| (question.trim_start_matches('*').trim(), answer.trim())).collect();
    let unchanged = map! { "changed" => false, "msg" => "", "current" => answers.clone() };
    let Some(question) = &args.question else { return Ok(unchanged) };
    let (kind, value) = args
        .vtype
        .zip(args.value.as_ref())
        .ok_or_else(|| fail("when supplying a question you must supply a valid vtype and value"))?;
    let mut choices = value
        .as_list()
        .filter(|_| kind == Kind::Multiselect && !call.rules().debconf_takes_only_text)
        .map(|items| items.iter().map(Value::to_string).collect::<Vec<_>>());
    let stored = match answers.get_str(question) {
        Some(_) if kind == Kind::Password && !call.rules().debconf_always_sets_passwords => {
            Some(password(call, &args.name, question)?)
        }
        answer => answer.map(String::from),
    };
    // The order of choices does not count, and they keep the task's order only in a question that is new.
    choices.iter_mut().filter(|_| stored.is_some()).for_each(|choices| choices.sort());
    let plain = |text: String| if kind == Kind::Boolean { text.to_lowercase() } else { text };
    let wanted = choices.as_ref().map_or_else(|| plain(value.to_string()), |choices| choices.join(", "));
    let is_right = |stored: String| match &choices {
        Some(choices) => {
            let mut stored: Vec<_> = stored.split(',').map(str::trim).collect();
            stored.sort_unstable();
            stored == *choices
        }
        None => plain(stored) == wanted,
    };
    if stored.is_some_and(is_right) {
        return Ok(unchanged);
    }
    let line = [&args.name, question, kind.name(), &wanted].join(" ");
    if line.trim_end().replace("\\\n", "").contains('\n') {
        return Err(fail("An answer must be one line: debconf would take the next for another question."));
    }
    let set = || {
        call.packaging("debconf-set-selections")?
            .args(args.unseen.then_some("-u"))
            .input(format!("{line}\n").into())
            .succeed()
    };
    let printed = if call.check_mode { String::new() } else { set()?.stdout };
    let is_new = !answers.contains_key(question.as_str());
    let wanted = if is_new && call.rules().debconf_takes_only_text { value.to_string() } else { wanted };
    match answers.get(question.as_str()) {
        Some(answer) => answers = map! { question => answer },
        None => {
            answers.insert(question, "");
        }
    }
    let current = map! { question => choices.filter(|_| call.check_mode).map_or(Value::from(wanted), Value::from) };
    let diff = call
        .diff
        .then(|| map! { "before" => answers.clone(), "after" => answers.iter().chain(&current).collect::<Map>() });
    Ok(
        map! { "changed" => true, "msg" => printed, "current" => current, "previous" => answers, "diff" => diff.unwrap_or_default() },
    )
}

/// `debconf-show` leaves passwords out.
fn password(call: &ModuleCall<'_>, package: &str, question: &str) -> ModuleResult<String> {
    let all = call.tool(call.require("debconf-get-selections")?).run()?;
    if !all.succeeded() {
        return Err(fail(format!("Failed to get the value '{question}' from '{package}': {}", all.stderr)));
    }
    let start = format!("{package}\t{question}\tpassword\t");
    Ok(all.stdout.lines().find_map(|line| line.strip_prefix(&start)).unwrap_or_default().into())
}
