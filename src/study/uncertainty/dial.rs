//! One unknown, as something that can be turned toward either end of its range.

use crate::error::Result;
use crate::model::Metric;
use crate::scenario::choices::{Api, Gro, Pattern};
use crate::scenario::uncertain::{Family, Span, Subject, Unknown};
use crate::scenario::{Scenario, Settings, Value, keys};
use crate::study::lab::Estimate;
use crate::study::record::CORES;
use crate::study::stats;
use crate::units::PAGE_SIZE;

/// A queue that lasts this many times the error of the round trip hardly changes with it.
const QUEUE_PER_ERROR: f64 = 20.0;
/// Below this percentage of load, a core may have gaps that are long enough for a deep idle state.
const IDLES_DEEPLY: f64 = 25.0;

#[derive(Clone, Debug)]
pub struct Dial {
    pub subject: Subject,
    pub span: Span,
}

/// A dial, and how far it is turned: -1 is its low end and 1 its high end.
pub type Turn<'a> = (&'a Dial, f64);

/// The factor on a value whose range of percentages is turned by `amount`.
pub fn factor((low, high): (f64, f64), amount: f64) -> f64 {
    libm::pow(1.0 + if amount < 0.0 { low } else { high } / 100.0, amount.abs())
}

impl Dial {
    /// The scenario's unknowns, without those that cannot matter to this result.
    pub fn all(base: &Estimate) -> Vec<Self> {
        let unknowns = base.scenario.unknowns().into_iter();
        let dials = unknowns.map(|Unknown { subject, span, .. }| Self { subject, span });
        dials.filter(|dial| dial.can_matter(base)).collect()
    }

    /// The likely errors among them, with the costs as one.
    pub fn likely(base: &Estimate) -> Vec<Self> {
        merged(Self::all(base)).into_iter().filter(|dial| !dial.has_bounds()).collect()
    }

    /// Those of -1 and 1 at which it differs from the scenario.
    pub fn ends(&self) -> impl Iterator<Item = f64> {
        [-1.0, 1.0].into_iter().filter(|end| match self.span {
            Span::Percent(low, high) => factor((low, high), *end) != 1.0,
            _ => true,
        })
    }

    pub fn has_bounds(&self) -> bool {
        matches!(self.span, Span::Bounds(..))
    }

    fn can_matter(&self, base @ Estimate { scenario, records, means, .. }: &Estimate) -> bool {
        let (low, high) = match self.span {
            Span::Known => return false,
            Span::Bounds(..) => return true,
            Span::Percent(low, high) => (1.0 + low / 100.0, 1.0 + high / 100.0),
        };
        let Settings { nic, app, memory, .. } = scenario.settings();
        let means = &means.in_bursts();
        // The margin is for the other unknowns.
        let could_fill = |percent: f64, factor: f64| percent * factor >= 70.0;
        match self.subject {
            Subject::Costs(Family::PerByte) => {
                app.api == Api::Copy || means[Metric::Requests] > 0.0
            }
            Subject::Costs(Family::Remote) => records[0].loads[..CORES.len() - 1] != [0.0; 2],
            Subject::Costs(Family::Sender) => could_fill(
                means[Metric::SenderCpu] / scenario.settings().sender_cores() as f64,
                high,
            ),
            Subject::Costs(Family::Response) => means[Metric::Requests] > 0.0,
            Subject::Costs(_) => true,
            // It widens the range itself, with no run.
            Subject::Model(_) => false,
            Subject::Key(keys::host::deep_idle_exit) => {
                let Settings { host, traffic, .. } = scenario.settings();
                host.deep_idle_after.is_some()
                    && traffic.pattern != Pattern::Bulk
                    && (means[Metric::CpuBusiest] < IDLES_DEEPLY || means[Metric::Steps] > 0.0)
            }
            Subject::Key(keys::memory::size) => {
                let used = 100.0 * means[Metric::MemoryPeak] / memory.size.0 as f64;
                app.api.is_zero_copy() && could_fill(used, 1.0 / low)
            }
            Subject::Key(keys::host::memory_bandwidth) => {
                could_fill(means[Metric::ChannelsBusy], 1.0 / low)
            }
            Subject::Key(keys::host::socket_bandwidth) => {
                could_fill(means[Metric::SocketsBusy], 1.0 / low)
            }
            Subject::Key(keys::host::iotlb_miss) => could_fill(means[Metric::IommuBusy], high),
            Subject::Key(keys::link::rtt) => feels_round_trip(base, (high - 1.0).max(1.0 - low)),
            Subject::Key(keys::link::rate) => {
                means[Metric::LinkBusy].max(means[Metric::TxBusy]) / low >= 95.0
            }
            Subject::Key(keys::memory::pcie_rate) => could_fill(means[Metric::PcieBusy], 1.0 / low),
            Subject::Key(keys::host::ddio_size) if app.api != Api::Copy => false,
            Subject::Key(keys::host::smt_slowdown) => scenario.settings().host.smt,
            Subject::Key(keys::nic::port_buffer) => !scenario.settings().link.pause_frames,
            Subject::Key(keys::nic::hw_gro_timeout) => nic.gro == Gro::Hardware,
            Subject::Key(key) => scenario.value(key).number().is_some_and(|value| value > 0.0),
        }
    }

    /// The value of its key at `amount`. Bounds have nothing between their ends.
    fn value(&self, scenario: &Scenario, amount: f64) -> Option<Value> {
        let Subject::Key(key) = self.subject else { return None };
        let (now, (least, most)) = (scenario.value(key), key.kind.bounds()?);
        match &self.span {
            Span::Bounds(low, high) => Some(if amount < 0.0 { low } else { high }.clone()),
            Span::Percent(low, high) => {
                let number = now.number()? * factor((*low, *high), amount);
                let tidy = match now {
                    Value::Size(_) if number >= 64.0 * PAGE_SIZE.0 as f64 => {
                        number - number % PAGE_SIZE.0 as f64
                    }
                    Value::Size(_) | Value::Count(_) => number,
                    _ => stats::three_digits(number),
                };
                Some(now.like(tidy.clamp(least.number()?, most.number()?)))
            }
            Span::Known => None,
        }
    }

    /// By what factor one end differs from the scenario's value.
    pub fn reach(&self, scenario: &Scenario, end: f64) -> Option<f64> {
        match (self.subject, &self.span) {
            (_, Span::Percent(low, high)) => Some(factor((*low, *high), end)),
            (Subject::Key(key), _) => {
                Some(self.value(scenario, end)?.number()? / scenario.value(key).number()?)
            }
            _ => None,
        }
    }

    /// One end as a clause, as in `your CPU is 11% slower`.
    pub fn condition(&self, end: f64) -> String {
        let value = match &self.span {
            Span::Bounds(low, high) => if end < 0.0 { low } else { high }.to_string(),
            &Span::Percent(low, high) => {
                let percent = if end < 0.0 { low } else { high };
                if self.subject == Subject::Costs(Family::All) {
                    let way = if percent < 0.0 { "faster" } else { "slower" };
                    return format!("your CPU is {}% {way}", percent.abs());
                }
                format!("{}% {}", percent.abs(), if percent < 0.0 { "less" } else { "more" })
            }
            Span::Known => "as given".to_owned(),
        };
        format!("{} is {value} ({})", self.subject.name(), self.subject.gist())
    }

    /// One end, as in `link.rtt +10%` and `app.hold=2ms`.
    pub fn label(&self, end: f64) -> String {
        let name = self.subject.name();
        match &self.span {
            Span::Bounds(low, high) => format!("{name}={}", if end < 0.0 { low } else { high }),
            Span::Percent(low, high) => format!("{name} {:+}%", if end < 0.0 { low } else { high }),
            Span::Known => name.to_owned(),
        }
    }
}

/// Whether a round trip that is off by this `share` can show. It cannot where no sender waits for an
/// ACK, or where data waits so long at the receiver that the queue takes up the difference.
fn feels_round_trip(base @ Estimate { scenario, means, .. }: &Estimate, share: f64) -> bool {
    let error_us = 1e6 * scenario.settings().link.rtt.secs() * share;
    let waits = [Metric::SenderRwnd, Metric::SenderCwnd, Metric::SenderSndbuf];
    let is_calm = base.trouble().is_none() && !base.has_dropped() && means.drops() == 0.0;
    // At a bound the host may be in another state, of which these counts say nothing.
    let has_bounds = scenario.unknowns().iter().any(|one| matches!(one.span, Span::Bounds(..)));
    !is_calm
        || has_bounds
        || means[Metric::Requests] + means[Metric::Steps] > 0.0
        || waits.iter().any(|&one| means[one] > 0.0)
            && means[Metric::LatencyP50] < QUEUE_PER_ERROR * error_us
}

/// The scenario with these turns made. It is an error if their values do not go together.
pub fn turned(scenario: &Scenario, turns: &[Turn<'_>]) -> Result<Scenario> {
    let (mut changes, mut costs) = (Vec::new(), scenario.settings().costs.clone());
    for (dial, amount) in turns {
        match (dial.subject, &dial.span) {
            (Subject::Key(key), _) => {
                changes.extend(dial.value(scenario, *amount).map(|it| (key, it)))
            }
            (Subject::Costs(family), Span::Percent(low, high)) => {
                family.scale(&mut costs, factor((*low, *high), *amount));
            }
            _ => {}
        }
    }
    changes.extend(scenario.changes_to(&costs));
    scenario.with_values(&changes)
}

/// The same with fewer runs: the errors of the families and of the kernel's overhead join that of all costs.
///
/// A run is taken to spend its cycles on two families, half on each.
pub fn merged(mut dials: Vec<Dial>) -> Vec<Dial> {
    let (mut squares, mut parts) = ([[0.0; 2]; 2], 0.0);
    dials.retain(|dial| {
        let (family, low, high) = match (dial.subject, &dial.span) {
            (Subject::Costs(family), &Span::Percent(low, high)) => (family, low, high),
            (Subject::Key(keys::kernel::overhead), &Span::Percent(low, high)) => {
                (Family::All, low, high)
            }
            _ => return true,
        };
        if family != Family::Sender {
            let sums = &mut squares[usize::from(family != Family::All)];
            sums[0] += libm::log1p(low / 100.0).powi(2);
            sums[1] += libm::log1p(high / 100.0).powi(2);
            parts += f64::from(family != Family::All);
        }
        family == Family::Sender
    });
    let end = |at: usize, sign: f64| {
        let size = (squares[0][at] + squares[1][at] / (2.0 * parts.max(1.0))).sqrt();
        (100.0 * libm::expm1(sign * size)).round().max(-99.0)
    };
    if squares != [[0.0; 2]; 2] {
        let span = Span::Percent(end(0, -1.0), end(1, 1.0));
        dials.insert(0, Dial { subject: Subject::Costs(Family::All), span });
    }
    dials
}
