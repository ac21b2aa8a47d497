//! Any bytes, bare or in a frame with good checksums, are a message or an error. A message survives being sent on.
#![no_main]

use std::io;

use churten_protocol::{ToAgent, FromAgent, Message, encode, read};

fn decode<T: Message>(mut frame: &[u8]) -> io::Result<Vec<u8>> {
    encode(&read::<T>(&mut frame)?)
}

fn check<T: Message>(body: &[u8]) {
    let _ = decode::<T>(body);
    let length = (body.len() as u32).to_le_bytes();
    let [length_check, body_check] = [&length, body].map(|part| crc32fast::hash(part).to_le_bytes());
    if let Ok(sent) = decode::<T>(&[&length, &length_check, &body_check, body].concat()) {
        assert_eq!(decode::<T>(&sent).ok(), Some(sent));
    }
}

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    check::<ToAgent>(body);
    check::<FromAgent>(body);
});
