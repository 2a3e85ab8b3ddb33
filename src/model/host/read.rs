//! One read: a copying `recvmsg`, a devmem `recvmsg`, or `io_uring_enter` with a zcrx request.

use super::Host;
use super::app::Phase;
use super::recycle::SpentSkb;
use super::tokens::{ShareId, Tokens};
use crate::model::socket::Skb;
use crate::scenario::choices::{Api, TokenStore};
use crate::scenario::costs::Op;
use crate::units::{Bytes, Time};

/// A `dmabuf_cmsg` with its header.
pub const CMSG_SIZE: Bytes = Bytes(40);
/// `IO_SKBS_PER_CALL_LIMIT` is 20, and its comparison admits one more.
const ZCRX_SKBS_PER_PASS: u64 = 21;
/// The most that one step copies.
const COPY_STEP: Bytes = Bytes::kib(64);
/// The golden ratio in 16 bits, whose multiples spread evenly.
const SPREAD: u16 = 40503;

/// The read in progress.
#[derive(Clone, Debug, Default)]
pub struct Read {
    pub bytes: Bytes,
    /// Room for frags in the control buffer or the CQ.
    frags_left: u64,
    /// Skbs that this pass may still visit.
    skbs_left: u64,
    /// Whether data has been queued since this pass began.
    pub signalled: bool,
    /// The references of the first skb in the receive queue, once some of it is read.
    pub share: Option<ShareId>,
    /// Where in an skb the next latency sample is taken.
    sample_at: u16,
}

/// The part of an skb that one step reads.
#[derive(Clone, Copy, Debug)]
struct Piece {
    bytes: Bytes,
    /// A frag that is split between reads counts in both.
    frags: u64,
    /// The space of the frags that it finishes.
    space: Bytes,
}

impl Piece {
    /// Frags are taken to be of equal size.
    #[inline]
    fn of(skb: &Skb, length: Bytes, offset: Bytes, bytes_max: Bytes, frags_max: u64) -> Self {
        if offset == Bytes::ZERO && length <= bytes_max && skb.frags <= frags_max {
            return Self { bytes: length, frags: skb.frags, space: skb.space };
        }
        let finished_at = |position: Bytes| position.0 * skb.frags / length.0;
        let space_of = |frags: u64| Bytes(skb.space.0 * frags / skb.frags);
        let first = finished_at(offset);
        let last = (first + frags_max.min(skb.frags)).min(skb.frags);
        let end = (offset + bytes_max).min(Bytes((last * length.0).div_ceil(skb.frags)));
        let touched = (end.0 * skb.frags).div_ceil(length.0).min(last);
        Self {
            bytes: end - offset,
            frags: touched - first,
            space: space_of(finished_at(end)) - space_of(first),
        }
    }
}

impl Host<'_> {
    #[inline]
    pub(super) fn start_read(&mut self, flow: usize) {
        let settings = &self.settings.app;
        let (call, frags, skbs) = match settings.api {
            Api::Copy => (Op::ReadCall, u64::MAX, u64::MAX),
            Api::Devmem => (Op::ReadCall, settings.control_size.0 / CMSG_SIZE.0, u64::MAX),
            Api::Zcrx => (Op::UringEnter, settings.cq_entries, ZCRX_SKBS_PER_PASS),
        };
        self.meter.charge(call, 1);
        self.counters.read_calls += 1;
        let state = &mut self.flows[flow];
        state.socket.owned = true;
        state.app.gave_up = frags == 0;
        state.app.read = Read {
            bytes: Bytes::ZERO,
            frags_left: frags,
            skbs_left: skbs,
            signalled: false,
            ..state.app.read
        };
        state.app.holdings.start_read(self.settings);
    }

    /// Reads from the first skb. If the read can take no more, sends its ACK and returns false.
    #[inline]
    pub(super) fn read_step(&mut self, flow: usize) -> bool {
        let settings = &self.settings.app;
        let state = &mut self.flows[flow];
        let (socket, read) = (&mut state.socket, &mut state.app.read);
        let wanted = settings.read_size - read.bytes;
        let has_room = wanted > Bytes::ZERO && read.frags_left > 0 && read.skbs_left > 0;
        let Some(&skb) = socket.receive_queue.front().filter(|_| has_room) else {
            if socket.wants_ack_after_read() {
                self.send_ack(flow);
            }
            return false;
        };

        let length = self.geometry.mss * skb.segments.count;
        let bytes_max = if settings.api == Api::Copy { wanted.min(COPY_STEP) } else { wanted };
        let piece = Piece::of(&skb, length, socket.front_offset, bytes_max, read.frags_left);
        let visits = read.bytes == Bytes::ZERO || socket.front_offset == Bytes::ZERO;
        self.meter.charge_from(
            Op::SkbRead,
            u64::from(visits),
            state.remote && socket.front_offset == Bytes::ZERO,
        );
        read.bytes += piece.bytes;
        read.frags_left -= piece.frags;
        socket.front_offset += piece.bytes;
        socket.copied += piece.bytes;
        socket.window.on_read(socket.copied, self.now);
        state.app.last_read = self.now;
        self.copied += piece.bytes;
        self.counters.read_frags += piece.frags;

        match settings.api {
            Api::Copy => self.copy_piece(flow, &skb, piece),
            Api::Devmem | Api::Zcrx => self.lend_piece(flow, piece),
        }
        if self.flows[flow].socket.front_offset == length {
            self.eat_skb(flow, &skb);
        }
        true
    }

    #[inline]
    fn copy_piece(&mut self, flow: usize, skb: &Skb, piece: Piece) {
        self.step.label = "tcp_recvmsg";
        let miss = self.cache.miss(self.now - Time(skb.arrived.0.0.midpoint(skb.arrived.1.0)));
        self.meter.charge(Op::CopyFrag, piece.frags);
        self.meter.charge_from(Op::CopyByte, piece.bytes.0, self.flows[flow].remote);
        self.meter.charge(Op::CopyMiss, (piece.bytes.0 as f64 * miss) as u64);
    }

    /// Gives the application a token or a completion for each frag, with a reference of its own.
    #[inline]
    fn lend_piece(&mut self, flow: usize, piece: Piece) {
        let state = &mut self.flows[flow];
        if self.settings.app.api == Api::Zcrx {
            self.step.label = "io_zcrx_recv";
            self.meter.charge_from(Op::ZcrxFrag, piece.frags, state.remote);
        } else {
            self.step.label = "tcp_recvmsg_dmabuf";
            self.meter.charge_from(Op::DevmemFrag, piece.frags, state.remote);
            let store = if self.settings.kernel.token_store == TokenStore::Xarray {
                Op::XarrayAlloc
            } else {
                Op::ArrayToken
            };
            self.meter.charge(store, piece.frags);
        }
        let read = &mut state.app.read;
        let share = *read.share.get_or_insert_with(|| self.memory.shares.open());
        self.memory.shares.get_tokens(share, piece.frags);
        self.memory.held += piece.space;
        let tokens = Tokens {
            share,
            starts_range: read.bytes == piece.bytes,
            count: piece.frags,
            space: piece.space,
        };
        state.app.holdings.add(tokens, self.now);
    }

    /// `tcp_eat_recv_skb`. Held payload stops counting against the receive buffer here.
    #[inline]
    fn eat_skb(&mut self, flow: usize, skb: &Skb) {
        let state = &mut self.flows[flow];
        let (socket, read) = (&mut state.socket, &mut state.app.read);
        socket.receive_queue.pop_front();
        socket.front_offset = Bytes::ZERO;
        socket.rmem -= skb.truesize(self.geometry.head_truesize);
        read.skbs_left = read.skbs_left.saturating_sub(skb.members());

        // One segment stands for the skb, each time from another place in it.
        read.sample_at = read.sample_at.wrapping_add(SPREAD);
        let (first, last) = skb.arrived;
        let arrival = first + Time(((last - first).0 >> 16) * u64::from(read.sample_at));
        self.latency.record(self.now - arrival, skb.segments.count, self.now - first);

        let spent = SpentSkb::new(flow, skb, read.share.take());
        self.defer_free(spent);
    }

    /// Whether a zcrx request goes round again in the same call, as it does when data came meanwhile.
    #[inline]
    pub(super) fn read_again(&mut self, flow: usize) -> bool {
        let settings = &self.settings.app;
        let state = &mut self.flows[flow];
        let read = &mut state.app.read;
        if settings.api != Api::Zcrx || state.socket.receive_queue.is_empty() {
            return false;
        }
        self.counters.cq_full += u64::from(read.frags_left == 0);
        // At its limits the request is queued again, and the call returns.
        if !read.signalled || read.skbs_left == 0 || read.bytes == settings.read_size {
            return false;
        }
        if read.frags_left == 0 {
            self.counters.enospc += 1;
            self.meter.charge(Op::UringEnter, u64::from(settings.rearm));
            state.app.gave_up = !settings.rearm;
            return false;
        }
        (read.skbs_left, read.signalled) = (ZCRX_SKBS_PER_PASS, false);
        state.socket.owned = true;
        state.app.phase = Phase::Reading;
        true
    }
}
