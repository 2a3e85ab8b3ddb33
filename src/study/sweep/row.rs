//! What stays in memory of one point. A sweep may have a million, so it is one allocation or two.

use super::Status;
use crate::model::Bottleneck;
use crate::study::judge::Envelope;

type Pair = (f64, f64);

pub struct Row {
    pub point: usize,
    pub status: Status,
    /// `None` if the point is invalid.
    pub bottleneck: Option<Bottleneck>,
    pub second_bottleneck: Option<Bottleneck>,
    pub replications: u32,
    /// The estimates, the ends of their ranges, and the ends of the widest unknowns.
    pub(super) pairs: Box<[Pair]>,
    /// How many there are of the first two.
    pub(super) counts: [u8; 2],
    /// The places of those unknowns in the summary's list.
    pub(super) widest: [u32; 2],
    pub(super) notes: Option<Box<Notes>>,
}

/// What most points of a large sweep lack.
#[derive(Default, PartialEq)]
pub(super) struct Notes {
    pub envelope: Option<Envelope>,
    pub evidence: Box<str>,
    pub cliff: Option<Box<str>>,
}

impl Row {
    /// The mean and the half-width of each of `Summary::metrics`. Empty if the point is invalid.
    pub fn estimates(&self) -> &[Pair] {
        &self.pairs[..self.counts[0].into()]
    }

    /// The likely range of each of those, or of throughput alone.
    pub fn likely(&self) -> Option<&[Pair]> {
        let [estimates, ends] = self.counts.map(usize::from);
        (ends > 0).then(|| &self.pairs[estimates..estimates + ends])
    }

    /// For a row that has no range yet.
    pub(super) fn set_likely_throughput(&mut self, ends: Pair) {
        (self.pairs, self.counts[1]) = ([self.estimates(), &[ends]].concat().into(), 1);
    }

    pub(super) fn unknowns(&self) -> impl Iterator<Item = (usize, Pair)> {
        let [estimates, ends] = self.counts.map(usize::from);
        self.widest
            .iter()
            .map(|&at| at as usize)
            .zip(self.pairs[estimates + ends..].iter().copied())
    }

    /// `None` if its intervals alone say what it meets.
    pub fn envelope(&self) -> Option<&Envelope> {
        self.notes.as_ref()?.envelope.as_ref()
    }

    /// Why it is not `Ok`, and what relieving each suspect gave.
    pub fn evidence(&self) -> &str {
        self.notes.as_ref().map_or("", |notes| &notes.evidence)
    }

    pub fn cliff(&self) -> Option<&str> {
        self.notes.as_ref()?.cliff.as_deref()
    }
}
