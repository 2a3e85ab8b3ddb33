//! The one-line result of the io_uring zero-copy benchmarks: `packets=N (MB=N), rps=N (MB/s=N)`.

use super::Reader;
use crate::import::cursor::Cursor;
use crate::import::facts::Run;
use crate::import::number::{decimal, ratio};
use crate::import::sheet::Sheet;

#[derive(Default)]
pub struct ZcrxBench;

impl Reader for ZcrxBench {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        let mut field = |label: &str| {
            at.take(|word| decimal(word.strip_prefix(label)?.trim_end_matches([')', ','])))
        };
        field("packets=")?;
        let total = field("(MB=")?;
        field("rps=")?;
        let rate = field("(MB/s=")?;
        let (file, seconds) = (sheet.file.clone(), ratio(total, rate).filter(|time| *time > 0.0));
        let mut run = Run { file, tool: "zcrx benchmark", seconds, ..Run::default() };
        // Its MB is 2^20 bytes.
        run.set_rate(rate * 8.0 * f64::from(1 << 20));
        sheet.records += 1;
        sheet.facts.runs.push(run);
        Some(())
    }
}
