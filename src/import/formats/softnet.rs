//! `/proc/net/softnet_stat`: a row of hexadecimal counters for each online CPU.

use super::{Format, Reader};
use crate::import::cursor::Cursor;
use crate::import::facts::{Command, Counts};
use crate::import::sheet::Sheet;

/// The numbers of columns that kernels have had.
const WIDTHS: [usize; 4] = [10, 11, 13, 15];
const KEPT: [(usize, &str); 4] =
    [(0, "processed"), (1, "dropped"), (2, "time_squeeze"), (9, "received_rps")];
/// Columns that the kernel keeps at zero, by which a row is known.
const ZEROS: std::ops::Range<usize> = 3..8;
/// Since Linux 5.10. Before that, rows can only be counted.
const CPU_COLUMN: usize = 12;
const WORDS_MAX: usize = 15 * 8192;

#[derive(Default)]
pub struct Softnet {
    /// The snapshot being filled, and the CPU of its last row.
    open: Option<(usize, u64)>,
    is_after_damage: bool,
}

fn hexadecimal(word: &str) -> Option<u64> {
    (word.len() == 8 && word.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(())?;
    u64::from_str_radix(word, 16).ok()
}

impl Reader for Softnet {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        hexadecimal(at.word())?;
        let mut words: Vec<(bool, u64)> = Vec::new();
        while let (starts_line, Some(value)) = (at.starts_line(), at.take(hexadecimal)) {
            words.push((starts_line, value));
            if words.len() == WORDS_MAX {
                break;
            }
        }
        let continues = sheet.is_active(Format::Softnet);
        let rows = whole_rows(&words);
        (continues || !rows.is_empty()).then_some(())?;
        let mut may_count_on = continues && self.is_after_damage;
        for row in &rows {
            let open = self.open.filter(|_| continues || may_count_on);
            let next = open.filter(|_| may_count_on).map_or(0, |(_, cpu)| cpu + 1);
            let cpu = row.get(CPU_COLUMN).map_or(next, |(_, cpu)| *cpu);
            let index = match open {
                Some((index, last)) if cpu > last => index,
                _ => sheet.host_snapshot(Command::Softnet, Counts::new()),
            };
            for (column, name) in KEPT {
                sheet.count(index, format!("{name}[{cpu}]"), row[column].1);
            }
            (self.open, may_count_on) = (Some((index, cpu)), true);
        }
        self.is_after_damage = rows.iter().map(|row| row.len()).sum::<usize>() < words.len();
        if self.is_after_damage {
            sheet.warn("a row of softnet_stat is damaged, and is left out");
        }
        Some(())
    }
}

/// The rows at the width that explains most, whether lines were wrapped or joined.
fn whole_rows(words: &[(bool, u64)]) -> Vec<&[(bool, u64)]> {
    let is_row = |row: &&[(bool, u64)]| row[ZEROS].iter().all(|(_, value)| *value == 0);
    let by_line = |width| words.chunk_by(|_, next| !next.0).filter(move |row| row.len() == width);
    let lines = WIDTHS.map(|width| by_line(width).filter(is_row).collect::<Vec<_>>());
    let counted = WIDTHS.map(|width| match words.len() % width {
        0 if words.chunks(width).all(|row| is_row(&row)) => words.chunks(width).collect(),
        _ => Vec::new(),
    });
    let covered = |rows: &Vec<&[(bool, u64)]>| rows.iter().map(|row| row.len()).sum::<usize>();
    counted.into_iter().chain(lines).max_by_key(covered).unwrap_or_default()
}
