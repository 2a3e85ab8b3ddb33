//! What a sender has in its host's queue, in flight, and lost.
//!
//! The path never reorders, so SACK and RACK find a segment lost as soon as one sent after it is
//! acknowledged. The model tells the sender of each drop and lets it act only then. As a result it
//! never retransmits a segment that arrived.

use std::collections::VecDeque;

use crate::model::wire::Segments;
use crate::units::{Bytes, Time};

/// A TSO packet that TCP has sent.
#[derive(Clone, Copy, Debug)]
pub struct Packet {
    pub segments: Segments,
    pub time: Time,
    pub is_retransmit: bool,
    /// Whether its last segment has PSH set.
    pub push: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Scoreboard {
    /// Every packet that is not known to have left the network, in the order sent.
    packets: VecDeque<Packet>,
    /// How many of those have left the host.
    on_wire: usize,
    /// The segments in the others.
    queued: u64,
    /// Segments sent, retransmissions included.
    sent: u64,
    /// How many of those were sent no later than one that has been acknowledged.
    seen: u64,
    /// Dropped and not yet marked as lost, in the order sent, each with the time of sending.
    dropped: VecDeque<(Segments, Time)>,
    /// The segments among them that the sender can see to be missing. They count as in flight.
    missing: u64,
    /// Marked as lost and not yet sent again, in the order of sequence.
    lost: VecDeque<Segments>,
    /// The end of the highest segment that was ever marked as lost.
    lost_end: u64,
}

impl Scoreboard {
    #[inline]
    pub fn sent(&self) -> u64 {
        self.sent
    }

    #[inline]
    pub fn in_flight(&self) -> u64 {
        self.sent - self.seen + self.missing
    }

    #[inline]
    pub fn queued(&self) -> u64 {
        self.queued
    }

    /// When the oldest packet in flight was sent.
    #[inline]
    pub fn oldest_time(&self) -> Option<Time> {
        self.packets.front().map(|packet| packet.time)
    }

    #[inline]
    pub fn send(&mut self, seq: u64, count: u64, is_retransmit: bool, push: bool, time: Time) {
        debug_assert!(count > 0);
        self.sent += count;
        self.queued += count;
        let segments = Segments { seq, count, sent: self.sent, short: Bytes::ZERO };
        self.packets.push_back(Packet { segments, time, is_retransmit, push });
    }

    /// The next packet for the link.
    #[inline]
    pub fn dequeue(&mut self) -> Option<Packet> {
        let packet = *self.packets.get(self.on_wire)?;
        self.on_wire += 1;
        self.queued -= packet.segments.count;
        Some(packet)
    }

    pub fn on_drop(&mut self, segments: Segments) {
        match self.dropped.back_mut() {
            Some((last, _))
                if last.end() == segments.seq
                    && last.sent + segments.count == segments.sent
                    && last.sent > self.seen =>
            {
                last.append(segments)
            }
            _ => {
                let index = self.packets.partition_point(|one| one.segments.sent < segments.sent);
                let time = self.packets.get(index).map_or(Time::ZERO, |packet| packet.time);
                let place = self.dropped.partition_point(|(other, _)| other.sent < segments.sent);
                self.dropped.insert(place, (segments, time));
            }
        }
    }

    /// Takes in an ACK. Returns the segments that it shows delivered, and the newest packet of them.
    #[inline]
    pub fn on_ack(&mut self, seen: u64) -> (u64, Option<Packet>) {
        let before = self.in_flight();
        let mut newest = None;
        if seen > self.seen {
            self.seen = seen;
            while let Some(&packet) = self.packets.front()
                && packet.segments.sent - packet.segments.count < seen
            {
                newest = Some(packet);
                if packet.segments.sent > seen {
                    break;
                }
                self.packets.pop_front();
                self.on_wire -= 1;
            }
        }
        if !self.dropped.is_empty() {
            let visible = self.dropped.iter().take_while(|(run, _)| run.sent <= self.seen);
            self.missing = visible.map(|(run, _)| run.count).sum();
        }
        (before.saturating_sub(self.in_flight()), newest)
    }

    /// When the first segment was sent that the sender sees to be missing.
    #[inline]
    pub fn missing(&self) -> Option<Time> {
        self.dropped.front().filter(|_| self.missing > 0).map(|(_, time)| *time)
    }

    /// Marks what is missing as lost, and returns the lowest sequence number of it.
    pub fn mark_lost(&mut self) -> Option<u64> {
        let mut lowest = None;
        while let Some((run, _)) = self.dropped.pop_front_if(|(run, _)| run.sent <= self.seen) {
            lowest = Some(lowest.unwrap_or(run.seq).min(run.seq));
            self.lost_end = self.lost_end.max(run.end());
            self.lost.insert(self.lost.partition_point(|other| other.seq < run.seq), run);
        }
        self.missing = 0;
        lowest
    }

    /// After a timeout nothing counts as in flight.
    pub fn mark_all_lost(&mut self) {
        self.seen = self.sent;
        self.mark_lost();
    }

    /// `lost_out > 0`: whether a segment that was marked as lost has yet to be acknowledged.
    #[inline]
    pub fn has_losses(&self, snd_una: u64) -> bool {
        snd_una < self.lost_end
    }

    pub fn has_drops(&self) -> bool {
        !self.dropped.is_empty()
    }

    #[inline]
    pub fn first_lost(&self) -> Option<u64> {
        self.lost.front().map(|run| run.seq)
    }

    /// Sends up to `count_max` of the lowest lost segments again, and returns them.
    pub fn retransmit(&mut self, count_max: u64, now: Time) -> Option<Segments> {
        let lost = self.lost.front_mut()?;
        let run = lost.split_front(lost.count.min(count_max));
        self.lost.pop_front_if(|lost| lost.count == 0);
        self.send(run.seq, run.count, true, run.count > 1, now);
        Some(run)
    }

    /// Sends the segment before `snd_nxt` again if it was dropped, and says whether it was.
    pub fn retransmit_tail(&mut self, snd_nxt: u64, now: Time) -> bool {
        let Some((mut tail, time)) = self.dropped.pop_back_if(|(run, _)| run.end() == snd_nxt)
        else {
            return false;
        };
        let rest = tail.split_front(tail.count - 1);
        self.dropped.extend((rest.count > 0).then_some((rest, time)));
        self.send(tail.seq, 1, true, true, now);
        true
    }

    /// The segments that wait for the link, or were dropped and not yet sent again.
    #[cfg(test)]
    pub fn audit(&self) -> impl Iterator<Item = Segments> {
        let queued = || self.packets.range(self.on_wire..).map(|packet| packet.segments);
        assert_eq!(queued().map(|run| run.count).sum::<u64>(), self.queued);
        queued().chain(self.dropped.iter().map(|(run, _)| *run)).chain(self.lost.iter().copied())
    }
}
