//! The vault format, the registry of secrets, and the loader that reads a project's files through both.
//! It knows nothing of playbooks, and never prompts.

mod format;
mod keyring;
mod loader;
pub mod password;
mod record_cipher;
pub mod secrets;
#[cfg(test)]
mod tests;

pub use format::{Envelope, encrypt, is_encrypted};
pub use keyring::{Key, Keyring};
pub use loader::{DuplicateKeys, Loader};
pub use record_cipher::RecordCipher;
