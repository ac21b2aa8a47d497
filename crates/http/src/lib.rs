//! HTTP requests as Ansible sends them, for the agent's modules and the controller's `url` lookup.
//!
//! The request's head is written here, because clients built on the `http` crate refuse or rewrite what servers get
//! from Python: a target as it was typed, and capitalised header names. They also drop the server's own status phrase.

mod address;
mod body;
mod connection;
mod cookies;
mod error;
mod exchange;
mod head;
mod login;
mod netrc;
mod proxy;
mod request;
mod response;
mod tls;
mod trust;

pub use address::{decode_url, join_url, mask_url, url_path};
pub use error::HttpError;
pub use exchange::send;
pub use request::{Caller, FollowRedirects, HttpRequest, Login, TlsOptions};
pub use response::HttpResponse;
