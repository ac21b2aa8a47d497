//! The fingerprints of the keys in an armored OpenPGP block, as RFC 9580 defines them. Nothing is verified.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha1::{Digest, Sha1};

const BEGIN: &str = "-----BEGIN PGP PUBLIC KEY BLOCK-----";
const END: &str = "-----END PGP PUBLIC KEY BLOCK-----";

const PUBLIC_KEY: u8 = 6;
const PUBLIC_SUBKEY: u8 = 14;

/// What stands between each pair of the armor's lines.
pub(super) fn blocks(text: &str) -> impl Iterator<Item = &str> {
    text.split(BEGIN).skip(1).filter_map(|rest| Some(rest.split_once(END)?.0))
}

/// That of the primary key comes first. `None` if the block is damaged, or has a key of another version than 4.
pub(super) fn fingerprints(block: &str) -> Option<Vec<String>> {
    // Headers have a colon, and the checksum starts with `=`.
    let data: String =
        block.lines().map(str::trim).filter(|line| !line.contains(':') && !line.starts_with('=')).collect();
    let bytes = STANDARD.decode(data).ok()?;
    let mut rest = &bytes[..];
    let mut found = Vec::new();
    while !rest.is_empty() {
        let (tag, body) = take_packet(&mut rest)?;
        if tag != PUBLIC_KEY && tag != PUBLIC_SUBKEY {
            continue;
        }
        if body.first() != Some(&4) {
            return None;
        }
        let length = u16::try_from(body.len()).ok()?.to_be_bytes();
        found.push(hex::encode_upper(Sha1::digest([&[0x99], &length[..], body].concat())));
    }
    Some(found)
}

fn take_packet<'a>(bytes: &mut &'a [u8]) -> Option<(u8, &'a [u8])> {
    let first = *bytes.split_off_first()?;
    let is_legacy = first & 0x40 == 0;
    let length = if is_legacy {
        take_number(bytes, *[1, 2, 4].get(usize::from(first & 3))?)?
    } else {
        match take_number(bytes, 1)? {
            short @ 0..192 => short,
            high @ 192..224 => ((high - 192) << 8) + take_number(bytes, 1)? + 192,
            255 => take_number(bytes, 4)?,
            _ => return None,
        }
    };
    let tag = if is_legacy { first >> 2 & 0x0f } else { first & 0x3f };
    Some((tag, bytes.split_off(..length)?))
}

fn take_number(bytes: &mut &[u8], width: usize) -> Option<usize> {
    Some(bytes.split_off(..width)?.iter().fold(0, |number, byte| number << 8 | usize::from(*byte)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_header_gives_the_same_key_and_a_short_packet_gives_none() {
        let body = [4; 200];
        let read = |header: &[u8]| fingerprints(&STANDARD.encode([header, &body].concat()));
        let expected = read(&[0x98, 200]).unwrap();
        assert_eq!(expected.len(), 1);
        for header in [&[0x99, 0, 200][..], &[0x9a, 0, 0, 0, 200], &[0xc6, 192, 8], &[0xc6, 255, 0, 0, 0, 200]] {
            assert_eq!(read(header).unwrap(), expected);
        }
        assert_eq!(read(&[0x98, 201]), None);
    }
}
