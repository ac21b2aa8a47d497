//! Completes a play's plan with the tasks that nobody writes: gathering facts, validating arguments and flushing handlers.

use std::sync::Arc;

use churten_config::settings;
use churten_playbook::Keyword;
use churten_value::{Error, Map, Result, Value, map};

use super::loaded_play::LoadedPlay;
use crate::load::{PlanLoader, select_by_tags, start_at};
use crate::plan::{Block, Node, Nodes};

/// What a batch goes through: the play's opening, then each section with its flush of handlers.
pub(super) fn whole_plan(loaded: &LoadedPlay) -> Result<Nodes> {
    let run = &loaded.play.run;
    let loader = loaded.loader();
    let force_handlers = loaded.flag("force_handlers", loaded.play.written.force_handlers.as_ref())?;
    let mut body = Vec::new();
    for whole_section in &loaded.sections {
        let section = select_by_tags(whole_section, &loader)?;
        if force_handlers.unwrap_or_else(|| run.config.flag(settings::DEFAULT_FORCE_HANDLERS)) {
            let section = if whole_section.is_empty() { [Node::Noop].into() } else { section };
            let block = Block { body: section, always: [Node::FlushHandlers].into(), ..Block::default() };
            body.push(Node::Block(Arc::new(block)));
        } else {
            body.extend_from_slice(&section);
            body.push(Node::FlushHandlers);
        }
    }
    let mut start_at_task = run.progress.start_at_task.lock();
    if let Some(pattern) = start_at_task.as_ref() {
        let Some(rest) = start_at(&body, pattern)? else { return Ok(Nodes::default()) };
        body = rest.to_vec();
        *start_at_task = None;
    }
    let opening: Vec<Node> = gathering(loaded, &loader)?.into_iter().chain(validation(loaded, &loader)?).collect();
    Ok(select_by_tags(&opening, &loader)?.iter().cloned().chain(body).collect())
}

fn gathering(loaded: &LoadedPlay, loader: &PlanLoader<'_>) -> Result<Option<Node>> {
    let play = &loaded.play.written;
    let is_implicit = loaded.play.run.config.text(settings::DEFAULT_GATHERING) != Some("explicit");
    if !loaded.flag("gather_facts", play.gather_facts.as_ref())?.unwrap_or(is_implicit) {
        return Ok(None);
    }
    let config = &loaded.play.run.config;
    let options = [
        ("gather_subset", &play.gather_subset, settings::DEFAULT_GATHER_SUBSET.any()),
        ("gather_timeout", &play.gather_timeout, settings::DEFAULT_GATHER_TIMEOUT.any()),
        ("fact_path", &play.fact_path, settings::DEFAULT_FACT_PATH.any()),
    ];
    let mut args = Map::new();
    for (name, keyword, setting) in options {
        if let Some(value) = keyword {
            args.insert(name, value);
        } else if config.rules().gathering_has_settings && !config.is_default(setting) {
            args.insert(name, config.get(setting));
        }
    }
    let mut task = churten_playbook::Task {
        name: Some("Gathering Facts".into()),
        action: "gather_facts".into(),
        origin: play.origin.clone(),
        args,
        ..Default::default()
    };
    if play.keywords.tags.is_empty() {
        task.keywords.tags.push("always".into());
    }
    task.keywords.set(Keyword::RunOnce, false);
    Ok(Some(Node::GatherFacts(loader.load_task(&Arc::new(task), &loaded.context, false)?)))
}

fn validation(loaded: &LoadedPlay, loader: &PlanLoader<'_>) -> Result<Option<Node>> {
    let play = &loaded.play;
    let Some(wanted) = loaded.keyword("validate_argspec", play.written.validate_argspec.as_ref())? else {
        return Ok(None);
    };
    let missing = |what: String| Error::failed(what).at(wanted.origin()).at(&play.written.origin);
    let name = match &wanted {
        Value::Bool(false) => return Ok(None),
        Value::Bool(true) => match loaded.keyword("name", play.written.name.as_ref())? {
            Some(name) if name.is_truthy() => name.to_text(),
            _ => {
                let mend = "Name the play, or give validate_argspec the name of an argument spec.";
                return Err(missing("A play name is required when validate_argspec is True.".into()).with_help(mend));
            }
        },
        name => name.to_text(),
    };
    let files = ["meta.yml", "meta.yaml", "meta.json"].map(|suffix| loaded.file.with_extension(suffix));
    let Some(file) = files.iter().find(|file| file.is_file()) else {
        return Err(missing(format!("A playbook meta file is required. Considered: {}", files[0].display())));
    };
    let content = play.run.project.variables(file)?;
    let keys = ["argument_specs", &name, "options"];
    let Some(specification) = keys.iter().try_fold(&content, |table: &Map, key| table.get(*key)?.as_map()) else {
        return Err(missing(format!("No argument spec named '{name}' in {}.", file.display())));
    };
    let subject = map! { "type" => "play", "name" => &name, "argument_spec_name" => &name, "path" => file.as_path() };
    let args = map! { "argument_spec" => specification.clone(), "validate_args_context" => subject };
    let title = format!("Validating arguments against arg spec {name}");
    Ok(Some(loader.validation_task(title, args, play.written.keywords.tags.is_empty(), &loaded.context)?))
}
