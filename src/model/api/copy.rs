//! A copying `recvmsg`. The pages are the kernel's own, and go back with their skb.

use super::read::{Piece, Read};
use super::{Receive, Traits};
use crate::engine::Stream;
use crate::model::memory::{Backing, Memory};
use crate::model::sched::{Scheduler, Sleep};
use crate::model::topology::Route;
use crate::scenario::Settings;
use crate::scenario::costs::Op;
use crate::units::{Bytes, Time};

/// The most that one step copies.
const COPY_STEP: Bytes = Bytes::kib(64);

#[derive(Clone, Debug)]
pub struct Copying {
    read_size: Bytes,
    remote: bool,
}

impl Receive for Copying {
    const TRAITS: Traits =
        Traits { backing: Backing::Pages, sleep: Sleep::Plain, adjusts_per_skb: true };

    fn new(settings: &Settings, route: Route, _: Stream) -> Self {
        Self { read_size: settings.app.read_size, remote: route.is_remote() }
    }

    #[inline]
    fn start_read(&mut self, sched: &mut Scheduler) -> Read {
        sched.charge(Op::ReadCall, 1);
        Read { step_max: COPY_STEP, ..Read::of(self.read_size) }
    }

    #[inline]
    fn take(&mut self, piece: &mut Piece<'_>, memory: &mut Memory, sched: &mut Scheduler) {
        sched.set_label("tcp_recvmsg");
        let (first, last) = piece.skb.arrived;
        let miss = memory.copy_miss(piece.bytes, Time(first.0.midpoint(last.0)), sched.now());
        sched.charge(Op::CopyFrag, piece.frags);
        sched.charge_from(Op::CopyByte, piece.bytes.0, self.remote);
        sched.charge(Op::CopyMiss, (piece.bytes.0 as f64 * miss) as u64);
    }

    /// A read fails with EAGAIN first.
    #[inline]
    fn wait(&mut self, sched: &mut Scheduler) {
        sched.charge(Op::ReadCall, 1);
        sched.charge(Op::WaitCall, 1);
    }
}
