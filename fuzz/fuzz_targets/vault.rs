//! Any bytes are a vault envelope or an error, and none opens without its password.
#![no_main]

use churten_vault::Envelope;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    // Deriving a key is slow, so only one length in 64 gets that far.
    if let Ok(envelope) = Envelope::parse(data)
        && data.len().is_multiple_of(64)
    {
        assert_eq!(envelope.open(b"not the password"), None);
    }
});
