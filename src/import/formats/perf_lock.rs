//! `perf lock contention`, whose every cell has a unit of its own.

use super::Reader;
use crate::import::clean::excerpt;
use crate::import::cursor::Cursor;
use crate::import::facts::Contention;
use crate::import::number::{decimal, integer, is_digits, tidy};
use crate::import::sheet::Sheet;
use crate::import::symbol::function_name;

const MICROS: [(&str, f64); 6] =
    [("ns", 1e-3), ("us", 1.0), ("ms", 1e3), ("s", 1e6), ("m", 6e7), ("h", 3.6e9)];

#[derive(Default)]
pub struct PerfLock;

impl Reader for PerfLock {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        let contended = at.take(integer)?;
        let (wait_total_us, wait_max_us, wait_mean_us) = (time(at)?, time(at)?, time(at)?);
        let kind = at.take_any()?;
        if is_digits(kind) || (kind.len() == 16 && kind.bytes().all(|b| b.is_ascii_hexdigit())) {
            sheet
                .warn("lock contention by thread or address is left out; run it without -t and -l");
            return Some(());
        }
        let caller = excerpt(at.take_any()?);
        sheet.records += 1;
        sheet.facts.lock_contention.push(Contention {
            file: sheet.file.clone(),
            function: function_name(&caller).to_owned(),
            caller,
            kind: excerpt(kind),
            contended,
            wait_total_us,
            wait_max_us,
            wait_mean_us,
        });
        Some(())
    }
}

fn time(at: &mut Cursor) -> Option<f64> {
    let number = at.take(decimal)?;
    let (_, scale) = at.take(|word| MICROS.iter().find(|(unit, _)| *unit == word))?;
    Some(tidy(number * scale))
}
