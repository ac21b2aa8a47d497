//! Text to bytes and back, by Python's names for encodings.

use churten_value::{Error, Result};
use encoding_rs::Encoding;

enum Codec {
    Utf8 {
        mark: bool,
    },
    /// The first so many code points, a byte each.
    Narrow(u32),
    Wide {
        width: usize,
        big_endian: bool,
        mark: bool,
    },
    Table(&'static Encoding),
}

fn codec(name: &str) -> Result<Codec> {
    let wide = |width, big_endian, mark| Codec::Wide { width, big_endian, mark };
    let plain = name.to_ascii_lowercase().replace(['-', '_', ' '], "");
    Ok(match &*plain {
        "utf8" | "u8" => Codec::Utf8 { mark: false },
        "utf8sig" => Codec::Utf8 { mark: true },
        "ascii" | "usascii" => Codec::Narrow(128),
        "latin1" | "latin" | "iso88591" | "l1" => Codec::Narrow(256),
        "utf16" => wide(2, false, true),
        "utf16le" => wide(2, false, false),
        "utf16be" => wide(2, true, false),
        "utf32" => wide(4, false, true),
        "utf32le" => wide(4, false, false),
        "utf32be" => wide(4, true, false),
        _ => Codec::Table(
            [name, &plain, &name.replace('_', "-")]
                .into_iter()
                .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
                .ok_or_else(|| Error::declined(format!("The encoding '{name}'")))?,
        ),
    })
}

pub fn encode(text: &str, name: &str) -> Result<Vec<u8>> {
    let unfit = || Error::failed(format!("The text has a character that '{name}' cannot encode."));
    let marked = |mark: bool| if mark { format!("\u{feff}{text}") } else { text.to_owned() };
    match codec(name)? {
        Codec::Utf8 { mark } => Ok(churten_value::stray_bytes::encode(&marked(mark))),
        Codec::Narrow(limit) => {
            text.chars().map(|c| u8::try_from(c).ok().filter(|_| u32::from(c) < limit).ok_or_else(unfit)).collect()
        }
        Codec::Wide { width, big_endian, mark } => {
            let text = marked(mark);
            let units: Vec<u32> = if width == 2 {
                text.encode_utf16().map(u32::from).collect()
            } else {
                text.chars().map(u32::from).collect()
            };
            let bytes =
                |unit: u32| (0..width).map(move |at| unit.to_le_bytes()[if big_endian { width - 1 - at } else { at }]);
            Ok(units.into_iter().flat_map(bytes).collect())
        }
        Codec::Table(encoding) => match encoding.encode(text) {
            (bytes, _, false) => Ok(bytes.into_owned()),
            _ => Err(unfit()),
        },
    }
}

/// Bytes that are not UTF-8 survive a round trip through [`encode`], as with Python's `surrogateescape`.
pub fn decode(bytes: &[u8], name: &str) -> Result<String> {
    let unmarked =
        |text: String, mark: bool| text.strip_prefix('\u{feff}').filter(|_| mark).map(str::to_owned).unwrap_or(text);
    let text = match codec(name)? {
        Codec::Utf8 { mark } => Some(unmarked(churten_value::stray_bytes::decode(bytes), mark)),
        Codec::Narrow(limit) => {
            bytes.iter().map(|byte| (u32::from(*byte) < limit).then_some(char::from(*byte))).collect()
        }
        Codec::Wide { width, big_endian, mark } => {
            let big_endian =
                big_endian || mark && bytes.get(..width).is_some_and(|first| first.ends_with(&[0xfe, 0xff]));
            let unit = |chunk: &[u8]| {
                (0..width)
                    .fold(0, |unit, at| unit << 8 | u32::from(chunk[if big_endian { at } else { width - 1 - at }]))
            };
            let units = bytes.chunks_exact(width).map(unit);
            let text: Option<String> = match width {
                2 => char::decode_utf16(units.map(|unit| unit as u16)).map(Result::ok).collect(),
                _ => units.map(char::from_u32).collect(),
            };
            text.filter(|_| bytes.len().is_multiple_of(width)).map(|text| unmarked(text, mark))
        }
        Codec::Table(encoding) => encoding.decode_without_bom_handling_and_without_replacement(bytes).map(Into::into),
    };
    text.ok_or_else(|| Error::failed(format!("The data is not valid '{name}'.")))
}
