//! `mpstat -P ALL`, read by the names of its columns.

use std::collections::BTreeMap;

use super::loose_json::Object;
use super::timestamp::time_of_day;
use super::{Format, Reader};
use crate::import::cursor::Cursor;
use crate::import::facts::{CpuTable, CpuUse};
use crate::import::number::{fraction, tidy};
use crate::import::sheet::Sheet;

const COLUMNS: [&str; 10] =
    ["usr", "nice", "sys", "iowait", "irq", "soft", "steal", "guest", "gnice", "idle"];

const DAMAGED: &str = "a row of mpstat does not fit its heading, and is left out";

/// What starts a row.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Label {
    #[default]
    None,
    Time,
    Average,
}

/// For each CPU, or for `all`: the number of rows, and each column's sum.
type Sums = BTreeMap<Option<u32>, (u32, BTreeMap<&'static str, f64>)>;

#[derive(Default)]
pub struct Mpstat {
    /// `None` for a column that is not kept.
    columns: Vec<Option<&'static str>>,
    label: Label,
    sums: Sums,
}

impl Reader for Mpstat {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        // The banner ends with `(8 CPU)`.
        if at.has("CPU)") {
            self.finish(sheet);
            return Some(());
        }
        let label = label(at);
        if at.has("CPU") {
            return self.heading(at, label, sheet);
        }
        (!self.columns.is_empty() && sheet.is_active(Format::Mpstat)).then_some(())?;
        let cpu = at.take(|word| match word {
            "all" => Some(None),
            _ => word.parse().ok().map(Some),
        })?;
        let share = |word: &str| fraction(word).filter(|share| *share <= 101.0);
        let values: Vec<f64> = std::iter::from_fn(|| at.take(share)).take(32).collect();
        if values.len() != self.columns.len() {
            if values.len() > 1 {
                sheet.warn(DAMAGED);
            }
            return None;
        }
        self.enter(label, label == Label::None && self.sums.contains_key(&cpu), sheet);
        let named = self.columns.clone().into_iter().zip(values);
        self.add(cpu, named.filter_map(|(name, value)| Some((name?, value))), sheet);
        Some(())
    }

    fn finish(&mut self, sheet: &mut Sheet) {
        let sums = std::mem::take(&mut self.sums);
        if sums.is_empty() {
            return;
        }
        if self.label == Label::Time && sums.values().all(|(rows, _)| *rows == 1) {
            sheet.warn("mpstat has one report and no average; run with no interval, it shows the time since boot");
        }
        let (file, host) = (sheet.file.clone(), sheet.host.clone());
        let mut table = CpuTable { file, host, ..CpuTable::default() };
        for (cpu, (rows, mut shares)) in sums {
            shares.values_mut().for_each(|sum| *sum = tidy(*sum / f64::from(rows)));
            match cpu {
                Some(_) => table.cpus.push(CpuUse::new(cpu, shares)),
                None => table.all = Some(CpuUse::new(cpu, shares)),
            }
        }
        sheet.facts.cpu_use.push(table);
    }
}

impl Mpstat {
    pub fn has(&self, cpu: Option<u32>) -> bool {
        self.sums.contains_key(&cpu)
    }

    pub fn add(
        &mut self,
        cpu: Option<u32>,
        shares: impl Iterator<Item = (&'static str, f64)>,
        sheet: &mut Sheet,
    ) {
        let (rows, sums) = self.sums.entry(cpu).or_default();
        sheet.records += usize::from(*rows == 0);
        *rows += 1;
        shares.for_each(|(name, value)| *sums.entry(name).or_default() += value);
    }

    fn heading(&mut self, at: &mut Cursor, label: Label, sheet: &mut Sheet) -> Option<()> {
        let mut columns = Vec::new();
        while let Some(name) = at.take(|word| word.strip_prefix('%')) {
            // sar and old versions have longer names.
            let name = match name {
                "user" => "usr",
                "system" => "sys",
                _ => name,
            };
            columns.push(COLUMNS.into_iter().find(|known| *known == name));
        }
        (columns.iter().flatten().count() >= 2).then_some(())?;
        // Only reports with a time are intervals of one run.
        let averaged = self.label == Label::Time && label == Label::Average;
        let another = (label != Label::Time || columns != self.columns) && !averaged;
        self.enter(label, another, sheet);
        self.columns = columns;
        Some(())
    }

    fn enter(&mut self, label: Label, another_run: bool, sheet: &mut Sheet) {
        if self.label == Label::Time && label == Label::Average {
            self.sums.clear();
        } else if another_run || label != self.label {
            self.finish(sheet);
        }
        self.label = label;
    }
}

pub fn label(at: &mut Cursor) -> Label {
    if at.take(time_of_day).is_some() {
        at.take_if(|word| matches!(word, "AM" | "PM"));
        return Label::Time;
    }
    // sysstat translates it.
    let words = [
        "Average:",
        "Durchschn.:",
        "Moyenne:",
        "Moyenne :",
        "Media:",
        "Média:",
        "Среднее:",
        "平均时间:",
        "平均値:",
    ];
    if words.iter().any(|word| at.has(word)) { Label::Average } else { Label::None }
}

/// `mpstat -o JSON`, which has a list of CPUs for each interval and no average.
pub fn read_json(object: &Object, sheet: &mut Sheet) -> Option<()> {
    let intervals = object.get("statistics")?.as_array()?;
    let mut table = Mpstat { label: Label::Average, ..Mpstat::default() };
    for row in intervals.iter().filter_map(|one| one["cpu-load"].as_array()).flatten() {
        // Older versions write the number bare, and `all` as -1.
        let cpu = match row["cpu"].to_string().trim_matches('"') {
            "all" | "-1" | "-1.0" => Some(None),
            number => number.parse().ok().map(Some),
        };
        let share =
            |name| Some((name, row[name].as_f64().filter(|pct| (0.0..=101.0).contains(pct))?));
        match cpu.filter(|_| ["usr", "idle"].into_iter().all(|name| share(name).is_some())) {
            Some(cpu) => table.add(cpu, COLUMNS.into_iter().filter_map(share), sheet),
            None => sheet.warn(DAMAGED),
        }
    }
    (!table.sums.is_empty()).then(|| table.finish(sheet))
}
