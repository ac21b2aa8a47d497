//! The messages of a link, and their framing. A frame's length and content each carry a checksum, so that stray output
//! from a login script is noticed at once and is never taken for a result.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;

use crate::wire::{Input, fields, invalid, variants};
use crate::{Attachment, Background, Become, Content, Reply, Request, Wire};

pub const MAX_FRAME: usize = 256 << 20;
/// How much of an offered file one frame carries.
pub const CHUNK: usize = 256 << 10;
/// How many chunks may be sent and not yet taken. This bounds the agent's memory, since it always keeps reading.
pub const CHUNKS_IN_FLIGHT: usize = 32;
const HEADER: usize = 12;

#[derive(Clone, Debug, PartialEq)]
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
#[derive(Clone, Debug, PartialEq)]
pub enum ToAgent {
    Run(Box<Run>),
    /// Part of an offered attachment. An empty part ends it.
    Data {
        channel: u32,
        transfer: u32,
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
#[derive(Clone, Debug, PartialEq)]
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

fields!(Attachment: name, mode, content);
fields!(Background: limit, dir, python_interpreters);
fields!(Become: method, user, password, executable, flags, directory, prompts, timeout);
fields!(Request: module, args, check_mode, diff, no_log, verbosity, environment, shell_executable, timeout, stream, syslog_facility,
    attachments, background);
fields!(Run: channel, epoch, become_, silence_limit, request);
variants!(Content: 0 Bytes(bytes), 1 File(path), 2 Folder, 3 Link(target), 4 Offered { size, checksum },
    5 Kept { bytes, checksum });
variants!(Reply: 0 Done(result), 1 Declined(reason), 2 Dropped, 3 TimedOut, 4 Cancelled);
variants!(ToAgent: 0 Run(run), 1 Data { channel, transfer, bytes }, 2 Abandon { channel }, 3 Cancel, 4 Ping,
    5 HeartbeatSeen { sent_at }, 6 Revoke { channel, nonce }, 7 Goodbye);
variants!(FromAgent: 16 Reply { channel, reply }, 17 Refused { channel, reason }, 18 Stale { channel },
    19 Output { channel, stderr, text }, 20 Want { channel, transfer, attachments }, 21 Taken { channel, transfer },
    22 Heartbeat { sent_at, accepted, is_recorded }, 23 Finishing { channel }, 24 NoAgent { channel, reason },
    25 Revoked { channel, accepted });

fn too_large() -> io::Error {
    invalid(format!("a message is larger than the limit of {} MiB", MAX_FRAME >> 20))
}

/// The whole frame, ready for one write.
pub fn encode(message: &impl Wire) -> io::Result<Vec<u8>> {
    let mut frame = vec![0; HEADER];
    message.put(&mut frame)?;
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
pub fn read<T: Wire>(stream: &mut impl Read) -> io::Result<T> {
    let garbled = || invalid("it sent something that is not part of the protocol");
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
    let mut input = Input::new(&body);
    let message = T::take(&mut input)?;
    if input.rest.is_empty() { Ok(message) } else { Err(garbled()) }
}

#[cfg(test)]
mod tests {
    use churten_value::{Str, Value, map};

    use super::*;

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
    fn hostile_content_is_bounded() {
        let start = [16, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0];
        let deep = [&start[..], &[6, 1, 0, 0, 0].repeat(100_000)].concat();
        let wide = [&start[..], &[6, 255, 255, 255, 255]].concat();
        for (body, phrase) in [(deep, "deeper"), (wide, "limit")] {
            assert!(FromAgent::take(&mut Input::new(&body)).unwrap_err().to_string().contains(phrase));
        }
    }
}
