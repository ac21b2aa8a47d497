//! `async_status`: reads or removes the file that a job leaves.

use std::path::PathBuf;

use churten_value::{Value, json, map};

use crate::module_utils::{Context, ModuleCall, ModuleResult, arguments, choices, default, fail, required, text};

choices!(
    enum Mode {
        Status = "status",
        Cleanup = "cleanup",
    }
);

arguments! {
    struct Args {
        jid: String = required(),
        mode: Mode = default("status"),
    }
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let Args { jid, mode } = call.arguments()?;
    let folder = PathBuf::from(call.expand(call.async_dir.as_deref().unwrap_or("~/.ansible_async")));
    let file = folder.join(&jid);
    let mut result = map! { "started" => mode == Mode::Status, "finished" => false, "stdout" => "", "stderr" => "", "ansible_job_id" => jid };
    result.insert(if mode == Mode::Status { "results_file" } else { "erased" }, text(&file));
    if !file.exists() {
        return Err(fail("could not find job").with("started", true).with("finished", true).over(&result));
    }
    if mode == Mode::Cleanup {
        std::fs::remove_file(&file).cannot("remove", &file)?;
    } else if let Ok(Value::Map(recorded)) = json::parse(&std::fs::read_to_string(&file).cannot("read", &file)?) {
        result.update(&recorded);
        result.insert("started", true);
        result.insert(
            "finished",
            !recorded.contains_key("started") || recorded.get("finished").is_some_and(Value::is_truthy),
        );
    }
    Ok(result)
}
