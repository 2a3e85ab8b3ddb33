//! What is still not known of a host once it has been measured.

use super::check::{Check, Figure};
use super::points::OTHER_CORES;
use crate::machine::{Recording, Run};
use crate::scenario::keys;
use crate::scenario::uncertain::{Allowance, Family, Span, Subject, Unknown};
use crate::study::stats::{median, quantile};

/// The share of measurements that a likely range holds.
const LIKELY: f64 = 0.8;
/// No check on a veth pair vouches for less on a NIC. It is the talk's left-out error, in percent.
const ALL_MIN: f64 = 8.0;
/// Assumed, in percent: how far a family may be off if it was measured, and if it was derived.
const MEASURED: f64 = 15.0;
const DERIVED: f64 = 40.0;

const RISE_MAX: f64 = 1000.0;

/// A rise by `percent`, and a fall by the same factor.
fn both_ways(percent: f64) -> Span {
    let percent = percent.min(RISE_MAX);
    Span::Percent((1e4 / (100.0 + percent)).round() - 100.0, percent.round())
}

/// `noise` is the share by which repeats differ.
pub fn ranges(recording: &Recording, checks: &[Check], noise: f64) -> Vec<Unknown> {
    let unknown =
        |subject, span, reason: &str| Unknown { subject, span, origin: reason.to_owned() };
    let errors =
        Vec::from_iter(checks.iter().filter_map(|one| one.error(Figure::Time)).map(f64::abs));
    let all = quantile(&errors, LIKELY).hypot(100.0 * noise).max(ALL_MIN);
    let mut ranges = Vec::from(
        [
            (Family::All, all, "the check's errors and the machine's noise"),
            (Family::PerByte, MEASURED, "measured, though not after DMA"),
            (Family::PerPacket, DERIVED, "derived, or the driver's"),
            (Family::PerSkb, MEASURED, "measured"),
            (Family::PerCall, MEASURED, "measured"),
            (Family::Remote, DERIVED, "derived"),
            (Family::Response, MEASURED, "measured"),
        ]
        .map(|(family, rise, reason)| unknown(Subject::Costs(family), both_ways(rise), reason)),
    );
    ranges.push(unknown(Subject::Key(keys::kernel::overhead), Span::Known, "measured"));
    ranges.extend(Allowance::ALL.map(|allowance| {
        let figure = match allowance {
            Allowance::Requests => Figure::Rate,
            Allowance::Tail => Figure::Tail,
            Allowance::Throughput | Allowance::Cpu => {
                return unknown(Subject::Model(allowance), Span::Known, "part of costs.all");
            }
        };
        let errors =
            checks.iter().filter(|one| !one.is_stream()).filter_map(|one| one.error(figure));
        let sizes = Vec::from_iter(errors.map(|error| libm::log1p(error / 100.0).abs()));
        let rise = 100.0 * libm::expm1(quantile(&sizes, LIKELY));
        unknown(Subject::Model(allowance), both_ways(rise), "the check's errors")
    }));

    let trips = Vec::from_iter(recording.runs.iter().map(Run::round_trip));
    let [least, most] = [0.05, 0.95].map(|share| quantile(&trips, share) / median(&trips));
    let percent = |factor: f64| (100.0 * (factor - 1.0)).round().clamp(-99.0, 1e4);
    let (span, reason) = match most / least > OTHER_CORES {
        true => (Span::Percent(percent(least), percent(most)), "the cores were moved while it ran"),
        false => (Span::Known, "measured"),
    };
    ranges.push(unknown(Subject::Key(keys::host::core_round_trip), span, reason));
    ranges
}
