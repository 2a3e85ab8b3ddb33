//! Whether a host is no worse than it was.

use super::conditions::{self, Condition};
use super::figures::remedy;
use super::{Judge, Objection, Paired, ROUNDING, Ruling, Tolerance, impossibility};
use crate::scenario::{Scenario, keys};
use crate::study::lab::{Estimate, Until};
use crate::study::record::{Status, Trouble};
use crate::study::uncertainty::{Dial, turned};

/// Fewer pairs than this too easily lack the replication in which a host collapses.
const PAIRS_MIN: usize = 5;
const UNPAIRED: &str =
    "the baseline cannot be run again; give the folder that its sweep wrote, unchanged";

/// What was kept of a point.
pub struct Stored<'a> {
    pub status: Status,
    pub replications: usize,
    /// The mean and the half-width for each tolerance.
    pub estimates: &'a [(f64, f64)],
}

fn agree(saved: f64, found: f64) -> bool {
    saved == found || (saved - found).abs() <= ROUNDING * saved.abs()
}

/// Whether the traffic arrived: `Ok`, `Overloaded`, `Stalled` or `Invalid`.
fn arrival(trouble: Option<&Trouble>) -> Status {
    trouble.map_or(Status::Ok, |(status, _)| *status)
}

/// The ruling on every tolerance, if how the two sides work leaves no figures to compare.
fn by_status(before: Status, now: Option<&Trouble>) -> Option<Ruling> {
    let worked = matches!(before, Status::Ok | Status::Impossible);
    let Some(trouble @ (status, cause)) = now else { return (!worked).then_some(Ruling::Met) };
    if worked || before.ran() && !status.ran() {
        return Some(Ruling::Missed(Objection::of(trouble.clone())));
    }
    let message =
        format!("{cause} (the baseline is {} too, so nothing is shown to hold)", before.name());
    Some(Ruling::Open(Objection::of((*status, message))))
}

/// Two overloaded hosts still have rates, of which the second may be worse.
fn combine(
    of_status: Option<Ruling>,
    tolerance: Tolerance,
    compare: impl FnOnce() -> Ruling,
) -> Ruling {
    match of_status {
        None => compare(),
        Some(Ruling::Open(objection))
            if objection.status.ran() && !tolerance.metric.is_latency() =>
        {
            Some(compare()).filter(Ruling::is_missed).unwrap_or(Ruling::Open(objection))
        }
        Some(ruling) => ruling,
    }
}

impl Stored<'_> {
    fn of<'a>(estimate: &Estimate, estimates: &'a [(f64, f64)]) -> Stored<'a> {
        Stored {
            status: arrival(estimate.trouble().as_ref()),
            replications: estimate.count(),
            estimates,
        }
    }

    /// Whether `estimate` gives these very figures. A row that was edited or moved does not.
    pub fn is_from(&self, estimate: &Estimate, tolerances: &[Tolerance]) -> bool {
        (tolerances.iter().zip(self.estimates))
            .all(|(one, (mean, _))| agree(*mean, estimate.means[one.metric]))
    }

    /// The rulings on `now` from means and intervals alone.
    pub fn rule(
        &self,
        tolerances: &[Tolerance],
        now: &Stored<'_>,
        trouble: Option<&Trouble>,
    ) -> Vec<Ruling> {
        let rule = |(at, &tolerance): (usize, &Tolerance)| {
            combine(by_status(self.status, trouble), tolerance, || {
                let (Some(&old), Some(&new)) = (self.estimates.get(at), now.estimates.get(at))
                else {
                    return Ruling::Met;
                };
                if agree(old.0, new.0) && agree(old.1, new.1) || old.0 == f64::INFINITY {
                    return Ruling::Met;
                }
                // One replication shows no noise, so it is taken to have the other side's.
                let single = new.1 * (now.replications as f64).sqrt();
                let noise = new.1.hypot(if self.replications < 2 { single } else { old.1 });
                let rise = new.0 - old.0;
                let objection = objection(tolerance, old, new, rise);
                match tolerance.is_exceeded(old.0, rise, noise) {
                    Some(false) => Ruling::Met,
                    Some(true) => Ruling::Missed(objection),
                    None => Ruling::Open(Objection { message: UNPAIRED.to_owned(), ..objection }),
                }
            })
        };
        tolerances.iter().enumerate().map(rule).collect()
    }

    fn against(&self, tolerances: &[Tolerance], now: &Estimate) -> Vec<Ruling> {
        let figures = Vec::from_iter(
            tolerances.iter().map(|one| (now.means[one.metric], now.ci95[one.metric])),
        );
        self.rule(tolerances, &Stored::of(now, &figures), now.trouble().as_ref())
    }
}

fn objection(tolerance: Tolerance, old: (f64, f64), new: (f64, f64), rise: f64) -> Objection {
    Objection {
        found: vec![(tolerance.metric, new)],
        before: Some(old),
        shortfall: tolerance.loss(rise) / old.0.abs().max(ROUNDING),
        ..Objection::of((Status::Ok, String::new()))
    }
}

fn is_open(ruling: &Ruling) -> bool {
    matches!(ruling, Ruling::Open(objection) if objection.status == Status::Ok)
}

impl Judge {
    /// A ruling on each tolerance. `before` is the baseline's scenario, if that is known, and
    /// `stored` its results, if those are of this model.
    pub fn no_worse(
        &self,
        tolerances: &[Tolerance],
        (before, stored): (Option<&Scenario>, Option<&Stored<'_>>),
        now: &Estimate,
    ) -> Vec<Ruling> {
        if let Some(trouble) = impossibility(&now.scenario) {
            return vec![Ruling::Missed(Objection::of(trouble)); tolerances.len()];
        }
        let has_conditions = self.is_strict || conditions::has_bounds(&now.scenario);
        let (Some(before), Some(stored)) = (before, stored) else {
            return match (before, stored) {
                (Some(before), _) => self.side_by_side(tolerances, before, now),
                (_, Some(stored)) => self.by_figures(tolerances, stored, now, has_conditions),
                _ => vec![Ruling::open(UNPAIRED); tolerances.len()],
            };
        };
        // On the same seeds, means that lie far enough apart or together need no further run.
        let until = Until::believable(self.replications_max, now.scenario.settings());
        let rulings = stored.against(tolerances, now);
        let is_like = before.settings().run == now.scenario.settings().run;
        if is_like && now.count() >= until.least && !has_conditions && !rulings.iter().any(is_open)
        {
            return rulings;
        }
        let is_unchanged =
            before.settings() == now.scenario.settings() && stored.replications == now.count();
        let again = (!is_unchanged).then(|| now.lab.first(before, stored.replications));
        match stored.is_from(again.as_ref().unwrap_or(now), tolerances) {
            true => self.side_by_side(tolerances, before, now),
            false => self.by_figures(tolerances, stored, now, has_conditions),
        }
    }

    /// Only the new side can gain replications.
    fn by_figures(
        &self,
        tolerances: &[Tolerance],
        stored: &Stored<'_>,
        now: &Estimate,
        has_conditions: bool,
    ) -> Vec<Ruling> {
        let mut rulings = stored.against(tolerances, now);
        if stored.is_from(now, tolerances) {
            return rulings;
        }
        let until = Until::believable(self.replications_max, now.scenario.settings());
        until.decide([&mut now.clone()], |[now]| {
            rulings = stored.against(tolerances, now);
            (!rulings.iter().any(is_open)).then_some(())
        });
        if has_conditions {
            rulings.iter_mut().for_each(|one| one.worsen(Ruling::open(UNPAIRED)));
        }
        rulings
    }

    /// Runs both, as given and under each condition.
    fn side_by_side(
        &self,
        tolerances: &[Tolerance],
        before: &Scenario,
        now: &Estimate,
    ) -> Vec<Ruling> {
        // The seed and the length are no part of a host, so they must not tell the two apart.
        let run =
            now.scenario.entries().filter(|(key, _)| key.section() == keys::run::seed.section());
        let run = Vec::from_iter(run.map(|(key, value)| (key, value.clone())));
        let before = &before.with_values(&run).unwrap_or_else(|_| before.clone());
        let mut rulings = self.pair(tolerances, before, now.clone());
        if before.settings() == now.scenario.settings()
            && conditions::have_same_bounds(before, &now.scenario)
        {
            return rulings;
        }
        let Some(corners) = conditions::corners(&now.scenario) else {
            rulings.iter_mut().for_each(|one| one.worsen(conditions::too_many()));
            return rulings;
        };
        let bounded =
            corners.iter().map(|corner| [before, &now.scenario].map(|side| corner.of(side)));
        let dials = if self.is_strict { Dial::likely(now) } else { Vec::new() };
        let likely = dials.iter().flat_map(|dial| dial.ends().map(move |end| (dial, end))).map(
            |(dial, end)| {
                [before, &now.scenario].map(|side| Condition {
                    name: dial.label(end),
                    scenario: turned(side, &[(dial, end)])
                        .map_err(|cause| (Status::Invalid, cause.to_string())),
                })
            },
        );
        for [old, Condition { name, scenario: new }] in bounded.chain(likely) {
            if rulings.iter().all(Ruling::is_missed) {
                break;
            }
            let found = match (old.scenario, new) {
                (Ok(old), Ok(new)) => self.pair(tolerances, &old, now.lab.estimate(&new)),
                (Ok(_), Err(trouble)) => {
                    vec![Ruling::Missed(Objection::of(trouble)); tolerances.len()]
                }
                (Err(_), _) => continue,
            };
            // What failed there before, and fails alike, has not become worse.
            let counts = |found: &Ruling| found.is_missed() || is_open(found);
            for (ruling, found) in rulings.iter_mut().zip(found).filter(|(_, found)| counts(found))
            {
                ruling.worsen(found.under(&name));
            }
        }
        rulings
    }

    /// Adds pairs of replications on the same seeds, until each tolerance is decided.
    fn pair(&self, tolerances: &[Tolerance], before: &Scenario, mut now: Estimate) -> Vec<Ruling> {
        if before.settings() == now.scenario.settings() {
            let trouble = now.trouble();
            let ruling = by_status(arrival(trouble.as_ref()), trouble.as_ref());
            return vec![ruling.unwrap_or(Ruling::Met); tolerances.len()];
        }
        let until = Until::believable(self.replications_max, now.scenario.settings());
        let until = Until { least: until.least.max(PAIRS_MIN), ..until };
        let (mut old, mut rulings) = (now.lab.first(before, now.count()), Vec::new());
        until.decide([&mut old, &mut now], |[old, now]| {
            let of_status = by_status(arrival(old.trouble().as_ref()), now.trouble().as_ref());
            let rule = |&one: &Tolerance| combine(of_status.clone(), one, || paired(one, old, now));
            rulings = tolerances.iter().map(rule).collect();
            (!rulings.iter().any(is_open)).then_some(())
        });
        rulings
    }
}

fn paired(tolerance: Tolerance, old: &Estimate, now: &Estimate) -> Ruling {
    let metric = tolerance.metric;
    let paired @ Paired { pairs, before, rise, ci99 } = Paired::new(tolerance, old, now);
    let [old_figure, figure] = [old, now].map(|one| (one.means[metric], one.ci95[metric]));
    let objection = Objection {
        paired: Some(paired),
        bottleneck: Some(now.evidence()),
        ..objection(tolerance, old_figure, figure, rise)
    };
    match tolerance.is_exceeded(before, rise, ci99) {
        Some(false) => Ruling::Met,
        Some(true) => Ruling::Missed(objection),
        None => {
            let message = remedy(pairs, Some(tolerance.excess(before, rise).abs() / ci99));
            Ruling::Open(Objection { message, ..objection })
        }
    }
}
