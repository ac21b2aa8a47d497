//! Passes the controller's messages on to whatever runs a channel's current request.

use std::fs::File;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};

use churten_protocol::{ToAgent, encode, write_or_give_up};

use crate::mutex::lock;

/// Where messages about the running request go.
pub(super) enum Recipient {
    Nobody,
    Module { transfer: u32, chunks: Sender<Arc<[u8]>> },
    BecomeAgent(Arc<File>),
}

pub(super) struct Channel {
    pub(super) number: u32,
    pub(super) recipient: Mutex<Recipient>,
    pub unanswered: AtomicUsize,
    pub abandoned: AtomicBool,
    pub is_finishing: AtomicBool,
    pub transfers: AtomicU32,
}

impl Channel {
    pub(super) fn forward(&self, message: &ToAgent) {
        match (&*lock(&self.recipient), message) {
            (Recipient::Module { transfer, chunks }, ToAgent::Data { transfer: number, bytes, .. })
                if transfer == number =>
            {
                chunks.send(bytes.clone()).ok();
            }
            (Recipient::BecomeAgent(input), _) => {
                encode(message).and_then(|frame| write_or_give_up(input, &frame, &|_| false)).ok();
            }
            _ => {}
        }
    }

    pub(super) fn is_abandoned(&self) -> bool {
        self.abandoned.load(Ordering::Relaxed)
    }
}
