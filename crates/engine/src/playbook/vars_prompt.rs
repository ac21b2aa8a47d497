//! Asks the questions of a play's `vars_prompt`.

use std::sync::Arc;

use churten_builtins::Templar;
use churten_events::Event;
use churten_playbook::Prompt;
use churten_value::{Error, Notice, Origin, Result, Str, Value, map};

use crate::context::RunContext;
use crate::journal::Journal;
use crate::keywords::to_flag;
use crate::vars::{PlayContext, Scope, Viewpoint};

pub(super) fn ask_all(play: &Arc<PlayContext>, journal: Option<&Journal>) -> Result<()> {
    for prompt in &play.written.vars_prompt {
        let templar = Scope::new(play, Viewpoint::default())?.templar();
        let name = templar.render(&prompt.name)?.unwrap_or_default().to_text();
        if !play.run.options.extra_vars.contains_key(name.as_str()) {
            let answer = ask(&play.run, &rendered(prompt, &name, &templar)?, prompt.name.origin(), journal)?;
            play.vars.write().insert(name, answer);
        }
    }
    Ok(())
}

fn rendered(prompt: &Prompt, name: &Str, templar: &Templar) -> Result<churten_events::Prompt> {
    let read = |written: &Option<Value>| written.as_ref().map_or(Ok(None), |written| templar.render(written));
    let switch = |name, written, usual| read(written)?.map_or(Ok(usual), |value| to_flag(name, &value));
    Ok(churten_events::Prompt {
        name: name.clone(),
        question: read(&prompt.prompt)?.map_or_else(|| name.to_string(), |text| text.to_string()),
        default: read(&prompt.default)?,
        private: switch("private", &prompt.private, true)?,
        confirm: switch("confirm", &prompt.confirm, false)?,
        encrypt: read(&prompt.encrypt)?,
        salt: read(&prompt.salt)?,
        salt_size: read(&prompt.salt_size)?,
        untrusted: switch("unsafe", &prompt.untrusted, false)?,
    })
}

fn ask(
    run: &RunContext,
    prompt: &churten_events::Prompt,
    origin: Option<&Origin>,
    journal: Option<&Journal>,
) -> Result<Str> {
    let churten_events::Prompt { name, question, default, private, .. } = prompt;
    let question =
        default.as_ref().map_or_else(|| format!("{question}: "), |default| format!("{question} [{default}]: "));
    let once = |question: &str| {
        run.console
            .ask(question, *private)?
            .ok_or_else(|| Error::failed(format!("The input ended before '{name}' was given.")))
    };
    run.emit(&Event::VarsPrompt(prompt));
    run.sink.flush();
    let typed = loop {
        if !run.console.is_interactive() {
            run.notice(Notice::warning("Not prompting as we are not in interactive mode"));
            break None;
        }
        let typed = once(&question)?;
        if !prompt.confirm || once(&format!("confirm {question}"))? == typed {
            break Some(typed);
        }
        run.say(0, || "***** VALUES ENTERED DO NOT MATCH ****".into());
    };
    let mut answer: Str = match typed {
        Some(typed) if !typed.is_empty() || default.is_none() => typed.into(),
        _ => default.clone().unwrap_or_default().to_text(),
    };
    if *private && (default.is_some() || run.console.is_interactive()) {
        churten_vault::secrets::register(&answer);
    }
    if let Some(scheme) = &prompt.encrypt {
        let given = map! {
            "text" => answer.with_trust(false), "scheme" => scheme, "salt" => prompt.salt.clone(), "size" => prompt.salt_size.clone(),
        };
        let hash = Str::from("text | password_hash(scheme | replace('_crypt', ''), salt=salt, salt_size=size)")
            .with_trust(true);
        answer = Templar::new(&run.runtime, Arc::new(given.clone()))
            .evaluate(&hash)
            .map_err(|error| error.at(origin))?
            .to_text();
        if let Some(journal) = journal {
            answer = journal.steady_hash(name, &given.into(), answer)?;
        }
    }
    Ok(answer.with_trust(!prompt.untrusted))
}
