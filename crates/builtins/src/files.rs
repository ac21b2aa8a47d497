//! Finds files along a task's search path, and renders template files with the variables that describe them.

use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use churten_config::settings;
use churten_jinja::{Args, Joining, Syntax, Template, calendar, capture, format};
use churten_value::date::DateTime;
use churten_value::{Error, ErrorKind, Map, Origin, Result, Str, Value, path, stray_bytes};
use nix::unistd::{User, gethostname};

use crate::context::Context;
use crate::difference::Subject;
use crate::templar::keep_final_newlines;
use crate::{Runtime, Scope, Templar, recorded_calls};

/// How a template file is read.
#[derive(Clone, Debug, Default)]
pub struct FileOptions {
    pub(crate) syntax: Syntax,
    /// The file's name as the task gave it.
    pub(crate) source: Option<Value>,
    pub(crate) destination: Value,
    pub(crate) variables: Map,
    /// A lookup looks for included files beside the template first, and a task last.
    pub(crate) is_lookup: bool,
    /// For a lookup in the releases whose templates give text. With none, the result is always text.
    pub(crate) joining: Option<Joining>,
}

const DELIMITERS: [&str; 6] = [
    "block_start_string",
    "block_end_string",
    "variable_start_string",
    "variable_end_string",
    "comment_start_string",
    "comment_end_string",
];

const SWITCHES: [&str; 2] = ["trim_blocks", "lstrip_blocks"];

impl FileOptions {
    /// Whether this argument of a `template` task sets the template's syntax.
    pub fn is_syntax(name: &str) -> bool {
        DELIMITERS.contains(&name) || SWITCHES.contains(&name) || name == "newline_sequence"
    }

    /// From the arguments of a `template` task. Those that are not about rendering are left to the caller.
    pub fn from_args(args: &Map) -> Result<Self> {
        let given = |name: &str| args.get(name).filter(|value| !value.is_none());
        let mut syntax = Syntax::default();
        for name in DELIMITERS {
            given(name).map_or(Ok(()), |value| syntax.set(name, &value.to_string().into()))?;
        }
        for name in SWITCHES {
            given(name).map_or(Ok(()), |value| syntax.set(name, &value.to_flag().unwrap_or(false).into()))?;
        }
        if let Some(newline) = given("newline_sequence") {
            syntax.set("newline_sequence", &newline.to_string().replace("\\n", "\n").replace("\\r", "\r").into())?;
        }
        let text = |name| given(name).map(|value| Value::from(value.to_string()));
        Ok(Self { syntax, source: text("src"), destination: text("dest").unwrap_or_default(), ..Self::default() })
    }
}

impl Templar {
    /// The first of `FOLDER/name` and `name` that exists under the task's search path.
    pub fn find_file(&self, folder: &str, name: &str) -> Result<PathBuf> {
        let candidates = self.candidates(folder, name);
        for candidate in &candidates {
            // A closed folder must not pass the turn to another file.
            if path::status(candidate)?.is_some() {
                return Ok(candidate.clone());
            }
        }
        let places: String = candidates.iter().map(|place| format!("\n\t{}", place.display())).collect();
        let searched = if name.starts_with(['/', '~']) { String::new() } else { format!("\nSearched in:{places}") };
        Err(Error::new(
            ErrorKind::NotFound,
            format!("Could not find or access '{name}'{searched} on the Ansible Controller."),
        )
        .with_help("If you are using a module and expect the file to exist on the remote, see the remote_src option."))
    }

    /// As [`Self::find_file`], for a file that need not exist.
    pub(crate) fn find_optional_file(&self, folder: &str, name: &str) -> Result<Option<PathBuf>> {
        match self.find_file(folder, name) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            found => found.map(Some),
        }
    }

    fn candidates(&self, folder: &str, name: &str) -> Vec<PathBuf> {
        if name.starts_with(['/', '~']) {
            return vec![path::absolute(Path::new(&path::expand(name)))];
        }
        let in_folder = !folder.is_empty() && name.split('/').next() != Some(folder);
        let mut candidates = Vec::new();
        for base in self.scope().search_path().into_iter().chain([self.scope().base_dir()]) {
            // A file in a subfolder of a role's tasks also sees the role's own folders.
            if let Some((tasks, role)) = base
                .parent()
                .filter(|parent| parent.ends_with("tasks"))
                .and_then(|tasks| Some((tasks, tasks.parent()?)))
            {
                candidates.extend([role.join(folder).join(name), tasks.join(name)]);
            }
            if in_folder {
                candidates.push(base.join(folder).join(name));
            }
            candidates.push(base.join(name));
        }
        let mut seen = foldhash::HashSet::default();
        candidates.retain(|candidate| seen.insert(candidate.clone()));
        candidates
    }

    /// The text of a rendered file. Bytes that are not UTF-8 come back from [`crate::encoding::encode`].
    pub fn render_file(&self, path: &Path, options: &FileOptions) -> Result<String> {
        let origin = Origin::new(path, 0, 0);
        let text = self.compared(Subject::File, Some(&origin), |templar| {
            let rendered = templar.render_file_lazily(path, options)?;
            let value = templar.store(&rendered).map_err(|error| error.at(&origin))?;
            Ok(value.filter(|value| !value.is_none()).map(|value| value.to_text()).unwrap_or_default().into())
        });
        Ok(text?.to_string())
    }

    pub(crate) fn file_syntax(&self, syntax: &Syntax) -> Syntax {
        Syntax { lenient_header: self.rules().headers_are_lenient, ..syntax.clone() }
    }

    pub(crate) fn render_file_lazily(&self, path: &Path, options: &FileOptions) -> Result<Value> {
        let rules = self.rules();
        let text = self.read_template(path)?;
        let syntax = self.file_syntax(&options.syntax);
        let is_template = if rules.plain_template_files_are_rendered {
            !options.is_lookup || syntax.has_delimiter_after_header(&text)
        } else {
            syntax.could_be_template(&text)
        };
        if !is_template {
            return Ok(text.into());
        }
        let bases = self
            .scope()
            .search_path()
            .into_iter()
            .chain([self.scope().base_dir()])
            .chain(path.parent().map(Path::to_owned));
        let beside = path.parent().filter(|_| options.is_lookup).map(Path::to_owned);
        let folders = Some(beside.into_iter().chain(bases.flat_map(|base| [base.join("templates"), base])).collect());
        let about = TemplateFileVariables {
            path: path.to_owned(),
            options: options.clone(),
            below: self.0.scope.clone(),
            runtime: self.0.runtime.clone(),
            hides_ansible_managed: rules.ansible_managed_hides_variable,
        };
        let mut templar = self.with_variables(about);
        let context: &mut Context = Arc::make_mut(&mut templar.0);
        context.folders = folders;
        let joining = options.joining.unwrap_or(Joining::Text);
        if rules.templates_give_text && joining != Joining::AnyLiteral {
            context.dialect.joining = Joining::TextOrCollection;
        }
        let template = self.runtime().template_file(path, &text, &syntax)?;
        let rendered = if !rules.templates_give_text {
            template.render(&templar, Joining::Values)
        } else if options.is_lookup
            && let Some(value) = templar.single_variable(&text)?
        {
            Ok(value)
        } else {
            templar.render_tracked(&template, &text, joining)
        };
        Ok(keep_final_newlines(capture(rendered)?, &text, &syntax.newline))
    }

    /// A template file, read but not rendered.
    pub fn parse_file(&self, path: &Path, options: &FileOptions) -> Result<Arc<Template>> {
        self.runtime().template_file(path, &self.read_template(path)?, &self.file_syntax(&options.syntax))
    }

    fn read_template(&self, path: &Path) -> Result<Str> {
        let read = |_| {
            self.scope().observe_file(path)?;
            Ok(stray_bytes::decode(&self.runtime().loader.read(path)?).into())
        };
        let text = self.once(|| format!("for the file {}", path.display()), Args::default(), read)?.to_text();
        // A byte order mark is content like any other, but must not hide a header.
        Ok(text
            .strip_prefix('\u{feff}')
            .filter(|rest| rest.starts_with("#jinja2:"))
            .map_or_else(|| text.clone(), Str::from))
    }

    /// A template that another one names. As in Jinja, the name cannot leave the folders that are searched.
    pub(crate) fn load_template(&self, name: &str, syntax: &Syntax) -> Result<Option<Arc<Template>>> {
        let name = Path::new(name.trim_start_matches('/'));
        if name.components().any(|part| part == Component::ParentDir) {
            return Ok(None);
        }
        for folder in self.0.folders.as_deref().unwrap_or(&[self.scope().base_dir()]) {
            let path = folder.join(name);
            self.scope().observe_file(&path)?;
            if path::status(&path)?.is_some_and(|status| status.is_file()) {
                let syntax = Syntax { literal_backslashes: false, ..syntax.clone() };
                return self.runtime().template_file(&path, &self.read_template(&path)?, &syntax).map(Some);
            }
        }
        Ok(None)
    }
}

/// The variables that describe a template file, each worked out when it is read.
struct TemplateFileVariables {
    path: PathBuf,
    options: FileOptions,
    below: Arc<dyn Scope>,
    runtime: Arc<Runtime>,
    hides_ansible_managed: bool,
}

const TEMPLATE_FILE_VARIABLES: [&str; 8] = [
    "template_host",
    "template_path",
    "template_mtime",
    "template_uid",
    "template_run_date",
    "template_destpath",
    "template_fullpath",
    "ansible_managed",
];

impl TemplateFileVariables {
    fn metadata(&self) -> Result<std::fs::Metadata> {
        self.path.metadata().map_err(|error| Error::failed(format!("Cannot read '{}': {error}", self.path.display())))
    }

    fn modified(&self) -> Result<DateTime> {
        let metadata = self.metadata()?;
        calendar::from_seconds(metadata.mtime() as f64 + metadata.mtime_nsec() as f64 / 1e9, false)
    }

    /// The `ansible_managed` setting, which may hold `{file}`, `{host}`, `{uid}`, a time format and templates.
    fn managed(&self) -> Result<Value> {
        let setting = self.runtime.config.text(settings::DEFAULT_MANAGED_STR).unwrap_or_default();
        let fields = [("host", "{{ template_host }}"), ("uid", "{{ template_uid }}"), ("file", "{{ template_path }}")];
        let args =
            crate::Args { positional: Vec::new(), named: fields.map(|(name, text)| (name.into(), text.into())).into() };
        let mut text = format::braces(setting, &args)?;
        if text.contains('%') {
            text = calendar::strftime(&self.modified()?, &text)?;
        }
        Ok(Str::from(text).with_trust(true).into())
    }
}

impl Scope for TemplateFileVariables {
    fn variable(&self, name: &str) -> Result<Option<Value>> {
        if let Some(value) = self.options.variables.get(name) {
            return Ok(Some(value.clone()));
        }
        Ok(Some(match name {
            "template_host" => gethostname().unwrap_or_default().to_string_lossy().into(),
            "template_path" => self.options.source.clone().unwrap_or_else(|| self.path.as_path().into()),
            "template_fullpath" => self.path.as_path().into(),
            "template_destpath" => self.options.destination.clone(),
            "template_mtime" => Value::object(self.modified()?),
            "template_run_date" => {
                recorded_calls::once("now()".into(), Args::default(), |_| Ok(Value::object(calendar::now(false))))?
            }
            "template_uid" => {
                let uid = self.metadata()?.uid();
                User::from_uid(uid.into()).ok().flatten().map_or(uid.into(), |user| user.name.into())
            }
            "ansible_managed" if self.hides_ansible_managed || self.below.variable(name)?.is_none() => {
                self.managed()?
            }
            _ => return Ok(None),
        }))
    }

    fn variable_names(&self) -> Vec<Str> {
        TEMPLATE_FILE_VARIABLES.map(Str::from).into_iter().chain(self.options.variables.variable_names()).collect()
    }
}
