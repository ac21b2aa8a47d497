//! Random choices. With a seed they are the ones that Python's `random` makes, since fleets derive cron times,
//! salts and passwords from them.

use churten_value::{BigInt, Error, Result, Value, check_size};
use rand_mt::Mt;
use sha2::{Digest, Sha512};

/// Without a generator, every draw comes from the system.
pub(crate) struct Random(Option<Box<Mt>>);

impl Random {
    pub fn system() -> Self {
        Self(None)
    }

    pub fn new(seed: Option<&Value>) -> Result<Self> {
        let stretched = |bytes: &[u8]| [bytes, &Sha512::digest(bytes)[..]].concat();
        let big_endian = match seed {
            None | Some(Value::None) => return Ok(Self::system()),
            Some(Value::Str(text)) => stretched(text.as_bytes()),
            Some(Value::Bytes(bytes)) => stretched(bytes),
            Some(number) if number.is_integer() => number.to_big_int().unwrap_or_default().to_bytes_be().1,
            Some(Value::Bool(flag)) => vec![u8::from(*flag)],
            Some(Value::Float(number)) if number.is_finite() => float_hash(*number).to_be_bytes().to_vec(),
            Some(other) => {
                return Err(Error::failed(format!("A seed must be a number or a string, not {}.", other.type_name())));
            }
        };
        let word = |chunk: &[u8]| chunk.iter().fold(0, |word, byte| word << 8 | u32::from(*byte));
        let mut key: Vec<u32> = big_endian.rchunks(4).map(word).collect();
        key.truncate(key.iter().rposition(|word| *word != 0).unwrap_or(0) + 1);
        Ok(Self(Some(Box::new(Mt::new_with_key(key)))))
    }

    fn word(&mut self) -> Result<u32> {
        match &mut self.0 {
            Some(generator) => Ok(generator.next_u32()),
            None => getrandom::u32().map_err(|error| Error::failed(format!("No random numbers: {error}"))),
        }
    }

    pub fn below(&mut self, limit: u128) -> Result<u128> {
        if limit == 0 {
            return Err(Error::failed("Cannot choose from an empty sequence"));
        }
        let bits = limit.ilog2() + 1;
        loop {
            let mut drawn = 0;
            for low in (0..bits).step_by(32) {
                drawn |= u128::from(self.word()? >> 32u32.saturating_sub(bits - low)) << low;
            }
            if drawn < limit {
                return Ok(drawn);
            }
        }
    }

    /// As [`Self::below`], for a positive limit of any size.
    pub fn below_any(&mut self, limit: &BigInt) -> Result<BigInt> {
        let bits = limit.bits();
        loop {
            let mut drawn = BigInt::ZERO;
            for low in (0..bits).step_by(32) {
                drawn |= BigInt::from(self.word()? >> 32u64.saturating_sub(bits - low)) << low;
            }
            if drawn < *limit {
                return Ok(drawn);
            }
        }
    }

    pub fn choose<'a, T>(&mut self, items: &'a [T]) -> Result<&'a T> {
        Ok(&items[self.below(items.len() as u128)? as usize])
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) -> Result<()> {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last as u128 + 1)? as usize);
        }
        Ok(())
    }

    pub fn text(&mut self, alphabet: &str, length: usize) -> Result<String> {
        check_size(length)?;
        let alphabet: Vec<char> = alphabet.chars().collect();
        (0..length).map(|_| self.choose(&alphabet).copied()).collect()
    }
}

/// Python hashes a number to its value modulo the prime 2^61 - 1.
fn float_hash(number: f64) -> u64 {
    let bits = number.to_bits();
    let mantissa = bits & ((1 << 52) - 1);
    let exponent = (bits >> 52 & 0x7ff) as i32;
    let (mantissa, exponent) = if exponent == 0 { (mantissa, -1074) } else { (mantissa | 1 << 52, exponent - 1075) };
    let residue = ((u128::from(mantissa) << exponent.rem_euclid(61)) % ((1 << 61) - 1)) as i64;
    match if number < 0.0 { -residue } else { residue } {
        -1 => -2i64 as u64,
        hash => hash as u64,
    }
}
