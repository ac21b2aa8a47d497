//! How a value is laid out when it is written as YAML.

/// The arguments of PyYAML's `dump`. The default is block style with sorted keys and Unicode left as it is.
#[derive(Clone, Debug)]
pub struct Style {
    pub indent: i32,
    /// Where long lines are folded; negative for never.
    pub width: i32,
    /// Whether collections are written in brackets. `None`: those that hold only scalars.
    pub flow: Option<bool>,
    /// One of `'`, `"`, `|` and `>`, for every scalar.
    pub scalar_style: Option<char>,
    /// Write text of several lines as a literal block.
    pub literal_blocks: bool,
    pub sort_keys: bool,
    pub allow_unicode: bool,
    pub canonical: bool,
    pub explicit_start: bool,
    pub explicit_end: bool,
    /// Write vaulted text as a `!vault` block and leave it encrypted.
    pub keep_vaulted: bool,
    /// Write a value whose identity appears again with an anchor, and then as an alias.
    pub anchors: bool,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            indent: 2,
            width: 80,
            flow: Some(false),
            scalar_style: None,
            literal_blocks: false,
            sort_keys: true,
            allow_unicode: true,
            canonical: false,
            explicit_start: false,
            explicit_end: false,
            keep_vaulted: false,
            anchors: false,
        }
    }
}
