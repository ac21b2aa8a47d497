//! The flags of Python's `re`.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    pub ignore_case: bool,
    pub multiline: bool,
    pub dot_all: bool,
    pub verbose: bool,
    /// `\w`, `\d` and `\s` match only ASCII, as in a pattern of bytes.
    pub ascii: bool,
}
