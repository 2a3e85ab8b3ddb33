//! The receive buffer, and the window that it lets the socket offer.

use crate::linux::{TCP_MAX_WSCALE, TCP_MSS_DEFAULT, TCP_RMEM_DEFAULT, TCP_RMEM_TO_WIN_SCALE};
use crate::scenario::Settings;
use crate::units::Bytes;

#[derive(Clone, Debug)]
pub struct Window {
    rcvbuf: Bytes,
    /// What autotuning may raise it to.
    rcvbuf_max: Bytes,
    mss: Bytes,
    /// The sender's segment size as it seems from here, and the last one that was smaller.
    rcv_mss: Bytes,
    last_seg_size: Bytes,
    /// Payload over truesize in 256ths, sampled whenever `rcv_mss` grows.
    scaling_ratio: Option<u64>,
    rcv_ssthresh: Bytes,
    /// One less than the unit of the window field.
    scale_mask: u64,
    /// `rcv_nxt` at the last ACK.
    rcv_wup: Bytes,
    /// The window in that ACK.
    rcv_wnd: Bytes,
}

impl Window {
    pub fn new(settings: &Settings) -> Self {
        let (kernel, mss) = (&settings.kernel, settings.mss());
        let rcvbuf = kernel.rcvbuf.unwrap_or(TCP_RMEM_DEFAULT.min(kernel.tcp_rmem_max));
        let rcvbuf_max = kernel.rcvbuf.unwrap_or(kernel.tcp_rmem_max);
        // The handshake's window is not scaled.
        let space = (rcvbuf.0 / 2).min(u16::MAX.into());
        let rcv_wnd = mss * (space / mss.0).max(1);
        Self {
            rcvbuf,
            rcvbuf_max,
            mss,
            rcv_mss: TCP_MSS_DEFAULT.min(mss),
            last_seg_size: Bytes::ZERO,
            scaling_ratio: None,
            // `tcp_init_buffer_space` keeps a segment's room back.
            rcv_ssthresh: Bytes(rcvbuf.0 / 2).saturating_sub(mss).max(mss),
            scale_mask: (1 << rcvbuf_max.0.ilog2().saturating_sub(15).min(TCP_MAX_WSCALE)) - 1,
            rcv_wup: Bytes::ZERO,
            rcv_wnd,
        }
    }

    #[inline]
    pub fn rcvbuf(&self) -> Bytes {
        self.rcvbuf
    }

    #[inline]
    pub fn rcv_wnd(&self) -> Bytes {
        self.rcv_wnd
    }

    pub fn rcv_ssthresh(&self) -> Bytes {
        self.rcv_ssthresh
    }

    #[inline]
    fn ratio(&self) -> u64 {
        self.scaling_ratio.unwrap_or(1 << (TCP_RMEM_TO_WIN_SCALE - 1))
    }

    /// `tcp_win_from_space`.
    #[inline]
    fn payload_in(&self, space: Bytes) -> Bytes {
        Bytes((space.0 * self.ratio()) >> TCP_RMEM_TO_WIN_SCALE)
    }

    /// `tcp_space`.
    #[inline]
    fn free(&self, used: Bytes) -> Bytes {
        self.payload_in(self.rcvbuf.saturating_sub(used))
    }

    /// `tcp_measure_rcv_mss`, for an skb of `length` in segments of `size`. Says whether that is small.
    #[inline]
    pub fn measure_rcv_mss(&mut self, size: Bytes, length: Bytes, truesize: Bytes) -> bool {
        let before = std::mem::take(&mut self.last_seg_size);
        if size > self.rcv_mss {
            self.scaling_ratio =
                Some(((length.0 << TCP_RMEM_TO_WIN_SCALE) / truesize.0).clamp(1, 255));
        } else if size < self.rcv_mss {
            // TCP's options count towards the least size that can be a sender's.
            self.last_seg_size =
                if size + Bytes(12) >= TCP_MSS_DEFAULT { size } else { Bytes::ZERO };
            if size != before {
                return true;
            }
        }
        self.rcv_mss = size;
        false
    }

    /// `tcp_grow_window`, for an skb of `length`. Says whether the window grew.
    #[inline]
    pub fn on_data(&mut self, length: Bytes, used: Bytes) -> bool {
        if length < Bytes(128) {
            return false;
        }
        let room = self.free(used).saturating_sub(self.rcv_ssthresh);
        self.rcv_ssthresh += room.min(length.max(self.rcv_mss) * 2);
        room > Bytes::ZERO
    }

    /// Grows the buffer until it can offer `window`, as far as it may.
    pub fn make_room_for(&mut self, window: Bytes) {
        self.stretch(Bytes((window.0 << TCP_RMEM_TO_WIN_SCALE) / self.ratio()));
    }

    /// `tcp_clamp_window`: grows the buffer to hold `rmem`, and says whether it does.
    pub fn stretch(&mut self, rmem: Bytes) -> bool {
        self.rcvbuf = self.rcvbuf.max(rmem.min(self.rcvbuf_max));
        rmem <= self.rcvbuf
    }

    #[inline]
    pub fn is_half_full(&self, used: Bytes) -> bool {
        used * 2 > self.rcvbuf
    }

    /// `__tcp_select_window`. An empty socket always has room for a segment.
    #[inline]
    fn select(&self, used: Bytes) -> Bytes {
        let mut free = self.free(used);
        if used == Bytes::ZERO {
            free = free.max(self.mss);
        } else if self.is_half_full(used) {
            free = Bytes(free.0 & !self.scale_mask);
            if free * 16 < self.payload_in(self.rcvbuf) || free < self.mss {
                return Bytes::ZERO;
            }
        }
        self.round_up(free.min(self.rcv_ssthresh))
    }

    #[inline]
    fn round_up(&self, window: Bytes) -> Bytes {
        Bytes((window.0 + self.scale_mask) & !self.scale_mask)
    }

    /// What was received in order since the last ACK.
    #[inline]
    pub fn unacked(&self, rcv_nxt: Bytes) -> Bytes {
        rcv_nxt - self.rcv_wup
    }

    #[inline]
    pub fn has_two_unacked(&self, rcv_nxt: Bytes) -> bool {
        self.unacked(rcv_nxt) > self.rcv_mss
    }

    /// What the sender may still send under the last ACK.
    #[inline]
    fn remaining(&self, rcv_nxt: Bytes) -> Bytes {
        self.rcv_wnd.saturating_sub(self.unacked(rcv_nxt))
    }

    /// Whether an ACK now would offer at least as much as the last.
    #[inline]
    pub fn would_hold(&self, used: Bytes) -> bool {
        self.select(used) >= self.rcv_wnd
    }

    /// Room for less than a segment counts as none, since a sender waits to fill one.
    #[inline]
    pub fn can_double(&self, rcv_nxt: Bytes, used: Bytes) -> bool {
        let remaining = self.remaining(rcv_nxt);
        self.select(used) >= if remaining < self.mss { self.mss } else { remaining * 2 }
    }

    /// Chooses the window for an ACK, and returns its right edge, which never retreats.
    #[inline]
    pub fn advertise(&mut self, rcv_nxt: Bytes, used: Bytes) -> Bytes {
        self.rcv_wnd = self.select(used).max(self.round_up(self.remaining(rcv_nxt)));
        self.rcv_wup = rcv_nxt;
        rcv_nxt + self.rcv_wnd
    }
}
