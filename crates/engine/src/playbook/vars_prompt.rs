//! Asks the questions of a play's `vars_prompt`.

use std::sync::Arc;

use churten_builtins::Templar;
use churten_playbook::Prompt;
use churten_value::{Error, Notice, Result, Str, Value, map};

use crate::context::RunContext;
use crate::keywords::to_flag;
use crate::vars::{PlayContext, Scope, Viewpoint};

pub(super) fn ask_all(play: &Arc<PlayContext>) -> Result<()> {
    for prompt in &play.written.vars_prompt {
        let templar = Scope::new(play, Viewpoint::default())?.templar();
        let name = templar.render(&prompt.name)?.unwrap_or_default().to_text();
        if !play.run.options.extra_vars.contains_key(name.as_str()) {
            let answer = ask(&play.run, prompt, &name, &templar)?;
            play.vars.write().insert(name, answer);
        }
    }
    Ok(())
}

fn ask(run: &RunContext, prompt: &Prompt, name: &str, templar: &Templar) -> Result<Str> {
    let read = |written: &Option<Value>| written.as_ref().map_or(Ok(None), |written| templar.render(written));
    let switch = |name, written, usual| read(written)?.map_or(Ok(usual), |value| to_flag(name, &value));
    let default = read(&prompt.default)?;
    let private = switch("private", &prompt.private, true)?;
    let question = read(&prompt.prompt)?.map_or_else(|| name.into(), |text| text.to_string());
    let question =
        default.as_ref().map_or_else(|| format!("{question}: "), |default| format!("{question} [{default}]: "));
    let once = |question: &str| {
        run.console
            .ask(question, private)?
            .ok_or_else(|| Error::failed(format!("The input ended before '{name}' was given.")))
    };
    run.sink.flush();
    let typed = loop {
        if !run.console.is_interactive() {
            run.notice(Notice::warning("Not prompting as we are not in interactive mode"));
            break None;
        }
        let typed = once(&question)?;
        if !switch("confirm", &prompt.confirm, false)? || once(&format!("confirm {question}"))? == typed {
            break Some(typed);
        }
        run.say(0, || "***** VALUES ENTERED DO NOT MATCH ****".into());
    };
    let mut answer = match typed {
        Some(typed) if !typed.is_empty() || default.is_none() => {
            if private {
                churten_vault::secrets::register(&typed);
            }
            typed.into()
        }
        _ => default.unwrap_or_default().to_text(),
    };
    if let Some(scheme) = read(&prompt.encrypt)? {
        let given = map! { "text" => answer.with_trust(false), "scheme" => scheme, "salt" => read(&prompt.salt)?, "size" => read(&prompt.salt_size)? };
        let hash = Str::from("text | password_hash(scheme | replace('_crypt', ''), salt=salt, salt_size=size)")
            .with_trust(true);
        answer = Templar::new(&run.runtime, Arc::new(given))
            .evaluate(&hash)
            .map_err(|error| error.at(prompt.name.origin()))?
            .to_text();
    }
    Ok(answer.with_trust(!switch("unsafe", &prompt.untrusted, false)?))
}
