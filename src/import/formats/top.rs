//! `top`: its CPUs, and its busy tasks.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::Reader;
use super::mpstat::Mpstat;
use crate::import::clean::excerpt;
use crate::import::cursor::Cursor;
use crate::import::facts::Task;
use crate::import::number::{decimal, fraction, integer};
use crate::import::sheet::Sheet;

/// With mpstat's name for each.
const STATES: [(&str, &str); 8] = [
    ("us", "usr"),
    ("sy", "sys"),
    ("ni", "nice"),
    ("id", "idle"),
    ("wa", "iowait"),
    ("hi", "irq"),
    ("si", "soft"),
    ("st", "steal"),
];
const TASK_MIN_PCT: f64 = 3.0;
const TASKS_MAX: usize = 256;

#[derive(Default)]
pub struct Top {
    table: Mpstat,
    has_second_screen: bool,
}

impl Reader for Top {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        if at.word().trim_start_matches('%').starts_with("Cpu") {
            return self.cpu(at, sheet);
        }
        let task = task(at, sheet)?;
        let tasks = &mut sheet.facts.tasks;
        tasks.retain(|known| (known.pid, &known.host) != (task.pid, &task.host));
        if task.cpu_pct >= TASK_MIN_PCT && tasks.len() < TASKS_MAX {
            tasks.push(task);
        }
        Some(())
    }

    fn finish(&mut self, sheet: &mut Sheet) {
        std::mem::take(self).table.finish(sheet);
    }
}

impl Top {
    /// `%Cpu0  :  0.0 us,  1.0 sy,  0.0 ni,100.0 id`, where a wide figure leaves no space.
    fn cpu(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
            [r"^%?Cpu(\d+|\(s\))\s*:", r"^\s*(\d+[.,]\d)\s*%?([a-z]{2})\b,?"]
                .map(|text| Regex::new(text).expect("a test uses each pattern"))
        });
        let (text, mut shares) = (at.ahead(200), Vec::new());
        let head = PATTERNS[0].captures(text)?;
        let (cpu, mut end) = (head[1].parse().ok(), head[0].len());
        while let Some(found) = PATTERNS[1].captures(&text[end..]) {
            let (_, name) = STATES.iter().find(|(short, _)| *short == &found[2])?;
            shares.push((*name, fraction(&found[1]).filter(|share| *share <= 101.0)?));
            end += found[0].len();
        }
        shares.iter().any(|(name, _)| *name == "soft").then(|| at.skip(end))?;
        // The first screen may show the time since boot.
        if self.table.has(cpu) && !std::mem::replace(&mut self.has_second_screen, true) {
            self.table = Mpstat::default();
        }
        self.table.add(cpu, shares.into_iter(), sheet);
        Some(())
    }
}

/// `PID USER PR NI VIRT RES SHR S %CPU %MEM TIME+ COMMAND`.
fn task(at: &mut Cursor, sheet: &Sheet) -> Option<Task> {
    let pid = at.take(integer)?;
    at.take_any()?;
    for _ in 0..5 {
        at.take_if(|word| {
            word == "rt" || word.starts_with(|c: char| c.is_ascii_digit() || c == '-')
        })?;
    }
    at.take_if(|state| matches!(state, "R" | "S" | "D" | "I" | "T" | "Z"))?;
    let cpu_pct = at.take(decimal)?;
    at.take(fraction)?;
    at.take_if(|time| time.starts_with(|c: char| c.is_ascii_digit()))?;
    let command = excerpt(at.take_any()?.trim_matches(['[', ']']));
    Some(Task { host: sheet.host.clone(), pid, command, cpu_pct })
}
