//! ftrace's `function_graph`, from tracefs or `trace-cmd report`.
//!
//! The tracer costs more than most functions of the receive path. Part of that falls inside a
//! call's own time, and shows as the least time that any leaf takes. The rest falls on the caller,
//! and shows as the least that any caller spends for each callee. Both are taken off self times.

use std::collections::{BTreeMap, BTreeSet};

use super::Reader;
use crate::import::clean::excerpt;
use crate::import::cursor::Cursor;
use crate::import::facts::{Timing, Trace};
use crate::import::number::{decimal, tidy};
use crate::import::sheet::Sheet;
use crate::import::symbol::function_name;

const DEPTH_MAX: usize = 128;
const CPUS_MAX: u32 = 8192;
/// With fewer kinds of leaf, or none this quick, the quickest is real work and not the tracer.
const LEAF_KINDS_MIN: usize = 3;
const OVERHEAD_MAX_US: f64 = 2.0;

enum Event<'a> {
    Enter(&'a str),
    Leaf(&'a str),
    Leave,
}

struct Frame {
    name: String,
    indent: Option<usize>,
    callees: u64,
    callees_us: f64,
    /// Lines are missing from it, so its callees are not all known.
    cut: bool,
}

#[derive(Default)]
struct Stack {
    frames: Vec<Frame>,
    /// The count of elisions at its last event.
    elisions: u64,
}

#[derive(Default)]
struct Sums {
    calls: u64,
    total_us: f64,
    /// The rest are of the calls that were seen whole.
    whole_calls: u64,
    self_us: f64,
    callees: u64,
    leaf_min_us: Option<f64>,
}

#[derive(Default)]
pub struct Ftrace {
    cpu: u32,
    /// A CPU column has been passed, and its event has not.
    announced: bool,
    stacks: BTreeMap<u32, Stack>,
    sums: BTreeMap<String, Sums>,
    incomplete: BTreeSet<String>,
}

impl Reader for Ftrace {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        // These only change the state. They are left to others, for whom they may mean more.
        if let Some(cpu) = cpu(at.word()) {
            (self.cpu, self.announced) = (cpu, true);
            return None;
        }
        if at.word() == "=>" {
            self.unwind(0, sheet);
            return None;
        }
        let micros = at.attempt(|at| at.take(decimal).filter(|_| at.has("us")));
        // A bar that wrapping moved to the start of a line has been taken for quoting.
        let lost_bar = at.starts_line() && (micros.is_some() || self.announced);
        (at.has("|") || lost_bar).then_some(())?;
        let indent = at.gap().filter(|spaces| *spaces >= 2);
        let event = event(at)?;
        self.announced = false;
        self.align(&event, indent, sheet);
        self.record(event, indent, micros, sheet);
        Some(())
    }

    fn finish(&mut self, sheet: &mut Sheet) {
        let Self { stacks, sums, mut incomplete, .. } = std::mem::take(self);
        if sums.is_empty() {
            return;
        }
        incomplete.extend(stacks.into_values().flat_map(|stack| stack.frames).map(|f| f.name));
        let overhead = overhead(&sums);
        sheet.warn(match overhead {
            Some((inside, outside)) => format!(
                "tracing adds about {:.2} us to each call in the function graph; corrected times are rough",
                inside + outside
            ),
            None => "the function graph has too few quick calls to tell what tracing costs, so its \
                     times are not corrected".to_owned(),
        });
        let functions = sums.into_iter().map(|(name, sums)| (name, sums.timing(overhead)));
        sheet.facts.ftrace.push(Trace {
            file: sheet.file.clone(),
            overhead_inside_us: overhead.map(|(inside, _)| tidy(inside)),
            overhead_outside_us: overhead.map(|(_, outside)| tidy(outside)),
            functions: functions.collect(),
            incomplete: incomplete.into_iter().collect(),
        });
    }
}

impl Ftrace {
    /// Gives up on this CPU's calls from `depth` on.
    fn unwind(&mut self, depth: usize, sheet: &mut Sheet) {
        let Some(stack) = self.stacks.get_mut(&self.cpu) else { return };
        for frame in stack.frames.drain(depth..) {
            sheet.records += usize::from(self.incomplete.insert(frame.name));
        }
    }

    /// Drops the calls that must have ended in lines that are missing, going by the indentation.
    fn align(&mut self, event: &Event, indent: Option<usize>, sheet: &mut Sheet) {
        let stack = self.stacks.entry(self.cpu).or_default();
        let elided = std::mem::replace(&mut stack.elisions, sheet.elisions) != sheet.elisions;
        let frames = &mut stack.frames;
        let leaving = usize::from(matches!(event, Event::Leave));
        let depth = match indent {
            Some(indent) => {
                frames.iter().position(|f| f.indent.is_some_and(|own| own >= indent + leaving))
            }
            None if elided && !frames.is_empty() => {
                sheet.warn("the function graph has lost its indentation, so calls around `...` are left out");
                Some(0)
            }
            None => None,
        };
        let kept = depth.unwrap_or(frames.len());
        if let Some(caller) = frames[..kept].last_mut() {
            caller.cut |= elided || depth.is_some();
        }
        self.unwind(kept, sheet);
    }

    fn record(
        &mut self,
        event: Event,
        indent: Option<usize>,
        micros: Option<f64>,
        sheet: &mut Sheet,
    ) {
        let frames = &mut self.stacks.entry(self.cpu).or_default().frames;
        let frame = |name: &str| {
            let name = excerpt(function_name(name));
            Frame { name, indent, callees: 0, callees_us: 0.0, cut: false }
        };
        let ended = match event {
            Event::Enter(name) => {
                if frames.len() < DEPTH_MAX {
                    frames.push(frame(name));
                    sheet.records += 1;
                }
                return;
            }
            Event::Leaf(name) => Some(frame(name)),
            Event::Leave => {
                let ended = frames.pop_if(|top| top.indent.zip(indent).is_none_or(|(a, b)| a == b));
                sheet.records = sheet.records.saturating_sub(usize::from(ended.is_some()));
                ended
            }
        };
        if let Some(caller) = frames.last_mut() {
            caller.cut |= ended.is_none() || micros.is_none();
            caller.callees += 1;
            caller.callees_us += micros.unwrap_or(0.0);
        }
        let (Some(ended), Some(micros)) = (ended, micros) else { return };
        let sums = self.sums.entry(ended.name).or_default();
        sheet.records += usize::from(sums.calls == 0);
        sums.calls += 1;
        sums.total_us += micros;
        if !ended.cut && micros >= ended.callees_us {
            sums.whole_calls += 1;
            sums.self_us += micros - ended.callees_us;
            sums.callees += ended.callees;
            if ended.callees == 0 {
                sums.leaf_min_us = Some(sums.leaf_min_us.map_or(micros, |least| least.min(micros)));
            }
        }
    }
}

impl Sums {
    fn timing(&self, overhead: Option<(f64, f64)>) -> Timing {
        let whole = (self.whole_calls > 0).then_some(self.whole_calls as f64);
        let corrected = whole.zip(overhead).map(|(calls, (inside, outside))| {
            ((self.self_us - outside * self.callees as f64) / calls - inside).max(0.0)
        });
        Timing {
            calls: self.calls,
            raw_us: tidy(self.total_us / self.calls as f64),
            self_raw_us: whole.map(|calls| tidy(self.self_us / calls)),
            self_corrected_us: corrected.map(tidy),
        }
    }
}

/// What the tracer adds inside a call and outside it.
fn overhead(sums: &BTreeMap<String, Sums>) -> Option<(f64, f64)> {
    let leaves: Vec<f64> = sums.values().filter_map(|sums| sums.leaf_min_us).collect();
    let inside = leaves.iter().copied().reduce(f64::min)?;
    (leaves.len() >= LEAF_KINDS_MIN && inside <= OVERHEAD_MAX_US).then_some(())?;
    let callers = sums.values().filter(|sums| sums.callees > 0);
    let gaps = callers.map(|s| (s.self_us - inside * s.whole_calls as f64) / s.callees as f64);
    // Entry and exit do much the same work, so a far larger gap is the caller's own.
    Some((inside, gaps.reduce(f64::min).unwrap_or(inside).clamp(0.0, 2.0 * inside)))
}

/// `3)` from tracefs, or `[003]` from trace-cmd.
fn cpu(word: &str) -> Option<u32> {
    let digits = word.strip_suffix(')').or_else(|| word.strip_prefix('[')?.strip_suffix(']'))?;
    digits.parse().ok().filter(|cpu| *cpu < CPUS_MAX)
}

/// `name() {`, `name [module](arguments);` or `}`.
fn event<'a>(at: &mut Cursor<'a>) -> Option<Event<'a>> {
    if at.has("}") {
        return Some(Event::Leave);
    }
    let name = at.word().split('(').next()?;
    let valid = |c: char| c.is_ascii_alphanumeric() || "_.".contains(c);
    (!name.is_empty() && name.chars().all(valid)).then_some(())?;
    if name == at.word() {
        at.take_any();
        (at.word().starts_with('[') && at.word().contains("](")).then_some(())?;
    }
    let last =
        (0..16).find_map(|_| at.take_any().filter(|w| w.ends_with(')') || w.ends_with(");")))?;
    if last.ends_with(';') {
        Some(Event::Leaf(name))
    } else {
        at.phrase("{").map(|()| Event::Enter(name))
    }
}
