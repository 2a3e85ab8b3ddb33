//! Why one run of a host is slower than another, where nothing was taken away from it.

use serde::{Deserialize, Serialize};

use super::{Metric, Metrics, PROVIDER_NOTABLE};

/// Points of percentage by which the misses of a copy must rise.
const MISSES_NOTABLE: f64 = 5.0;
/// Some drops are part of how TCP finds its rate, so it takes this many times as many for each byte.
const DROPS_NOTABLE: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Drag {
    Stall,
    Provider,
    Memory,
    Ring,
    Cache,
}

impl Drag {
    /// What the counters of the `slow` run show, and those of the `fast` one do not.
    pub fn between(fast: &Metrics, slow: &Metrics) -> Option<Self> {
        let rises = |metric: Metric, points: f64| slow[metric] > fast[metric] + points;
        let drops = |metric: Metric| {
            slow[metric] * fast[Metric::Throughput]
                > DROPS_NOTABLE * fast[metric] * slow[Metric::Throughput]
        };
        let found = [
            (Self::Provider, rises(Metric::ProviderCycles, PROVIDER_NOTABLE / 2.0)),
            (Self::Memory, drops(Metric::DropsNoMemory)),
            (Self::Ring, drops(Metric::DropsNoBuffer)),
            (Self::Cache, rises(Metric::CacheMiss, MISSES_NOTABLE)),
        ];
        found.into_iter().find(|(_, is_so)| *is_so).map(|(drag, _)| drag)
    }

    /// What happens in the slow run, as a clause.
    pub fn effect(self, slow: &Metrics) -> String {
        match self {
            Self::Stall => "the traffic uses up the memory, and the host stalls".into(),
            Self::Provider => format!(
                "more pages overflow the pool's ring, and the provider takes {:.0}% of the cycles",
                slow[Metric::ProviderCycles]
            ),
            Self::Memory => "memory then runs out, and TCP backs off".into(),
            Self::Ring => "the ring then overflows, and TCP backs off".into(),
            Self::Cache => "more of the data has left the cache when it is copied".into(),
        }
    }

    /// How that keeps itself going, as a sentence.
    pub(super) fn cycle(self, slow: &Metrics) -> String {
        match self {
            Self::Stall => "No page returns to the ring.".into(),
            Self::Provider => format!(
                "Pages return in bursts that overflow the pool's ring. The provider then takes {:.0}% \
                 of the cycles, which delays the refill and makes the next burst.",
                slow[Metric::ProviderCycles]
            ),
            Self::Memory => {
                "After a loss, data waits out of order and then arrives in a burst, which \
                             uses up the memory and brings the next loss."
                    .into()
            }
            Self::Ring => {
                "After a loss the sender catches up in a burst, which overflows the ring \
                           and brings the next loss."
                    .into()
            }
            Self::Cache => {
                "Data waits so long that it has left the cache when it is copied, and the \
                            slower copies keep it waiting."
                    .into()
            }
        }
    }
}
