//! The zero-copy buffers that an application has, and when it decides to return them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::read::Piece;
use crate::engine::Stream;
use crate::model::draw::Draw;
use crate::model::memory::{Memory, TokenQueue, Tokens};
use crate::scenario::Settings;
use crate::units::Time;

#[derive(Clone, Debug)]
pub struct Holdings {
    /// Those of a message that is not yet whole.
    partial: TokenQueue,
    /// By the time from which they may be returned, then in the order read.
    kept: BinaryHeap<Reverse<(Time, u64, Tokens)>>,
    runs_kept: u64,
    tokens_kept: u64,
    /// How long the data of the current read is kept.
    hold: Time,
    returnable: TokenQueue,
    /// How many of those it has decided to return.
    to_return: u64,
    random: Stream,
    holds: Draw,
    release_batch: u64,
}

impl Holdings {
    pub fn new(Settings { app, .. }: &Settings, random: Stream) -> Self {
        Self {
            partial: TokenQueue::default(),
            kept: BinaryHeap::new(),
            runs_kept: 0,
            tokens_kept: 0,
            hold: Time::ZERO,
            returnable: TokenQueue::default(),
            to_return: 0,
            random,
            holds: Draw::new(app.hold.0, &app.hold_distribution, app.hold_sigma),
            release_batch: app.release_batch,
        }
    }

    /// All the tokens, whether or not they may be returned yet.
    pub fn len(&self) -> u64 {
        self.partial.len() + self.tokens_kept + self.returnable.len()
    }

    pub fn in_part(&self) -> u64 {
        self.partial.len()
    }

    pub fn will_release(&self) -> bool {
        self.to_return > 0 || self.len() - self.in_part() >= self.release_batch
    }

    #[inline]
    pub fn start_read(&mut self) {
        self.hold = self.holds.time(&mut self.random);
    }

    /// Takes a token or a completion for each frag, with a reference of its own.
    #[inline]
    pub fn borrow(&mut self, piece: &mut Piece<'_>, memory: &mut Memory, now: Time) {
        let Piece { frags, space, is_first, .. } = *piece;
        let share = memory.lend(piece.route.queue, piece.share, frags, space);
        let tokens = Tokens { share, starts_range: is_first, count: frags, space };
        if !piece.is_whole {
            return self.partial.push(tokens);
        }
        let mut earlier = self.partial.len();
        while let Some(tokens) = self.partial.take(&mut earlier) {
            self.keep(tokens, now);
        }
        self.keep(tokens, now);
    }

    #[inline]
    fn keep(&mut self, tokens: Tokens, now: Time) {
        if self.hold == Time::ZERO {
            return self.returnable.push(tokens);
        }
        self.runs_kept += 1;
        self.tokens_kept += tokens.count;
        self.kept.push(Reverse((now + self.hold, self.runs_kept, tokens)));
    }

    #[inline]
    pub fn next_expiry(&self) -> Time {
        self.kept.peek().map_or(Time::NEVER, |Reverse((time, ..))| *time)
    }

    /// Decides to return all that may be returned, if that makes a batch. True if any is to go.
    #[inline]
    pub fn plan_release(&mut self, now: Time) -> bool {
        while self.next_expiry() <= now
            && let Some(Reverse((.., tokens))) = self.kept.pop()
        {
            self.tokens_kept -= tokens.count;
            self.returnable.push(tokens);
        }
        if self.returnable.len() >= self.release_batch {
            self.to_return = self.returnable.len();
        }
        self.to_return > 0
    }

    #[inline]
    pub fn to_return(&self) -> u64 {
        self.to_return
    }

    #[inline]
    pub fn returnable(&self) -> &TokenQueue {
        &self.returnable
    }

    /// The queue from which the caller must now take `count` tokens.
    #[inline]
    pub fn give_up(&mut self, count: u64) -> &mut TokenQueue {
        debug_assert!(count <= self.to_return && self.to_return <= self.returnable.len());
        self.to_return -= count;
        &mut self.returnable
    }

    #[cfg(test)]
    pub fn iter(&self) -> impl Iterator<Item = &Tokens> {
        self.kept
            .iter()
            .map(|Reverse((.., tokens))| tokens)
            .chain(self.returnable.iter())
            .chain(self.partial.iter())
    }
}
