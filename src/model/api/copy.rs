//! A copying `recvmsg`. The pages are the kernel's own, and go back with their skb.

use super::read::{Piece, Read};
use super::{Receive, Traits};
use crate::engine::Stream;
use crate::model::memory::{Backing, Memory};
use crate::model::sched::{Scheduler, Sleep};
use crate::model::topology::Route;
use crate::scenario::Settings;
use crate::scenario::choices::CopyCall;
use crate::scenario::costs::Op;
use crate::units::{Bytes, Time};

/// The most that one step copies.
const COPY_STEP: Bytes = Bytes::kib(64);

#[derive(Clone, Debug)]
pub struct Copying {
    read_size: Bytes,
    uses_io_uring: bool,
    is_veth: bool,
}

impl Receive for Copying {
    const TRAITS: Traits =
        Traits { backing: Backing::Pages, sleep: Sleep::Plain, adjusts_per_skb: true };

    fn new(settings: &Settings, _: Route, _: Stream) -> Self {
        let app = &settings.app;
        Self {
            read_size: app.read_size,
            uses_io_uring: app.copy_call == CopyCall::IoUring,
            is_veth: settings.driver.is_veth,
        }
    }

    #[inline]
    fn start_read(&mut self, sched: &mut Scheduler) -> Read {
        sched.charge(Op::ReadCall, 1);
        sched.charge(Op::UringEnter, u64::from(self.uses_io_uring));
        Read { step_max: COPY_STEP, ..Read::of(self.read_size) }
    }

    #[inline]
    fn take(&mut self, piece: &mut Piece<'_>, memory: &mut Memory, sched: &mut Scheduler) {
        sched.set_label("tcp_recvmsg");
        let (first, last) = piece.skb.arrived;
        memory.fetch(piece.route.queue, piece.bytes, Time(first.0.midpoint(last.0)), sched);
        sched.charge(Op::CopyFrag, piece.frags);
        sched.charge_from(Op::CopyByte, piece.bytes.0, piece.route.distance);
        if self.is_veth {
            sched.charge_from(Op::VethByte, piece.bytes.0, 1);
        }
    }

    /// A read fails with EAGAIN first.
    #[inline]
    fn wait(&mut self, sched: &mut Scheduler) {
        sched.charge(Op::ReadCall, 1);
        sched.charge(Op::WaitCall, 1);
    }
}
