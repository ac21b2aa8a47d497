//! A program's arguments, built from options that may not apply.

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct CommandWords(pub(crate) Vec<String>);

impl CommandWords {
    pub(crate) fn new() -> Self {
        Self::default()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn words(mut self, words: impl IntoIterator<Item = impl ToString>) -> Self {
        self.0.extend(words.into_iter().map(|word| word.to_string()));
        self
    }

    pub(crate) fn word(self, word: impl ToString) -> Self {
        self.words([word])
    }

    pub(crate) fn flag(self, flag: &str, applies: bool) -> Self {
        self.words(applies.then_some(flag))
    }

    pub(crate) fn option(self, name: &str, value: Option<impl ToString>) -> Self {
        self.flag(name, value.is_some()).words(value)
    }

    /// The last words, which the program must not take for options.
    pub(crate) fn operands(self, operands: &[impl AsRef<str>]) -> Self {
        let operands = || operands.iter().map(AsRef::as_ref);
        self.flag("--", operands().any(|operand| operand.starts_with('-'))).words(operands())
    }
}

impl IntoIterator for CommandWords {
    type Item = String;
    type IntoIter = std::vec::IntoIter<String>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
