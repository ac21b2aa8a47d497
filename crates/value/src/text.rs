//! A shared string that knows where it came from and whether it may be templated.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;
use std::{cmp, fmt};

use crate::Origin;

/// Text is untrusted unless marked: only what the user wrote in their own files is ever templated.
/// Trust and origin take no part in comparisons.
#[derive(Clone, Default)]
pub struct Str {
    text: Arc<str>,
    source: Option<Arc<Source>>,
    trusted: bool,
    stays_text: bool,
}

struct Source {
    origin: Option<Origin>,
    ciphertext: Option<Arc<str>>,
}

impl Str {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn is_trusted(&self) -> bool {
        self.trusted
    }

    /// Whether this is trusted text with Jinja's markers in it.
    pub fn is_template(&self) -> bool {
        self.trusted
            && (self.starts_with("#jinja2:")
                || self.as_bytes().windows(2).any(|pair| matches!(pair, [b'{', b'{' | b'%' | b'#'])))
    }

    pub fn origin(&self) -> Option<&Origin> {
        self.source.as_ref()?.origin.as_ref()
    }

    /// The vault text that this was decrypted from.
    pub fn ciphertext(&self) -> Option<&str> {
        self.source.as_ref()?.ciphertext.as_deref()
    }

    /// The plain form of this vault text. It is never a template.
    pub fn decrypted(&self, plain: &str) -> Self {
        let source = Source { origin: self.origin().cloned(), ciphertext: Some(self.text.clone()) };
        Self { text: plain.into(), source: Some(source.into()), trusted: false, stays_text: false }
    }

    #[must_use]
    pub fn with_trust(mut self, trusted: bool) -> Self {
        self.trusted = trusted;
        self
    }

    /// Whether this must never be read back as a list or a mapping, in the releases whose templates give text.
    pub fn stays_text(&self) -> bool {
        self.stays_text
    }

    #[must_use]
    pub fn staying_text(mut self) -> Self {
        self.stays_text = true;
        self
    }

    #[must_use]
    pub fn with_origin(mut self, origin: Origin) -> Self {
        let ciphertext = self.source.and_then(|source| source.ciphertext.clone());
        self.source = Some(Source { origin: Some(origin), ciphertext }.into());
        self
    }

    /// Other text with this one's trust and origin, for a part cut out of it.
    pub fn derive(&self, text: impl Into<Arc<str>>) -> Self {
        let source = match self.ciphertext() {
            Some(_) => Some(Source { origin: self.origin().cloned(), ciphertext: None }.into()),
            None => self.source.clone(),
        };
        Self { text: text.into(), source, trusted: self.trusted, stays_text: false }
    }
}

impl From<&str> for Str {
    fn from(text: &str) -> Self {
        Self { text: text.into(), source: None, trusted: false, stays_text: false }
    }
}

impl From<String> for Str {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl Deref for Str {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl Borrow<str> for Str {
    fn borrow(&self) -> &str {
        self
    }
}

impl AsRef<str> for Str {
    fn as_ref(&self) -> &str {
        self
    }
}

impl PartialEq for Str {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Str {}

impl PartialEq<str> for Str {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other
    }
}

impl PartialEq<&str> for Str {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl PartialOrd for Str {
    fn partial_cmp(&self, other: &Self) -> Option<cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Str {
    fn cmp(&self, other: &Self) -> cmp::Ordering {
        self.text.cmp(&other.text)
    }
}

impl Hash for Str {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl fmt::Display for Str {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

impl fmt::Debug for Str {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}
