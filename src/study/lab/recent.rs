//! The latest runs, so that none of them is simulated twice.
//!
//! Sweeps and plans try many sizes of memory that is never used up, and one point's relief is often
//! the next point.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::model::{self, Outcome, Probe, Window};
use crate::scenario::Settings;
use crate::units::Time;

/// With these two, what is kept stays within a few megabytes.
const KEPT_MAX: usize = 384;
const FLOWS_MAX: u64 = 256;
/// A shorter run takes hardly longer than the search for it.
const LENGTH_MIN: Time = Time::from_millis(10);

struct Kept {
    replication: u64,
    kin: Settings,
    outcome: Outcome,
}

/// The one that was used last is at the back.
#[derive(Default)]
pub struct Recent(Mutex<VecDeque<Box<Kept>>>);

impl Recent {
    pub fn outcome(&self, settings: &Settings, replication: u64) -> Outcome {
        let simulate = || model::run(settings, replication, Probe::default());
        if Window::first(settings).end() < LENGTH_MIN || settings.flows() > FLOWS_MAX {
            return simulate();
        }
        let kin = model::kin(settings);
        self.recall(settings, &kin, replication).unwrap_or_else(|| {
            let outcome = simulate();
            let mut all = self.all();
            if all.len() == KEPT_MAX {
                all.pop_front();
            }
            all.push_back(Box::new(Kept { replication, kin, outcome: outcome.clone() }));
            outcome
        })
    }

    fn recall(&self, settings: &Settings, kin: &Settings, replication: u64) -> Option<Outcome> {
        let mut all = self.all();
        let (at, outcome) = (all.iter().enumerate().rev())
            .filter(|(_, kept)| kept.replication == replication && kept.kin == *kin)
            .find_map(|(at, kept)| Some((at, kept.outcome.under(settings)?)))?;
        let used = all.remove(at);
        all.extend(used);
        Some(outcome)
    }

    fn all(&self) -> MutexGuard<'_, VecDeque<Box<Kept>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::Scenario;

    #[test]
    fn memory_that_is_never_used_up_is_simulated_once() {
        let runs = Recent::default();
        let host = Scenario::load("talk/devmem-2cpu-swgro").unwrap();
        let kept = |words: &str, replication| {
            let host =
                host.with_words(&format!("run.warmup=5ms run.duration=5ms {words}")).unwrap();
            let direct = model::run(host.settings(), replication, Probe::default());
            assert_eq!(runs.outcome(host.settings(), replication), direct, "{words}");
            runs.all().len()
        };
        assert_eq!(
            ["64MiB", "1GiB", "48MiB"].map(|size| kept(&format!("memory.size={size}"), 0)),
            [1; 3]
        );
        assert_eq!(kept("memory.size=12MiB", 0), 2);
        assert_eq!(kept("nic.rx_ring=2048", 0), 3);
        assert_eq!(kept("", 1), 4);
    }
}
