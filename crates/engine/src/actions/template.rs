//! `template`: renders a file on the controller, and sends the text to `copy`.

use churten_builtins::FileOptions;
use churten_protocol::{Attachment, Content, Source};
use churten_value::{Error, Map, Result, Value, stray_bytes};

use super::context::{ActionContext, argument_error};
use super::host_plan::HostPlan;
use super::request::plan_request_with_source;
use super::source_files;

/// Whether an argument is used up here, and is none of `copy`'s.
fn is_own(name: &str) -> bool {
    matches!(name, "src" | "remote_src" | "output_encoding") || FileOptions::is_syntax(name)
}

pub(super) fn plan(context: &ActionContext<'_>) -> Result<HostPlan> {
    if context.argument("state").is_some() {
        return Err(argument_error("'state' cannot be specified on a template"));
    }
    let (Some(source), Some(_)) = (context.argument("src"), context.argument("dest")) else {
        return Err(argument_error("src and dest are required"));
    };
    let path = match source_files::find(context, "templates", &source.to_text()) {
        Err(error) if error.interruption().is_none() => return Ok(HostPlan::Failure(error.to_string())),
        found => found?,
    };
    let text = context.templar().render_file(&path, &FileOptions::from_args(context.args())?)?;
    let encoding = context.argument("output_encoding").map(Value::to_string).unwrap_or_default();
    let content = Content::Bytes(encode(text, &encoding)?.into());
    source_files::refuse_internal_arguments(context)?;
    let args: Map = context.args().iter().filter(|(name, _)| !name.as_str().is_some_and(is_own)).collect();
    plan_request_with_source(
        context,
        "copy",
        args,
        vec![Attachment { name: source_files::base_name(&path), mode: source_files::mode_of(&path)?, content }],
        Source::File(path.to_string_lossy().into_owned()),
    )
}

fn encode(text: String, encoding: &str) -> Result<Vec<u8>> {
    let unfit = || Error::failed(format!("The template's text cannot be written in the encoding '{encoding}'."));
    let narrow = |limit: u8| {
        let byte_of = |c: char| stray_bytes::byte_of(c).or(u8::try_from(c).ok().filter(|byte| *byte <= limit));
        text.chars().map(|c| byte_of(c).ok_or_else(unfit)).collect()
    };
    let wide = |mark: &str, bytes: fn(u16) -> [u8; 2]| {
        stray_bytes::refuse(&text)?;
        Ok(mark.encode_utf16().chain(text.encode_utf16()).flat_map(bytes).collect())
    };
    match encoding.to_ascii_lowercase().replace(['-', '_'], "").as_str() {
        "" | "utf8" => Ok(stray_bytes::encode(&text)),
        "utf8sig" => Ok(stray_bytes::encode(&format!("\u{feff}{text}"))),
        "ascii" | "usascii" => narrow(0x7f),
        "latin1" | "iso88591" => narrow(0xff),
        "utf16" => wide("\u{feff}", u16::to_le_bytes),
        "utf16le" => wide("", u16::to_le_bytes),
        "utf16be" => wide("", u16::to_be_bytes),
        _ => {
            let known = encoding_rs::Encoding::for_label(encoding.replace('_', "-").as_bytes());
            let known = known
                .ok_or_else(|| Error::unsupported(format!("The output_encoding '{encoding}' is not supported.")))?;
            let (bytes, used, lossy) = known.encode(&text);
            if lossy || used != known { Err(unfit()) } else { Ok(bytes.into_owned()) }
        }
    }
}
