//! Merging the shards of another model version. Nothing is simulated: rows and records stay as they are.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

use super::folder::{self, APPRAISALS, JOURNAL, MANIFEST, RESULTS};
use super::manifest::{self};
use super::point::Point;
use super::results::Writer;
use super::run::Rulings;
use super::saved::{self, Saved, SavedPoint};
use super::{Gates, Parts, Status, Summary, Sweep};
use crate::error::{Error, Result};
use crate::files::{Draft, Out};
use crate::model::{DELIVERED_MIN, Metric, Metrics};
use crate::scenario::{Value, keys};
use crate::study::bottleneck::Limit;
use crate::study::expr::Subject;
use crate::study::judge::{self, Figures, Objection, Ruling};
use crate::study::record::Trouble;

pub struct Merged {
    pub out: Out,
    pub summary: Summary,
    _lock: File,
}

impl Parts {
    /// Joins the parts in `path`, where these `reports` are to follow.
    pub fn join(
        &self,
        sweep: &Sweep,
        gates: &Gates,
        path: &Path,
        replace: bool,
        reports: &[&str],
    ) -> Result<Merged> {
        // A shard beyond the last point has no rows.
        let parts = &self.0[..self.0.len().min(sweep.design.len())];
        let known = saved::read(&parts[0], Metric::ALL)?.metrics;
        let mut summary = gates.summary(sweep, &known);
        let filters =
            sweep.checks.iter().flat_map(|check| &check.filter).flat_map(|one| one.metrics());
        let mut wanted = Vec::from_iter(summary.metrics.iter().copied().chain(filters));
        if let Some(metric) = wanted.iter().find(|metric| !known.contains(metric)) {
            let (version, name) = (sweep.model_version, metric.name());
            return Err(Error::new(format!(
                "the results of model version {version} have no {name}"
            )));
        }
        // The judge needs these to see whether a latency leaves too much out.
        wanted.extend([
            Metric::WirePackets,
            Metric::Requests,
            Metric::DropsWire,
            Metric::DropsPort,
        ]);
        wanted.extend([Metric::DropsNoBuffer, Metric::DropsSocket]);
        let tables =
            parts.iter().map(|part| saved::read(part, &wanted)).collect::<Result<Vec<Saved>>>()?;
        for index in 0..sweep.design.len() {
            let (part, table) = (&parts[index % parts.len()], &tables[index % parts.len()]);
            let values =
                Vec::from_iter(sweep.design.values(index).map(|(_, value)| value.to_string()));
            let row = table.points.get(index / parts.len()).filter(|row| row.values == values);
            let row = row.ok_or_else(|| {
                let (file, label) = (part.join(RESULTS), sweep.design.label(index));
                Error::new(format!(
                    "{} lacks the row of {label} in its place, so it was edited",
                    file.display()
                ))
            })?;
            let point = point(sweep, index, &table.metrics, row);
            summary.add(&point, rule(sweep, gates, &point));
            summary.replications += row.replications;
            if let (Some(last), Some(ends)) = (summary.rows.last_mut(), row.likely) {
                last.set_likely_throughput(ends);
            }
        }

        let (out, _lock, warnings) = folder::take(path, sweep, replace, reports)?;
        summary.warnings.extend(warnings.entries());
        summary.finish(&sweep.design);
        for name in [JOURNAL, APPRAISALS] {
            if let Some(draft) = self.concatenated(&out, name)? {
                out.discard(name)?;
                out.finish(vec![draft])?;
            }
        }
        interleave(parts, &out)?;
        manifest::write(
            &out,
            &manifest::made_whole(&parts[0].join(MANIFEST), sweep.design.len())?,
        )?;
        Ok(Merged { out, summary, _lock })
    }

    /// The parts' journals of this name, under the first one's header.
    fn concatenated(&self, out: &Out, name: &str) -> Result<Option<Draft>> {
        let mut draft = None;
        for path in self.0.iter().map(|part| part.join(name)).filter(|path| path.exists()) {
            let skipped = usize::from(draft.is_some());
            let mut to = draft.take().map_or_else(|| out.draft(name), Ok)?;
            let file = File::open(&path).map_err(|cause| Error::io("read", &path, &cause))?;
            for line in BufReader::new(file).split(b'\n').skip(skipped) {
                let line = line.map_err(|cause| Error::io("read", &path, &cause))?;
                to.write_all(&[&line, &b"\n"[..]].concat()).map_err(|cause| to.failure(&cause))?;
            }
            draft = Some(to);
        }
        Ok(draft)
    }
}

/// Writes `results.csv` with a row of each part in turn.
fn interleave(parts: &[std::path::PathBuf], out: &Out) -> Result<()> {
    let (mut header, mut rows) = (None, Vec::new());
    for (at, part) in parts.iter().enumerate() {
        let path = part.join(RESULTS);
        let fail = |cause: csv::Error| Error::io("read", &path, &io::Error::from(cause));
        let mut reader = csv::Reader::from_path(&path).map_err(fail)?;
        let own = reader.headers().map_err(fail)?.clone();
        if *header.get_or_insert_with(|| own.clone()) != own {
            return Err(Error::new(format!(
                "{} has other columns than the first part",
                path.display()
            )));
        }
        for (row, record) in reader.into_records().enumerate() {
            rows.push((row * parts.len() + at, record.map_err(fail)?));
        }
    }
    rows.sort_by_key(|(index, _)| *index);
    let mut writer = Writer::create(out, &header.unwrap_or_default())?;
    rows.iter().try_for_each(|(_, row)| writer.write(row))?;
    writer.finish(out)
}

fn point<'a>(sweep: &'a Sweep, index: usize, metrics: &[Metric], row: &SavedPoint) -> Point<'a> {
    let mut point = Point::new(sweep, index);
    let (mut means, mut ci95) = (Metrics::default(), Metrics::default());
    for (&metric, &estimate) in metrics.iter().zip(&row.estimates) {
        (means[metric], ci95[metric]) = estimate;
    }
    (point.status, point.message) = (row.status, row.message.to_string());
    // A value that this release refuses does not take a row's figures away.
    let scenario = point.scenario.clone().unwrap_or_else(|| sweep.member_at(index).base.clone());
    point.figures = row.bottleneck.map(|first| {
        let limit = Limit::stored(first, row.second_bottleneck);
        Figures { scenario, means, ci95, replications: row.replications as usize, limit }
    });
    point
}

/// Release 0.1 called every host `ok` that did not stall, and had no way to say that a driver is patched.
fn trouble(point: &Point) -> Option<Trouble> {
    let Some(scenario) = point.scenario.as_ref().filter(|_| point.status == Status::Ok) else {
        return Some((point.status, point.message.clone()));
    };
    let (carried, offered) = (point.estimate(Metric::Throughput).0, scenario.settings().offered());
    let is_short =
        carried == 0.0 || offered.is_some_and(|rate| 100.0 * carried < DELIVERED_MIN * rate.gbps());
    let patched = scenario.with_values(&[(keys::driver::patched, Value::Flag(true))]).ok()?;
    judge::impossibility(&patched).or_else(|| {
        is_short.then(|| (Status::Overloaded, "not all of the traffic arrives".to_owned()))
    })
}

fn rule(sweep: &Sweep, gates: &Gates, point: &Point) -> Rulings {
    let trouble = trouble(point);
    let checks = sweep.checks.iter().map(|check| match (&trouble, &point.figures) {
        _ if !check.covers(point) => None,
        (None, Some(figures)) => Some(figures.rule_as_stored(&check.expect, gates.judge.is_strict)),
        _ => trouble.clone().map(|trouble| Ruling::Missed(Objection::of(trouble))),
    });
    let held =
        gates.baseline.iter().flat_map(|one| one.rule(&sweep.design, point, Err(trouble.as_ref())));
    checks.chain(held.map(Some)).collect()
}
