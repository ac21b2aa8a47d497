//! What a host has answered to probes, and whether it is worth sending it more.

use std::time::{Duration, Instant};

use churten_protocol::{Content, Reply, Request, encode};
use sha1::{Digest, Sha1};

use super::spec::ConnectionSpec;

/// An answer is used for this long after its probe was sent, or for two round trips if that is longer.
const SHORTEST_LIFE: Duration = Duration::from_secs(2);

/// A larger file is not read a second time for the sake of a probe.
const LARGEST_FILE: u64 = 1 << 20;

/// The most tasks that go without probes after some were of no use.
const LONGEST_REST: u32 = 32;

/// A request in the form in which it is sent as a probe.
pub(crate) struct Probe {
    pub request: Request,
    /// The same for two requests only if they are the same byte for byte, with the content of their files.
    bytes: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct ProbeAnswers {
    answers: Vec<Answer>,
    /// Whether the latest probes have all gone unused so far.
    were_in_vain: bool,
    rest: u32,
    rest_left: u32,
}

struct Answer {
    probe_bytes: Vec<u8>,
    spec: ConnectionSpec,
    reply: Reply,
    disturbances: u64,
    expires: Instant,
}

/// When some probes were sent, and the run's count of disturbances just before.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    pub time: Instant,
    pub disturbances: u64,
}

impl Probe {
    /// A probe has each file's checksum in place of its content.
    pub fn of(request: &Request) -> Option<Self> {
        if !request.can_be_probed() {
            return None;
        }
        let mut request = Request { is_probe: true, ..request.clone() };
        for attachment in &mut request.attachments {
            let offer = |bytes: &[u8]| Content::Offered {
                size: bytes.len() as u64,
                checksum: hex::encode(Sha1::digest(bytes)),
            };
            attachment.content = match &attachment.content {
                Content::Bytes(bytes) => offer(bytes),
                Content::File(path) if path.metadata().ok().filter(|about| about.is_file())?.len() <= LARGEST_FILE => {
                    offer(&std::fs::read(path).ok()?)
                }
                _ => return None,
            };
        }
        Some(Self { bytes: encode(&request).ok()?, request })
    }
}

impl ProbeAnswers {
    /// Forgets the answers that no longer hold, and says whether any is left.
    pub fn has_any(&mut self, disturbances: u64) -> bool {
        let now = Instant::now();
        self.answers.retain(|answer| answer.disturbances == disturbances && now <= answer.expires);
        !self.answers.is_empty()
    }

    fn position(&self, probe: &Probe, spec: &ConnectionSpec) -> Option<usize> {
        self.answers.iter().position(|answer| answer.probe_bytes == probe.bytes && answer.spec == *spec)
    }

    pub fn has(&self, probe: &Probe, spec: &ConnectionSpec) -> bool {
        self.position(probe, spec).is_some()
    }

    /// An answer is used only once, so that a task which is repeated looks again.
    pub fn take(&mut self, probe: &Probe, spec: &ConnectionSpec, disturbances: u64) -> Option<Reply> {
        self.has_any(disturbances);
        let answer = self.answers.remove(self.position(probe, spec)?);
        (self.were_in_vain, self.rest, self.rest_left) = (false, 0, 0);
        Some(answer.reply)
    }

    /// Whether to look ahead behind the present task. Each time that was in vain, twice as many tasks go without.
    pub fn wants_more(&mut self) -> bool {
        if std::mem::take(&mut self.were_in_vain) && self.answers.is_empty() {
            self.rest = (2 * self.rest).clamp(1, LONGEST_REST);
            self.rest_left = self.rest;
        }
        if self.rest_left > 0 {
            self.rest_left -= 1;
            return false;
        }
        true
    }

    pub fn add(&mut self, replies: Vec<(Probe, Reply)>, spec: &ConnectionSpec, sent: Moment) {
        let expires = sent.time + SHORTEST_LIFE.max(2 * sent.time.elapsed());
        self.were_in_vain = true;
        for (probe, reply) in replies.into_iter().filter(|(_, reply)| reply.is_nothing_to_change()) {
            let disturbances = sent.disturbances;
            self.answers.push(Answer { probe_bytes: probe.bytes, spec: spec.clone(), reply, disturbances, expires });
        }
    }
}

#[cfg(test)]
mod tests {
    use churten_transport::Target;
    use churten_value::map;

    use super::*;

    fn probe() -> Probe {
        Probe::of(&Request { module: "stat".into(), ..Request::default() }).unwrap()
    }

    fn answered(spec: &ConnectionSpec) -> ProbeAnswers {
        let mut answers = ProbeAnswers::default();
        let replies = vec![(probe(), Reply::Done(map! { "changed" => false }))];
        answers.add(replies, spec, Moment { time: Instant::now(), disturbances: 0 });
        answers
    }

    #[test]
    fn an_answer_is_used_once_and_only_while_it_is_young() {
        let spec = ConnectionSpec { target: Target::Local, become_: None };
        let (mut young, mut old) = (answered(&spec), answered(&spec));
        assert!(young.take(&probe(), &spec, 0).is_some());
        assert!(young.take(&probe(), &spec, 0).is_none());
        std::thread::sleep(SHORTEST_LIFE);
        assert!(old.take(&probe(), &spec, 0).is_none());
    }

    #[test]
    fn a_run_that_keeps_changing_things_is_seldom_probed() {
        let spec = ConnectionSpec { target: Target::Local, become_: None };
        let mut answers = ProbeAnswers::default();
        let mut times_probed = 0;
        for disturbances in 0..200 {
            if answers.wants_more() {
                times_probed += 1;
                answers.add(vec![(probe(), Reply::Dropped)], &spec, Moment { time: Instant::now(), disturbances });
            }
        }
        assert!((5..=12).contains(&times_probed), "{times_probed}");
    }
}
