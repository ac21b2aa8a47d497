//! `slurp`: a file's content.

use std::io::{ErrorKind, Read};
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use churten_value::map;

use crate::module_utils::{ModuleCall, ModuleResult, arguments, default, fail, required, text};

/// Fits in a frame when encoded.
const LARGEST: u64 = 180 << 20;

arguments! {
    struct Args {
        src: PathBuf = required().aliases(&["path"]),
        armor: bool = default(true),
    }
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let Args { src, armor } = call.arguments()?;
    let source = text(&src);
    let mut bytes = Vec::new();
    std::fs::File::open(&src).and_then(|file| file.take(LARGEST + 1).read_to_end(&mut bytes)).map_err(|error| {
        let what = match error.kind() {
            ErrorKind::NotFound => "File not found",
            ErrorKind::PermissionDenied => "File is not readable",
            ErrorKind::IsADirectory => "Source is a directory and must be a file",
            _ => "Unable to slurp file",
        };
        let what = if call.rules().slurp_messages_are_lower_case { what.to_lowercase() } else { what.into() };
        fail(format!("{what}: {source}")).because(error)
    })?;
    if bytes.len() as u64 > LARGEST {
        return Err(fail(format!("The file is larger than the limit of {} MiB: {source}", LARGEST >> 20)));
    }
    let (content, encoding) = if armor {
        (BASE64_STANDARD.encode(bytes), "base64")
    } else {
        (String::from_utf8_lossy(&bytes).into(), "utf-8")
    };
    Ok(map! { "content" => content, "source" => source, "encoding" => encoding })
}
