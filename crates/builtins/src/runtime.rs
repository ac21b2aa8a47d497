//! What every rendering in a run shares: the settings, the loader, and each template parsed once.

use std::path::Path;
use std::sync::Arc;

use churten_config::{Config, PluginName, settings};
use churten_jinja::{Expression, Mentions, Syntax, Template};
use churten_value::{Result, Str};
use churten_vault::Loader;

use crate::context::{Cache, Comparison, Plugins, Runtime};
use crate::dialect::Dialect;
use crate::plugin_kind::Kind;
use crate::registry;

/// What rendering some text could read, found without rendering it.
#[derive(Debug, Default)]
pub struct PossibleReads {
    /// A lookup, a file test, another template or a Python plugin.
    pub world: bool,
    pub variables: Vec<Str>,
}

/// The filters that take the name of another filter or a test.
const INDIRECT: [&str; 5] = ["map", "select", "reject", "selectattr", "rejectattr"];

fn cached<T>(cache: &Cache<Str, T>, text: &Str, parse: impl FnOnce() -> Result<Arc<T>>) -> Result<Arc<T>> {
    let known = cache.get(text).map(|entry| entry.clone());
    known.unwrap_or_else(|| cache.entry(text.clone()).or_insert_with(parse).clone())
}

impl Runtime {
    pub fn new(config: Arc<Config>, loader: Arc<Loader>, plugins: Option<Arc<dyn Plugins>>) -> Arc<Self> {
        let dialect = Dialect::new(config.ansible_version().release, &config);
        let comparison = config.compared_release().map(|release| Comparison {
            release,
            dialect: Dialect::new(release, &config),
            differences: Default::default(),
        });
        let reads_text = dialect.rules.templates_give_text || comparison.is_some();
        Arc::new(Self {
            dialect,
            comparison,
            text_filters: if reads_text { config.list(settings::STRING_TYPE_FILTERS) } else { Vec::new() },
            allow_embedded_templates: config.flag(settings::ALLOW_EMBEDDED_TEMPLATES),
            config,
            loader,
            plugins,
            templates: Cache::default(),
            expressions: Cache::default(),
            files: Cache::default(),
        })
    }

    /// Whether the lookup is native. Python is not asked.
    pub fn has_lookup(&self, name: &str) -> bool {
        registry::lookup(name).is_some()
    }

    /// Whether a filter, test or lookup is native (`true`) or runs through Python.
    /// `None` if nothing has the name. The error says why it cannot run.
    pub fn is_native(&self, kind: Kind, name: &str) -> Result<Option<bool>> {
        if if kind == Kind::Lookup { self.has_lookup(name) } else { kind.function(name).is_some() } {
            return Ok(Some(self.shadowing(kind, name).is_none()));
        }
        let found = self.plugins.as_ref().map_or(Ok(false), |plugins| plugins.has(kind, name))?;
        Ok(if found { Some(false) } else { None })
    }

    /// A template written in a YAML value.
    pub fn template(&self, text: &Str) -> Result<Arc<Template>> {
        self.template_in(&self.dialect, text)
    }

    pub(crate) fn template_in(&self, dialect: &Dialect, text: &Str) -> Result<Arc<Template>> {
        let lenient_header = dialect.rules.headers_are_lenient;
        let parse =
            || Template::parse(text, &Syntax { literal_backslashes: true, lenient_header, ..Syntax::default() }, None);
        if lenient_header == self.dialect.rules.headers_are_lenient || !text.starts_with('#') {
            cached(&self.templates, text, parse)
        } else {
            parse()
        }
    }

    pub fn expression(&self, text: &Str) -> Result<Arc<Expression>> {
        cached(&self.expressions, text, || Expression::parse(text))
    }

    pub(crate) fn template_file(&self, path: &Path, text: &Str, syntax: &Syntax) -> Result<Arc<Template>> {
        let key = (path.to_owned(), syntax.clone(), text.clone());
        let known = self.files.get(&key).map(|entry| entry.clone());
        known.unwrap_or_else(|| {
            self.files.entry(key).or_insert_with(|| Template::parse(text, syntax, Some(path))).clone()
        })
    }

    /// The Python plugins, if the user's own has taken this name from a native one.
    pub(crate) fn shadowing(&self, kind: Kind, name: &str) -> Option<&dyn Plugins> {
        let name = PluginName::parse(name);
        self.plugins.as_deref().filter(|plugins| name.is_replaceable() && plugins.shadows(kind, name.short))
    }

    /// The text may be a bare expression or a template. Text that is neither fails before it reads anything.
    pub fn may_observe(&self, text: &Str) -> PossibleReads {
        let mut reach = PossibleReads::default();
        if let Ok(expression) = self.expression(text) {
            self.add_reach(expression.mentions(), &mut reach);
        }
        if let Some(Ok(template)) = Syntax::default().could_be_template(text).then(|| self.template(text)) {
            self.add_reach(template.mentions(), &mut reach);
        }
        reach
    }

    fn add_reach(&self, mentions: &Mentions, reach: &mut PossibleReads) {
        let short = |name: &Str| name.rsplit('.').next().unwrap_or_default().to_owned();
        let is_observer = |name: &Str| [Kind::Filter, Kind::Test].iter().any(|kind| kind.observes(name));
        let observes = |kind: Kind, name: &Str| {
            kind.function(name).is_none_or(|function| function.observes()) || self.shadowing(kind, name).is_some()
        };
        let is_indirect = mentions.filters.iter().any(|name| INDIRECT.contains(&&*short(name)));
        reach.world |= mentions.loads
            || mentions.names.iter().any(|name| matches!(&**name, "lookup" | "query" | "q"))
            || mentions.filters.iter().any(|name| observes(Kind::Filter, name))
            || mentions.tests.iter().any(|name| observes(Kind::Test, name))
            || is_indirect && (self.plugins.is_some() || mentions.strings.iter().any(is_observer));
        reach.variables.extend_from_slice(&mentions.names);
        for embedded in mentions.strings.iter().filter(|text| Syntax::default().could_be_template(text)) {
            let inner = self.may_observe(embedded);
            reach.world |= inner.world;
            reach.variables.extend(inner.variables);
        }
    }
}
