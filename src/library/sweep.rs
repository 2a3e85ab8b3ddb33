use std::ops::Range;
use std::{fmt, vec};

use super::{Setting, spelled};
use crate::error::Result;
use crate::study::lab::{self, Lab};
use crate::study::prediction::predict_among;
use crate::study::sweep::{self as study, axes};
use crate::{Error, Prediction, Scenario};

/// Enough points at a time to keep the threads busy, and few enough to hold.
const BATCH_PER_THREAD: usize = 4;

/// Predicts every combination of the values in `vary`, and of the scenario's own `[sweep]` table.
///
/// An axis is written as for `rxsim sweep --vary`. Points are simulated as the iterator reaches
/// them, the last axis moving fastest. No file is written, and no check is applied.
///
/// ```
/// let host = rxsim::Scenario::load("talk/devmem-2cpu-swgro")?
///     .with("run.warmup", "20ms")?
///     .with("run.duration", "10ms")?;
/// let mut rates = Vec::new();
/// for point in rxsim::sweep(&host, &["link.rate=10Gbps,20Gbps"])? {
///     let gbps = point.prediction()?.throughput_gbps();
///     println!("{:?}: {gbps:.1} Gbit/s", point.settings());
///     rates.push(gbps.round());
/// }
/// assert_eq!(rates, [10.0, 20.0]);
/// # Ok::<(), rxsim::Error>(())
/// ```
pub fn sweep(scenario: &Scenario, vary: &[&str]) -> Result<Sweep> {
    sweep_fleet(std::slice::from_ref(scenario), vary)
}

/// The same for each of several hosts, whose name is then the first setting of a point, as `host`.
pub fn sweep_fleet(hosts: &[Scenario], vary: &[&str]) -> Result<Sweep> {
    let given = vary.iter().map(|text| axes::parse(text, (*text).to_owned()));
    let study = study::Sweep::of(hosts.to_vec(), &given.collect::<Result<Vec<_>>>()?, None)?;
    Ok(Sweep {
        waiting: 0..study.design.len(),
        study,
        lab: Lab::default(),
        ready: Vec::new().into_iter(),
    })
}

/// The points of a [`sweep`], in order.
pub struct Sweep {
    study: study::Sweep,
    lab: Lab,
    waiting: Range<usize>,
    ready: vec::IntoIter<SweepPoint>,
}

/// One combination of values.
#[derive(Clone, Debug)]
pub struct SweepPoint {
    settings: Vec<Setting>,
    prediction: Result<Prediction>,
}

impl SweepPoint {
    /// The keys that are varied, with their values here.
    pub fn settings(&self) -> &[Setting] {
        &self.settings
    }

    /// An error if the values do not go together.
    pub fn prediction(&self) -> Result<&Prediction> {
        self.prediction.as_ref().map_err(Error::clone)
    }
}

impl Iterator for Sweep {
    type Item = SweepPoint;

    fn next(&mut self) -> Option<SweepPoint> {
        if self.ready.len() == 0 {
            let size = BATCH_PER_THREAD * lab::threads();
            let batch: Vec<usize> = self.waiting.by_ref().take(size).collect();
            let point = |index: usize| SweepPoint {
                settings: spelled(self.study.design.values(index)),
                prediction: self
                    .study
                    .scenario(index)
                    .map(|scenario| predict_among(&self.lab, &scenario).tested()),
            };
            self.ready = lab::each(batch, point).into_iter();
        }
        self.ready.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.waiting.len() + self.ready.len();
        (left, Some(left))
    }
}

impl ExactSizeIterator for Sweep {}

impl fmt::Debug for Sweep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sweep").field("points_left", &self.len()).finish_non_exhaustive()
    }
}
