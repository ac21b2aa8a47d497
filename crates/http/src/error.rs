//! Why a request has no response, in the words that playbooks look for in `msg`.

use std::fmt::{self, Display};
use std::io;

#[derive(Debug)]
pub enum HttpError {
    /// Python may manage what is named here, and nothing has been sent that it must not send again.
    Declined(String),
    /// The request cannot be written.
    Invalid(String),
    /// No server answered, which Ansible reports as the status -1.
    NoResponse(String),
}

pub(crate) type Result<T> = std::result::Result<T, HttpError>;

impl HttpError {
    pub(crate) fn not_sent(reason: impl Display) -> Self {
        Self::NoResponse(format!("Request failed: <urlopen error {reason}>"))
    }

    pub(crate) fn while_sending(error: io::Error) -> Self {
        Self::not_sent(in_pythons_words(&error))
    }

    pub(crate) fn while_receiving(error: io::Error) -> Self {
        Self::NoResponse(format!("Connection failure: {}", in_pythons_words(&error)))
    }
}

impl Display for HttpError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Declined(text) | Self::Invalid(text) | Self::NoResponse(text)) = self;
        formatter.write_str(text)
    }
}

fn in_pythons_words(error: &io::Error) -> String {
    let text = error.to_string();
    match error.raw_os_error() {
        Some(number) => format!("[Errno {number}] {}", text.trim_end_matches(&format!(" (os error {number})"))),
        None => text,
    }
}
