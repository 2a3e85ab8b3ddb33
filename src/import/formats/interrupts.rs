//! `/proc/interrupts`, of which the rows of NICs' receive queues are kept.

use super::{Format, Reader};
use crate::import::clean::excerpt;
use crate::import::cursor::Cursor;
use crate::import::facts::{Command, Counts};
use crate::import::irqs::queue_of;
use crate::import::number::{integer, is_digits};
use crate::import::sheet::Sheet;

/// The chip, its slot and the trigger stand between the counts and the name.
const DESCRIPTION_MAX: usize = 6;
const CPUS_MAX: usize = 8192;

#[derive(Default)]
pub struct Interrupts {
    /// The heading lists only the CPUs that are online.
    cpus: Vec<u64>,
    /// The snapshot being filled, and the number of its last row.
    open: Option<(usize, u64)>,
}

fn row_number(word: &str) -> Option<u64> {
    integer(word.strip_suffix(':').filter(|digits| is_digits(digits))?)
}

impl Reader for Interrupts {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        let cpus = std::iter::from_fn(|| at.take(|word| integer(word.strip_prefix("CPU")?)));
        let cpus: Vec<u64> = cpus.take(CPUS_MAX).collect();
        if !cpus.is_empty() {
            // `perf stat -A` starts its rows with a CPU too.
            (cpus.len() > 1 || row_number(at.word()).is_some()).then_some(())?;
            *self = Self { cpus, open: None };
            return Some(());
        }
        let number = at.take(row_number)?;
        let counts: Vec<u64> = std::iter::from_fn(|| at.take(integer)).take(CPUS_MAX).collect();
        (!counts.is_empty()).then_some(())?;
        let mut words = std::iter::from_fn(|| at.take_if(|word| !word.ends_with(':')));
        let name =
            excerpt(words.by_ref().take(DESCRIPTION_MAX).find(|word| queue_of(word).is_some())?);
        if !self.cpus.is_empty() && counts.len() != self.cpus.len() {
            sheet.warn(format!(
                "the interrupts of {name} do not fit their heading, and are left out"
            ));
            return Some(());
        }
        let open =
            self.open.filter(|(_, last)| number > *last && sheet.is_active(Format::Interrupts));
        let index = match open {
            Some((index, _)) => index,
            None => sheet.host_snapshot(Command::Interrupts, Counts::new()),
        };
        for (column, count) in counts.into_iter().enumerate().filter(|(_, count)| *count > 0) {
            let cpu = self.cpus.get(column).copied().unwrap_or(column as u64);
            sheet.count(index, format!("{name}[{cpu}]"), count);
        }
        self.open = Some((index, number));
        Some(())
    }
}
