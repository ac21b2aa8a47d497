//! The name of a plugin, parted into its collection and its short name.

/// A name such as `sudo`, `ansible.builtin.sudo` or `community.general.doas`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PluginName<'a> {
    pub collection: Option<&'a str>,
    pub short: &'a str,
}

impl<'a> PluginName<'a> {
    /// Ansible's own plugins.
    pub const BUILTIN: &'static str = "ansible.builtin";
    /// The user's own plugins, and then Ansible's.
    pub const LEGACY: &'static str = "ansible.legacy";

    pub fn parse(name: &'a str) -> Self {
        let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '_');
        match name.match_indices('.').nth(1) {
            Some((dot, _)) if name[..dot].split('.').all(is_word) => {
                Self { collection: Some(&name[..dot]), short: &name[dot + 1..] }
            }
            _ => Self { collection: None, short: name },
        }
    }

    /// The short name if it could be one of Ansible's own plugins, and otherwise the whole name.
    pub fn shortest(name: &'a str) -> &'a str {
        Self::parse(name).short_within(&[]).unwrap_or(name)
    }

    /// The short name, if this could be one of Ansible's own plugins or is in one of these collections.
    pub fn short_within(self, collections: &[&str]) -> Option<&'a str> {
        match self.collection {
            None | Some(Self::BUILTIN | Self::LEGACY) => Some(self.short),
            Some(other) if collections.contains(&other) => Some(self.short),
            Some(_) => None,
        }
    }

    /// Whether a plugin of the user's own, with the same short name, would take its place.
    pub fn is_replaceable(self) -> bool {
        matches!(self.collection, None | Some(Self::LEGACY))
    }
}
