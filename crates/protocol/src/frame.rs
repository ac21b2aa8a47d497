//! The messages of a link, and their framing. A frame's length and content each carry a checksum, so that stray output
//! from a login script is noticed at once and is never taken for a result.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;

use churten_value::Map;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::wire::{self, Reader, invalid};
use crate::{Become, Reply, Request};

pub const MAX_FRAME: usize = 256 << 20;
/// How much of an offered file one frame carries.
pub const CHUNK: usize = 256 << 10;
/// How many chunks may be sent and not yet taken. This bounds the agent's memory, since it always keeps reading.
pub const CHUNKS_IN_FLIGHT: usize = 32;
const HEADER: usize = 12;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub channel: u32,
    /// How many replies that end the queue the controller had taken from this channel when it sent the request.
    pub epoch: u32,
    pub become_: Option<Become>,
    /// How long the controller lets the link be silent before it gives the host up.
    pub silence_limit: Duration,
    pub request: Request,
}

/// From the controller to an agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToAgent {
    Run(Box<Run>),
    /// Part of an offered attachment. An empty part ends it.
    Data {
        channel: u32,
        transfer: u32,
        #[serde(with = "crate::fields::bytes")]
        bytes: Arc<[u8]>,
    },
    /// Drops the channel's queue for good. Its running request finishes.
    Abandon {
        channel: u32,
    },
    /// Drops every queue and ends the running commands.
    Cancel,
    /// Asks for a `Heartbeat`.
    Ping,
    /// Answers the `Heartbeat` that has this `sent_at`.
    HeartbeatSeen {
        sent_at: u64,
    },
    /// Asks how many requests the agent of a lost link accepted, and keeps it from starting any other.
    Revoke {
        channel: u32,
        nonce: String,
    },
    /// The link ends on purpose, so nobody will ask what it accepted.
    Goodbye,
}

/// From an agent to the controller.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FromAgent {
    Reply {
        channel: u32,
        reply: Reply,
    },
    /// In place of a reply: the change of user failed.
    Refused {
        channel: u32,
        reason: String,
    },
    /// In place of a reply: the change of user took too long. The requests that are queued behind this one are dropped.
    BecomeTimedOut {
        channel: u32,
        /// What the become command printed.
        output: String,
    },
    /// In place of a reply: no agent can run as the become user, so the request was not run.
    NoAgent {
        channel: u32,
        reason: String,
    },
    /// In place of a reply: a fresh login might differ, so this request was not run, and no later one will be.
    Stale {
        channel: u32,
    },
    /// Answers `Revoke`, with no number if the host has no record of that link.
    Revoked {
        channel: u32,
        accepted: Option<u64>,
    },
    Output {
        channel: u32,
        stderr: bool,
        text: String,
    },
    /// Asks for offered attachments of the running request, to be sent in this order.
    Want {
        channel: u32,
        transfer: u32,
        #[serde(with = "crate::fields::numbers")]
        attachments: Vec<u32>,
    },
    /// One chunk has been used.
    Taken {
        channel: u32,
        transfer: u32,
    },
    /// The running request was cancelled, but a package manager is left to finish.
    Finishing {
        channel: u32,
    },
    /// The agent is alive.
    Heartbeat {
        /// In microseconds since the agent started.
        sent_at: u64,
        /// How many requests it has read from the link.
        accepted: u64,
        /// Whether the host's record of that number is right.
        is_recorded: bool,
    },
}

/// What a frame carries. Its body is the direction, the message's fields, and then the message's map if it has one.
pub trait Message: Serialize + DeserializeOwned {
    /// Keeps a message that is echoed back from being taken for an answer.
    const DIRECTION: u8;

    /// The arguments or the result. A map goes apart from the other fields, since decoding it has limits to keep.
    fn map(&self) -> Option<&Map>;

    fn map_mut(&mut self) -> Option<&mut Map>;
}

impl Message for ToAgent {
    const DIRECTION: u8 = 0;

    fn map(&self) -> Option<&Map> {
        let Self::Run(run) = self else { return None };
        Some(&run.request.args)
    }

    fn map_mut(&mut self) -> Option<&mut Map> {
        let Self::Run(run) = self else { return None };
        Some(&mut run.request.args)
    }
}

impl Message for FromAgent {
    const DIRECTION: u8 = 1;

    fn map(&self) -> Option<&Map> {
        let Self::Reply { reply: Reply::Done(result), .. } = self else { return None };
        Some(result)
    }

    fn map_mut(&mut self) -> Option<&mut Map> {
        let Self::Reply { reply: Reply::Done(result), .. } = self else { return None };
        Some(result)
    }
}

/// From an agent to the process of an `async` job.
impl Message for Request {
    const DIRECTION: u8 = 2;

    fn map(&self) -> Option<&Map> {
        Some(&self.args)
    }

    fn map_mut(&mut self) -> Option<&mut Map> {
        Some(&mut self.args)
    }
}

fn garbled() -> io::Error {
    invalid("it sent something that is not part of the protocol")
}

fn too_large() -> io::Error {
    invalid(format!("a message is larger than the limit of {} MiB", MAX_FRAME >> 20))
}

/// The whole frame, ready for one write.
pub fn encode<T: Message>(message: &T) -> io::Result<Vec<u8>> {
    let mut frame = vec![0; HEADER];
    wire::write(&(T::DIRECTION, message), &mut frame)?;
    if let Some(map) = message.map() {
        wire::write_map(map, 0, &mut frame)?;
    }
    let (header, body) = frame.split_at_mut(HEADER);
    if body.len() > MAX_FRAME {
        return Err(too_large());
    }
    let length = (body.len() as u32).to_le_bytes();
    header.copy_from_slice(
        [length, crc32fast::hash(&length).to_le_bytes(), crc32fast::hash(body).to_le_bytes()].as_flattened(),
    );
    Ok(frame)
}

/// The next message. The end of the stream is an `UnexpectedEof` error.
pub fn read<T: Message>(stream: &mut impl Read) -> io::Result<T> {
    let mut header = [[0; 4]; 3];
    stream.read_exact(header.as_flattened_mut())?;
    let [length, length_check, body_check] = header.map(u32::from_le_bytes);
    if crc32fast::hash(&header[0]) != length_check {
        return Err(garbled());
    }
    if length as usize > MAX_FRAME {
        return Err(too_large());
    }
    let mut body = Vec::with_capacity((length as usize).min(2 * CHUNK));
    if stream.take(length.into()).read_to_end(&mut body)? < length as usize {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    if crc32fast::hash(&body) != body_check {
        return Err(garbled());
    }
    decode(&body)
}

fn decode<T: Message>(body: &[u8]) -> io::Result<T> {
    let mut reader = Reader::new(body);
    if reader.read::<u8>()? != T::DIRECTION {
        return Err(garbled());
    }
    let mut message: T = reader.read()?;
    if let Some(map) = message.map_mut() {
        *map = reader.read_map()?;
    }
    if reader.is_at_end() { Ok(message) } else { Err(garbled()) }
}

#[cfg(test)]
mod tests {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    use churten_value::{MAX_ITEMS, Str, Value, map};

    use super::*;
    use crate::wire::Token;
    use crate::{Attachment, Content};

    fn report() -> FromAgent {
        let text = Str::from("{{ é }}").with_trust(true);
        let result =
            map! { "text" => text, "all" => vec![Value::None, 1.5.into(), (-7).into(), map! { 1 => true }.into()] };
        FromAgent::Reply { channel: 7, reply: Reply::Done(result) }
    }

    #[test]
    fn messages_survive_but_trust_does_not() {
        let read: FromAgent = read(&mut &encode(&report()).unwrap()[..]).unwrap();
        assert_eq!(read, report());
        assert!(matches!(read, FromAgent::Reply { reply: Reply::Done(result), .. } if result.is_plain()));
    }

    #[test]
    fn any_cut_or_changed_byte_is_an_error() {
        let frame = encode(&report()).unwrap();
        for at in 0..frame.len() {
            assert!(read::<FromAgent>(&mut &frame[..at]).is_err());
            let mut changed = frame.clone();
            changed[at] ^= 0x40;
            assert!(read::<FromAgent>(&mut &changed[..]).is_err());
        }
    }

    #[test]
    fn a_request_survives_with_its_bytes_and_is_no_answer_when_echoed() {
        let contents = [Content::Bytes([0, 255].into()), Content::Link(OsStr::from_bytes(b"\xff").into())];
        let attachments = contents.map(|content| Attachment { name: "a".into(), mode: 0o644, content }).into();
        let args = map! { "bytes" => Value::Bytes([255].into()), "least" => Value::Int(i128::MIN) };
        let request = Request { module: "copy".into(), args, attachments, ..Request::default() };
        let run = Run { channel: 1, epoch: 2, become_: None, silence_limit: Duration::MAX, request };
        for message in [ToAgent::Run(Box::new(run)), ToAgent::Abandon { channel: 0 }, ToAgent::Cancel] {
            let frame = encode(&message).unwrap();
            assert_eq!(read::<ToAgent>(&mut &frame[..]).unwrap(), message);
            assert!(read::<FromAgent>(&mut &frame[..]).is_err());
        }
    }

    #[test]
    fn hostile_content_is_bounded() {
        let deep: Vec<_> = (0..100_000).map(|_| Token::List(1)).collect();
        let wide = vec![Token::List(usize::MAX)];
        let wide_in_all = vec![Token::List(MAX_ITEMS / 2), Token::Map(MAX_ITEMS / 2)];
        for (tokens, phrase) in [(deep, "deeper"), (wide, "limit"), (wide_in_all, "limit")] {
            let mut body = Vec::new();
            wire::write(&(FromAgent::DIRECTION, report(), Token::Map(1), Token::None), &mut body).unwrap();
            tokens.iter().for_each(|token| wire::write(token, &mut body).unwrap());
            assert!(decode::<FromAgent>(&body).unwrap_err().to_string().contains(phrase));
        }
    }

    #[test]
    fn a_host_cannot_want_more_attachments_than_the_limit() {
        for (count, is_read) in [(3, true), (MAX_ITEMS + 1, false)] {
            let frame = encode(&FromAgent::Want { channel: 0, transfer: 0, attachments: vec![1; count] }).unwrap();
            assert_eq!(read::<FromAgent>(&mut &frame[..]).is_ok(), is_read);
        }
    }
}
