//! A measurement as a scenario, in which each value says what it rests on.

use super::answer::certainty;
use crate::report::scenario_file::ScenarioFile;
use crate::scenario::{builtin, cost_keys};
use crate::study::measure::{Basis, Measurement};

pub fn scenario_file(measurement: &Measurement) -> String {
    let Measurement { recording, host, settings, ranges, groups, .. } = measurement;
    let remarks = ["Made by `rxsim measure`.".to_owned(), certainty(measurement)];
    let mut file = ScenarioFile::new(remarks, builtin::ROOT);
    file.describe(&format!("{}, as measured", recording.machine));
    file.settings(settings);
    file.ranges(ranges);
    file.costs(cost_keys().filter(|(cost, _)| !cost.is_drivers()).map(|(cost, keys)| {
        let part = |key| {
            let cycles = host.value(key).number().unwrap_or(0.0);
            let group = groups.iter().find(|group| group.keys.contains(&key));
            let source = group.filter(|_| cycles > 0.0).map(|group| match group.basis {
                Basis::Veth => "measured on a veth pair, which alone pays it".to_owned(),
                basis => format!("{}: {}", basis.name(), group.meaning),
            });
            Some((cycles, source))
        };
        (cost, keys.each_ref().map(part))
    }));
    file.finish()
}
