//! The `!vault` values of a YAML file: shows them as plain text, and encrypts what an edit has changed.

use churten_value::yaml::Scalar;
use churten_value::{Error, Notice, Notices, Result};
use churten_vault::{Envelope, Key, Keyring, is_encrypted};

use super::layout::{Replacement, Spelling, YamlFile, is_tagged};

/// A shorter secret could be part of any comment.
const SHORTEST_SEARCHED: usize = 4;

pub struct InlineValues {
    file: YamlFile,
    values: Vec<OpenedValue>,
}

struct OpenedValue {
    /// Among the file's scalars.
    index: usize,
    plain: Vec<u8>,
    /// With the value's own id.
    key: Key,
}

pub type Seal<'a> = &'a dyn Fn(&[u8], &Key) -> Result<String>;

fn describe(scalar: &Scalar) -> String {
    format!("'{}' (line {})", scalar.path[1..].join("."), scalar.line)
}

impl InlineValues {
    /// A value stays closed, with a warning, if it has an id for which no password was given.
    pub fn open(data: &[u8], keyring: &Keyring, notices: &dyn Notices) -> Result<Self> {
        let none = || Error::failed("Input is not vault encrypted data, and holds no !vault value.");
        if !data.windows("!vault".len()).any(|bytes| bytes == b"!vault") {
            return Err(none());
        }
        let file = YamlFile::parse(data)?;
        let mut values = Vec::new();
        let mut closed = Vec::new();
        for (index, scalar) in file.scalars.iter().enumerate().filter(|(_, scalar)| is_tagged(scalar)) {
            let explain = |error: Error| error.context(format!("The value {}", describe(scalar)));
            let id = Envelope::parse(scalar.text.as_bytes()).map_err(explain)?.id.unwrap_or("default".into());
            match keyring.decrypt(scalar.text.as_bytes()) {
                Ok((plain, key)) => values.push(OpenedValue { index, plain, key: Key { id, ..key.clone() } }),
                Err(error) if keyring.keys.iter().any(|key| key.id == id) => return Err(explain(error)),
                Err(error) => closed.push((scalar, id, explain(error))),
            }
        }
        if values.is_empty() {
            return Err(closed.into_iter().next().map_or_else(none, |(_, _, error)| error));
        }
        for (scalar, id, _) in closed {
            let message =
                format!("The value {} is left as it is: no password for the id '{id}' was given.", describe(scalar));
            notices.notice(Notice::warning(message));
        }
        Ok(Self { file, values })
    }

    /// The file with plain text after each `!vault`. A value that is not text stays encrypted.
    pub fn plain_text(&self) -> Result<String> {
        let shown = |value: &OpenedValue| {
            Some(Replacement { index: value.index, text: String::from_utf8(value.plain.clone()).ok()?, earlier: None })
        };
        self.file.rewrite(&self.values.iter().filter_map(shown).collect::<Vec<_>>())
    }

    pub fn rekeyed(&self, key: &Key, seal: Seal<'_>) -> Result<String> {
        let sealed = |value: &OpenedValue| {
            let earlier = Some(self.spelling_of(value).for_other_text());
            Ok(Replacement { index: value.index, text: seal(&value.plain, key)?, earlier })
        };
        self.file.rewrite(&self.values.iter().map(sealed).collect::<Result<Vec<_>>>()?)
    }

    pub fn first_key(&self) -> Option<&Key> {
        self.values.first().map(|value| &value.key)
    }

    /// The key that all the values have, if there is just one.
    pub fn only_key(&self) -> Option<&Key> {
        let first = self.first_key()?;
        let is_same = |value: &OpenedValue| value.key.id == first.id && value.key.password == first.password;
        if self.values.iter().all(is_same) { Some(first) } else { None }
    }

    fn scalar_of(&self, value: &OpenedValue) -> &Scalar {
        &self.file.scalars[value.index]
    }

    fn spelling_of(&self, value: &OpenedValue) -> Spelling {
        self.file.spelling(self.scalar_of(value)).1
    }

    /// What is saved after an edit of [`Self::plain_text`]. `new_key` is for the values that were not there before.
    pub fn encrypt_edited(
        &self,
        edited: &[u8],
        new_key: &dyn Fn() -> Result<Key>,
        seal: Seal<'_>,
        notices: &dyn Notices,
    ) -> Result<String> {
        let edited = YamlFile::parse(edited)?;
        self.refuse_secrets_in_comments(&edited)?;
        let unchanged = self.find_unchanged(&edited);
        let mut replacements = Vec::new();
        for (index, scalar) in edited.scalars.iter().enumerate() {
            if let Some(value) = unchanged[index] {
                let text = self.scalar_of(value).text.clone();
                replacements.push(Replacement { index, text, earlier: Some(self.spelling_of(value)) });
                continue;
            }
            let is_gone = |value: &&OpenedValue| !unchanged.iter().flatten().any(|kept| kept.index == value.index);
            let replaced = self.values.iter().filter(|value| self.scalar_of(value).path == scalar.path).find(is_gone);
            let copied = self.values.iter().find(|value| value.plain == scalar.text.as_bytes());
            let earlier = replaced.or(copied);
            if !is_tagged(scalar) && (earlier.is_none() || self.may_stay_plain(scalar)) {
                continue;
            }
            let refusal = |reason: &str| Error::failed(format!("The value {} {reason}.", describe(scalar)));
            if is_encrypted(scalar.text.as_bytes()) {
                Envelope::parse(scalar.text.as_bytes()).map_err(|_| refusal("is vault text that is damaged"))?;
                continue;
            }
            if scalar.text.is_empty() {
                return Err(refusal("is empty, so there is nothing to encrypt"));
            }
            if scalar.tag.is_none() {
                notices.notice(Notice::warning(format!(
                    "The value {} had lost its !vault, and was encrypted.",
                    describe(scalar)
                )));
            } else if !is_tagged(scalar) {
                return Err(refusal("was secret, and has another tag than !vault"));
            }
            let key = earlier.map_or_else(new_key, |value| Ok(value.key.clone()))?;
            let spelling = replaced.map(|value| self.spelling_of(value).for_other_text());
            replacements.push(Replacement { index, text: seal(scalar.text.as_bytes(), &key)?, earlier: spelling });
        }
        edited.rewrite(&replacements)
    }

    /// For each scalar of the edited file, the value that it still is: in the same place, or else moved.
    fn find_unchanged(&self, edited: &YamlFile) -> Vec<Option<&OpenedValue>> {
        let mut unchanged = vec![None; edited.scalars.len()];
        let mut rest: Vec<&OpenedValue> = self.values.iter().collect();
        for may_have_moved in [false, true] {
            for (found, scalar) in unchanged.iter_mut().zip(&edited.scalars) {
                let is_same = |value: &&OpenedValue| {
                    value.plain == scalar.text.as_bytes()
                        && (may_have_moved || self.scalar_of(value).path == scalar.path)
                };
                if found.is_none() && is_tagged(scalar) {
                    *found = rest.iter().position(is_same).map(|at| rest.remove(at));
                }
            }
        }
        unchanged
    }

    /// Whether an untagged scalar gives nothing away, though it has a secret's place or text.
    fn may_stay_plain(&self, scalar: &Scalar) -> bool {
        let is_at_secret = self.values.iter().any(|value| self.scalar_of(value).path == scalar.path);
        // An item of a list may have moved up into a secret's place.
        let is_in_list = scalar.path.last().is_some_and(|place| place.parse::<usize>().is_ok());
        let was_plain = self.file.scalars.iter().any(|old| !old.is_key && old.text == scalar.text);
        scalar.is_key || scalar.text.is_empty() || was_plain && (is_in_list || !is_at_secret)
    }

    fn refuse_secrets_in_comments(&self, edited: &YamlFile) -> Result<()> {
        let earlier = self.file.comments();
        let secrets: Vec<_> = self.values.iter().map(|value| String::from_utf8_lossy(&value.plain)).collect();
        let lines = secrets.iter().flat_map(|secret| secret.lines()).map(str::trim);
        let searched: Vec<&str> = lines.filter(|line| line.len() >= SHORTEST_SEARCHED).collect();
        for (line, comment) in edited.comments() {
            let is_value =
                ["!vault '", "!vault \"", ": !vault ", "- !vault "].iter().any(|start| comment.contains(start));
            let has_secret = is_value || searched.iter().any(|secret| comment.contains(secret));
            if has_secret && earlier.iter().all(|(_, known)| *known != comment) {
                return Err(Error::failed(format!(
                    "The comment on line {line} holds a secret, which would be saved in the clear."
                )));
            }
        }
        Ok(())
    }
}
