//! The `diff` of a result.

use std::io::Read;
use std::path::Path;

use churten_value::{Map, Value, map};

use crate::module_utils::text;

/// Properties of a file before and after.
#[derive(Default)]
pub(crate) struct Changes {
    pub(crate) before: Map,
    pub(crate) after: Map,
}

impl Changes {
    pub(crate) fn note(&mut self, name: &str, before: impl Into<Value>, after: impl Into<Value>) {
        self.before.insert(name, before);
        self.after.insert(name, after);
    }

    pub(crate) fn into_map(self) -> Map {
        if self.after.is_empty() {
            Map::new()
        } else {
            map! { "before" => self.before, "after" => self.after }
        }
    }
}

pub(crate) fn headers(path: &Path, part: &str) -> Map {
    let header = format!("{} ({part})", path.display());
    map! { "before_header" => &header, "after_header" => &header }
}

/// A file against its replacement, which is `None` when it is too large to show.
pub(crate) fn replacement(path: &Path, content: Option<&[u8]>, header: &str, largest: Option<u64>) -> Map {
    let largest = largest.unwrap_or(u64::MAX).min(churten_protocol::Request::LARGEST_DIFF);
    let mut old = Vec::new();
    let read = path.is_file()
        && std::fs::File::open(path)
            .and_then(|file| file.take(largest.saturating_add(1)).read_to_end(&mut old))
            .is_ok();
    let mut diff = match &old[..] {
        _ if !read => map! { "before" => "" },
        old if old.iter().take(8192).any(|byte| *byte == 0) => map! { "dst_binary" => 1 },
        old if old.len() as u64 > largest => map! { "dst_larger" => largest },
        old => map! { "before_header" => text(path), "before" => String::from_utf8_lossy(old) },
    };
    diff.update(&match content.filter(|new| new.len() as u64 <= largest) {
        None => map! { "src_larger" => largest },
        Some(new) if new.contains(&0) => map! { "src_binary" => 1 },
        Some(new) => map! { "after_header" => header, "after" => String::from_utf8_lossy(new) },
    });
    diff
}
