//! A value as the journal holds it: a flat row of JSON tokens, which keeps what plain JSON would lose.

use churten_value::date::DateTime;
use churten_value::{List, Map, Str, Value, check_depth, yaml};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

#[derive(Clone, Default)]
pub(crate) struct Stored(pub Value);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Token {
    None,
    Bool(bool),
    Int(i64),
    Text(String),
    Other(Tagged),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Tagged {
    LongInt(String),
    Float(String),
    MarkedText {
        text: String,
        is_trusted: bool,
        stays_text: bool,
        ciphertext: Option<String>,
    },
    /// In hexadecimal.
    Bytes(String),
    Date(String),
    /// This many values follow.
    List(usize),
    Tuple(usize),
    /// This many keys follow, each with its value.
    Map(usize),
}

impl Serialize for Stored {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut tokens = Vec::new();
        write(&self.0, &mut tokens);
        tokens.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Stored {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut tokens = Vec::<Token>::deserialize(deserializer)?.into_iter();
        read(&mut tokens, 0).map(Self).ok_or_else(|| de::Error::custom("a value is malformed"))
    }
}

fn write(value: &Value, tokens: &mut Vec<Token>) {
    let mut tagged = |tagged| tokens.push(Token::Other(tagged));
    match value {
        Value::None => tokens.push(Token::None),
        Value::Bool(flag) => tokens.push(Token::Bool(*flag)),
        Value::Int(_) | Value::BigInt(_) => match value.as_i64() {
            Some(number) => tokens.push(Token::Int(number)),
            None => tagged(Tagged::LongInt(value.to_string())),
        },
        Value::Float(number) => tagged(Tagged::Float(number.to_string())),
        Value::Str(text) if text.is_trusted() || text.stays_text() || text.ciphertext().is_some() => {
            tagged(Tagged::MarkedText {
                text: text.to_string(),
                is_trusted: text.is_trusted(),
                stays_text: text.stays_text(),
                ciphertext: text.ciphertext().map(str::to_owned),
            });
        }
        Value::Str(text) => tokens.push(Token::Text(text.to_string())),
        Value::Bytes(bytes) => tagged(Tagged::Bytes(hex::encode(bytes))),
        Value::List(items) | Value::Tuple(items) => {
            tagged(if matches!(value, Value::List(_)) {
                Tagged::List(items.len())
            } else {
                Tagged::Tuple(items.len())
            });
            items.iter().for_each(|item| write(item, tokens));
        }
        Value::Map(entries) => {
            tagged(Tagged::Map(entries.len()));
            entries.iter().flat_map(|(key, item)| [key, item]).for_each(|part| write(part, tokens));
        }
        Value::Object(object) => match (value.downcast::<DateTime>(), object.resolve()) {
            (Some(date), _) => tagged(Tagged::Date(date.iso('T'))),
            (None, Ok(Some(resolved))) => write(&resolved, tokens),
            (None, _) => tokens.push(Token::Text(object.ciphertext().map_or_else(|| value.to_string(), str::to_owned))),
        },
    }
}

fn read(tokens: &mut impl Iterator<Item = Token>, depth: usize) -> Option<Value> {
    // A record adds a few levels to the deepest value.
    check_depth(depth / 2).ok()?;
    let tagged = match tokens.next()? {
        Token::None => return Some(Value::None),
        Token::Bool(flag) => return Some(flag.into()),
        Token::Int(number) => return Some(number.into()),
        Token::Text(text) => return Some(text.into()),
        Token::Other(tagged) => tagged,
    };
    let mut next = || read(tokens, depth + 1);
    Some(match tagged {
        Tagged::LongInt(digits) => Value::from_digits(&digits, 10)?,
        Tagged::Float(digits) => Value::Float(digits.parse().ok()?),
        Tagged::MarkedText { text, is_trusted, stays_text, ciphertext } => {
            let plain = ciphertext.map_or_else(|| text.as_str().into(), |sealed| Str::from(sealed).decrypted(&text));
            let plain = plain.with_trust(is_trusted);
            if stays_text { plain.staying_text() } else { plain }.into()
        }
        Tagged::Bytes(digits) => Value::Bytes(hex::decode(digits).ok()?.into()),
        Tagged::Date(text) => {
            let date = yaml::load(&text, &yaml::Source::default()).ok()?;
            Value::object(DateTime { is_from_yaml: false, ..date.downcast::<DateTime>()?.clone() })
        }
        Tagged::List(length) => Value::List((0..length).map(|_| next()).collect::<Option<List>>()?),
        Tagged::Tuple(length) => Value::Tuple((0..length).map(|_| next()).collect::<Option<List>>()?),
        Tagged::Map(length) => Value::Map((0..length).map(|_| Some((next()?, next()?))).collect::<Option<Map>>()?),
    })
}

#[cfg(test)]
mod tests {
    use churten_value::{Value, yaml};

    use super::Stored;

    #[test]
    fn a_value_comes_back_with_its_types_and_its_trust() {
        let text = "[~, yes, -7, -99999999999999999999, 1.0, .inf, '{{ a }}', !unsafe '{{ b }}', !!binary aGk=, \
            2024-01-31, 2024-01-31T01:02:03.5+02:00, {1: [], b: {}}, !!omap [a: 1]]";
        let value = yaml::load(text, &yaml::Source { trusted: true, ..Default::default() }).unwrap();
        let line = serde_json::to_string(&Stored(value.clone())).unwrap();
        let Stored(again) = serde_json::from_str(&line).unwrap();
        assert_eq!(again.repr(), value.repr());
        let trust = |list: &Value| [6, 7].map(|at| list.as_list().unwrap()[at].as_text().unwrap().is_template());
        assert_eq!(trust(&again), [true, false]);
    }

    #[test]
    fn a_malformed_value_is_an_error() {
        let deep = format!("[{}1]", r#"{"list":1},"#.repeat(100_000));
        for line in ["[]", r#"[{"list":99999999999}]"#, r#"[{"date":"soon"}]"#, &deep] {
            assert!(serde_json::from_str::<Stored>(line).is_err());
        }
    }
}
