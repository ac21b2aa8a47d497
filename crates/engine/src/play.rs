//! One play: its plan, its hosts, and the batches in which they go through it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use churten_builtins::Templar;
use churten_events::Event;
use churten_playbook::{Keyword, as_items};
use churten_value::{Error, ErrorKind, Map, Notice, Result, Str, Value, map};

use crate::host::{Host, Progress};
use crate::plan::{self, Binder, Block, HandlerGroup, Items, Node, Nodes, Place, flag, number, render_keyword};
use crate::schedule::{Batch, Strategy};
use crate::scope::{Scope, View};
use crate::stage::{Exports, Roster, Stage};

pub(crate) struct BoundPlay {
    pub stage: Arc<Stage>,
    file: PathBuf,
    pub place: Place,
    /// `pre_tasks`; the roles with `tasks`; `post_tasks`.
    pub sections: [Nodes; 3],
    pub handlers: Vec<HandlerGroup>,
    exports: Arc<Exports>,
}

pub(crate) struct Aftermath {
    /// `None` if no host matched.
    pub status: Option<u8>,
    pub ends_playbook: bool,
}

impl BoundPlay {
    /// `when` holds the conditions of the `import_playbook` entries that led here.
    pub fn bind(stage: Arc<Stage>, file: &Path, when: &[Value]) -> Result<Self> {
        let play = &stage.play;
        let unconditional = Place::default().with_outer(&play.keywords);
        let place = unconditional.under(when);
        let mut binder = Binder::new(&stage, Items::default());
        let mut middle = Vec::new();
        for role in &play.roles {
            middle.extend(binder.role_of_play(role, &place)?);
        }
        binder.add_handlers(&play.handlers, &unconditional)?;
        let before = binder.steps(&play.pre_tasks, &place, false)?;
        middle.extend_from_slice(&binder.steps(&play.tasks, &place, false)?);
        let sections = [before, middle.into(), binder.steps(&play.post_tasks, &place, false)?];
        for task in sections.iter().flat_map(|section| plan::tasks_in(section)) {
            let names = task.place.module_defaults.keys().map(Value::to_text);
            for name in names.filter(|name| !name.starts_with("group/")) {
                stage.run.project.action(&name, &[])?;
            }
        }
        let Binder { handlers, exports, .. } = binder;
        *stage.exports.write() = exports.clone();
        Ok(Self { stage, file: file.to_owned(), place, sections, handlers, exports })
    }

    pub fn templar(&self) -> Result<Templar> {
        Ok(Scope::new(&self.stage, View::default())?.templar())
    }

    fn keyword(&self, name: &str, written: &Option<Value>) -> Result<Option<Value>> {
        let Some(written) = written else { return Ok(None) };
        let value =
            render_keyword(name, written, &self.templar()?).map_err(|error| error.with_kind(ErrorKind::Parse))?;
        Ok(value.filter(|value| !value.is_none()))
    }

    /// Works out the play's name, and gives its host patterns.
    pub fn patterns(&self) -> Result<Vec<String>> {
        let (play, run) = (&self.stage.play, &self.stage.run);
        let hosts = self.keyword("hosts", &Some(play.hosts.clone()))?.unwrap_or_default();
        let patterns: Vec<String> =
            as_items(&hosts).iter().flat_map(as_items).map(|pattern| pattern.to_string()).collect();
        // An empty pattern would match every host.
        if patterns.iter().any(|pattern| pattern.trim().is_empty()) {
            let error = Error::parse("Keyword 'hosts' is required, and cannot have empty values.");
            return Err(error.at(play.hosts.origin()).at(&play.origin));
        }
        let (name, notices) = match &play.name {
            Some(name) => self.templar()?.render_lenient(name),
            None => (None, Vec::new()),
        };
        notices.into_iter().for_each(|notice| run.notice(notice));
        *self.stage.name.write() =
            name.filter(Value::is_truthy).map_or_else(|| patterns.join(",").into(), |name| name.to_text());
        Ok(patterns)
    }

    pub fn hosts(&self, patterns: &[String]) -> Result<Vec<Str>> {
        let inventory = self.stage.run.inventory.read();
        let mut names = if patterns.is_empty() { Vec::new() } else { inventory.select(&patterns.join(","))? };
        names.retain(|name| inventory.in_limit(name));
        drop(inventory);
        let order = self.keyword("order", &self.stage.play.order)?;
        match order.as_ref().map(Value::to_text).as_deref() {
            None | Some("inventory") => {}
            Some("reverse_inventory") => names.reverse(),
            Some("sorted") => names.sort(),
            Some("reverse_sorted") => names.sort_by(|a, b| b.cmp(a)),
            Some("shuffle") => fastrand::shuffle(&mut names),
            Some(other) => {
                let error = Error::failed(format!("Invalid 'order' specified for inventory hosts: {other}"));
                return Err(error.at(order.as_ref().and_then(Value::origin)));
            }
        }
        Ok(names)
    }

    pub fn strategy(&self) -> Result<Strategy> {
        let run = &self.stage.run;
        Strategy::named(
            &self.keyword("strategy", &self.stage.play.strategy)?.unwrap_or_else(|| run.config.get("DEFAULT_STRATEGY")),
            run,
        )
    }

    pub fn run(&self) -> Result<Aftermath> {
        let (stage, play, run) = (&self.stage, &self.stage.play, &self.stage.run);
        crate::prompts::ask_all(stage)?;
        let patterns = self.patterns()?;
        let hosts: Vec<Arc<Host>> = self.hosts(&patterns)?.iter().map(|name| run.host(name)).collect();
        let strategy = self.strategy()?;
        let most_failures = self.keyword("max_fail_percentage", &play.max_fail_percentage)?;
        let most_failures = most_failures
            .map(|most| number("max_fail_percentage", &most.to_string().trim_end_matches('%').into()))
            .transpose()?;
        if most_failures.is_some() && strategy != Strategy::Linear {
            run.notice(
                Notice::warning("Using max_fail_percentage with the free strategy is not supported.").at(&play.origin),
            );
        }
        let check_mode =
            self.place.written(Keyword::CheckMode).next().and_then(Value::as_bool).unwrap_or(run.options.check);
        let announce = |hosts: &[Arc<Host>]| {
            let (name, hosts) = (stage.name.read().to_string(), hosts.iter().map(|host| host.name.clone()).collect());
            let (pattern, origin, lockstep) = (patterns.join(","), play.origin.clone(), strategy == Strategy::Linear);
            run.emit(&Event::PlayStart(&churten_events::Play {
                id: run.id(),
                name,
                pattern,
                origin,
                check_mode,
                lockstep,
                hosts,
            }));
        };
        let mut aftermath = Aftermath { status: None, ends_playbook: false };
        if hosts.is_empty() {
            announce(&[]);
            run.emit(&Event::NoHostsMatched);
        }
        run.links.set_local_folder(&stage.base);
        for host in &hosts {
            let mut standing = host.standing.lock();
            (standing.failed, standing.play) =
                (standing.struck, Progress { removed: standing.struck, ..Progress::default() });
        }
        for members in self.batches(&hosts)? {
            *stage.roster.lock() = Roster::new(hosts.clone(), members.to_vec());
            *stage.exports.write() = self.exports.clone();
            announce(members);
            let lost = || {
                members
                    .iter()
                    .filter(|host| Some(host.standing.lock()).is_some_and(|it| it.struck || it.unreachable))
                    .count()
            };
            let (lost_before, batch) = (lost(), Batch::new(stage, members, strategy, most_failures, &self.handlers));
            batch.run_through(&self.plan()?)?;
            members.iter().map(|host| host.standing.lock()).for_each(|mut standing| standing.struck |= standing.failed);
            let is_aborted = batch.aborted.load(Ordering::Relaxed);
            aftermath.status = Some(if is_aborted { 2 } else { self.status() });
            aftermath.ends_playbook = is_aborted || lost().saturating_sub(lost_before) == members.len();
            if aftermath.ends_playbook || batch.play_ended.load(Ordering::Relaxed) || run.is_stopping() {
                break;
            }
        }
        Ok(aftermath)
    }

    fn status(&self) -> u8 {
        let of_host = |host: &Arc<Host>| match &*host.standing.lock() {
            standing if standing.unreachable => 4,
            standing if standing.failed => 2,
            _ => 0,
        };
        self.stage.run.known_hosts().iter().map(of_host).max().unwrap_or(0)
    }

    fn batches<'h>(&self, hosts: &'h [Arc<Host>]) -> Result<Vec<&'h [Arc<Host>]>> {
        let size = |written: &Value| -> Result<usize> {
            let size = match written.as_str().and_then(|text| text.strip_suffix('%')) {
                Some(share) => ((number("serial", &share.into())? / 100.0 * hosts.len() as f64) as usize).max(1),
                None => number("serial", written)? as usize,
            };
            Ok(if size == 0 { hosts.len() } else { size })
        };
        let sizes = self
            .keyword("serial", &self.stage.play.serial)?
            .iter()
            .flat_map(as_items)
            .map(|it| size(&it))
            .collect::<Result<Vec<_>>>()?;
        let (mut batches, mut rest) = (Vec::new(), hosts);
        while !rest.is_empty() {
            let size = sizes.get(batches.len()).or(sizes.last()).map_or(rest.len(), |size| rest.len().min(*size));
            batches.push(&rest[..size]);
            rest = &rest[size..];
        }
        Ok(batches)
    }

    /// What a batch goes through: the play's opening, then each section with its flush of handlers.
    fn plan(&self) -> Result<Nodes> {
        let (run, binder) = (&self.stage.run, Binder::new(&self.stage, Items::default()));
        let forced = self
            .keyword("force_handlers", &self.stage.play.force_handlers)?
            .map(|value| flag("force_handlers", &value))
            .transpose()?;
        let mut body = Vec::new();
        for section in &self.sections {
            let section = plan::select(section, &binder)?;
            match forced.unwrap_or_else(|| run.config.flag("DEFAULT_FORCE_HANDLERS")) {
                true => body.push(Node::Block(Arc::new(Block {
                    body: section,
                    always: [Node::Flush].into(),
                    ..Block::default()
                }))),
                false => body.extend(section.iter().cloned().chain([Node::Flush])),
            }
        }
        let mut start_at = run.start_at.lock();
        if let Some(pattern) = start_at.as_ref() {
            let Some(rest) = plan::start_at(&body, pattern)? else { return Ok(Nodes::default()) };
            (body, *start_at) = (rest.to_vec(), None);
        }
        let opening: Vec<Node> = self.gathering(&binder)?.into_iter().chain(self.validation(&binder)?).collect();
        Ok(plan::select(&opening, &binder)?.iter().cloned().chain(body).collect())
    }

    fn gathering(&self, binder: &Binder<'_>) -> Result<Option<Node>> {
        let play = &self.stage.play;
        let asked =
            self.keyword("gather_facts", &play.gather_facts)?.map(|value| flag("gather_facts", &value)).transpose()?;
        if !asked.unwrap_or(self.stage.run.config.text("DEFAULT_GATHERING") != Some("explicit")) {
            return Ok(None);
        }
        let options = [
            ("gather_subset", &play.gather_subset),
            ("gather_timeout", &play.gather_timeout),
            ("fact_path", &play.fact_path),
        ];
        let mut task = churten_playbook::Task {
            name: Some("Gathering Facts".into()),
            action: "gather_facts".into(),
            origin: play.origin.clone(),
            args: options.into_iter().filter_map(|(name, value)| Some((name, value.clone()?))).collect(),
            ..Default::default()
        };
        task.keywords.tags.extend(play.keywords.tags.is_empty().then(|| "always".into()));
        task.keywords.set(Keyword::RunOnce, false);
        Ok(Some(Node::Gather(binder.task(&Arc::new(task), &self.place, false)?)))
    }

    fn validation(&self, binder: &Binder<'_>) -> Result<Option<Node>> {
        let Some(wanted) = self
            .keyword("validate_argspec", &self.stage.play.validate_argspec)?
            .filter(|wanted| wanted.to_flag() != Some(false))
        else {
            return Ok(None);
        };
        let name = if wanted.to_flag().is_some() { self.stage.name.read().clone() } else { wanted.to_text() };
        let files = ["meta.yml", "meta.yaml", "meta.json"].map(|suffix| self.file.with_extension(suffix));
        let missing = |what: String| Error::failed(what).at(wanted.origin()).at(&self.stage.play.origin);
        let file = files.iter().find(|file| file.is_file());
        let file = file
            .ok_or_else(|| missing(format!("A playbook meta file is required. Considered: {}", files[0].display())))?;
        let all = self.stage.run.project.variables(file)?;
        let specification =
            ["argument_specs", &name, "options"].iter().try_fold(&all, |table: &Map, key| table.get(*key)?.as_map());
        let specification =
            specification.ok_or_else(|| missing(format!("No argument spec named '{name}' in {}.", file.display())))?;
        let context =
            map! { "type" => "play", "name" => &name, "argument_spec_name" => &name, "path" => file.as_path() };
        let args = map! { "argument_spec" => specification.clone(), "validate_args_context" => context };
        binder
            .validation(
                format!("Validating arguments against arg spec {name}"),
                args,
                self.stage.play.keywords.tags.is_empty(),
                &self.place,
            )
            .map(Some)
    }
}
