//! What the table says of one setting, and the typed key by which code reads it.

use std::marker::PhantomData;

/// How a setting's text becomes a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Text,
    Flag,
    Integer,
    Float,
    /// Words between commas.
    List,
    Path,
    /// Paths between commas.
    PathList,
    /// Paths between colons.
    SearchPath,
}

impl Kind {
    pub fn ansible_name(self) -> &'static str {
        match self {
            Self::Text => "string",
            Self::Flag => "boolean",
            Self::Integer => "integer",
            Self::Float => "float",
            Self::List => "list",
            Self::Path => "path",
            Self::PathList => "pathlist",
            Self::SearchPath => "pathspec",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Works,
    /// It tunes something that Churten does not have, so no result depends on it.
    Harmless,
    /// It has no effect, and a value other than the default gets a warning with this reason.
    Warned(&'static str),
    /// It works under the rules of the releases that have it, and is not read under the others.
    Removed,
}

impl Support {
    pub fn sentence(self) -> String {
        match self {
            Self::Works => "It works in Churten.".into(),
            Self::Harmless => "No result of Churten's depends on it.".into(),
            Self::Warned(reason) => format!("It has no effect in Churten: {reason}."),
            Self::Removed => "Churten reads it only when it follows an older release that has it.".into(),
        }
    }
}

/// In each list of names, the last that is set wins.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub name: &'static str,
    pub kind: Kind,
    pub support: Support,
    /// As a user would write it. `{home}` stands for `ANSIBLE_HOME`.
    pub default: Option<&'static str>,
    /// Each is `section.key`.
    pub ini: &'static [&'static str],
    pub env: &'static [&'static str],
    pub vars: &'static [&'static str],
    /// Empty when any value is allowed.
    pub choices: &'static [&'static str],
    /// Its value is never shown.
    pub is_secret: bool,
    /// Under an older release it has another default, which a value that the user gives replaces.
    pub default_depends_on_release: bool,
}

impl Setting {
    pub(crate) const fn new(name: &'static str, kind: Kind, support: Support) -> Self {
        Self {
            name,
            kind,
            support,
            default: None,
            ini: &[],
            env: &[],
            vars: &[],
            choices: &[],
            is_secret: false,
            default_depends_on_release: false,
        }
    }

    pub(crate) const fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    pub(crate) const fn or(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self }
    }

    pub(crate) const fn ini(self, ini: &'static [&'static str]) -> Self {
        Self { ini, ..self }
    }

    pub(crate) const fn env(self, env: &'static [&'static str]) -> Self {
        Self { env, ..self }
    }

    pub(crate) const fn vars(self, vars: &'static [&'static str]) -> Self {
        Self { vars, ..self }
    }

    pub(crate) const fn secret(self, is_secret: bool) -> Self {
        Self { is_secret, ..self }
    }

    pub(crate) const fn default_depends_on_release(self, default_depends_on_release: bool) -> Self {
        Self { default_depends_on_release, ..self }
    }

    pub(crate) const fn one_of(self, choices: &'static [&'static str]) -> Self {
        Self { choices, ..self }
    }
}

/// Names one setting. `T` is one of [`types`], and says which of `Config`'s methods can read it.
#[derive(Clone, Copy, Debug)]
pub struct Key<T> {
    untyped: AnyKey,
    value_type: PhantomData<T>,
}

/// Names one setting, whatever its type.
#[derive(Clone, Copy, Debug)]
pub struct AnyKey {
    /// The setting's position in the whole table.
    pub(crate) index: usize,
    pub setting: &'static Setting,
}

impl<T> Key<T> {
    pub(crate) const fn new(index: usize, setting: &'static Setting) -> Self {
        Self { untyped: AnyKey { index, setting }, value_type: PhantomData }
    }

    pub const fn any(self) -> AnyKey {
        self.untyped
    }
}

impl<T> From<Key<T>> for AnyKey {
    fn from(key: Key<T>) -> Self {
        key.untyped
    }
}

/// One type for each [`Kind`]. The kinds that are read alike share one.
pub mod types {
    #[derive(Clone, Copy, Debug)]
    pub enum Text {}
    #[derive(Clone, Copy, Debug)]
    pub enum Flag {}
    #[derive(Clone, Copy, Debug)]
    pub enum Integer {}
    #[derive(Clone, Copy, Debug)]
    pub enum Float {}
    #[derive(Clone, Copy, Debug)]
    pub enum List {}
    pub type Path = Text;
    pub type PathList = List;
    pub type SearchPath = List;
}

/// Makes one part of the table, and a constant [`Key`] for each of its rows.
macro_rules! define_settings {
    (first_index = $first:expr; $($key:ident($kind:ident, $support:expr) $(.$method:ident($argument:expr))*;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms, reason = "the names are Ansible's")]
        enum Row {
            $($key),*
        }

        // It is an array and no reference to one, of which each crate that uses a key would get its own copy.
        pub(super) static SETTINGS: [$crate::definition::Setting; [$(Row::$key),*].len()] = [$(
            $crate::definition::Setting::new(stringify!($key), $crate::definition::Kind::$kind, $support)
                $(.$method($argument))*
        ),*];

        $(pub const $key: $crate::definition::Key<$crate::definition::types::$kind> =
            $crate::definition::Key::new($first + Row::$key as usize, &SETTINGS[Row::$key as usize]);)*
    };
}

pub(crate) use define_settings;
