//! `lscpu`, as text and JSON.

use serde_json::Value;

use super::loose_json::Object;
use super::{Format, Reader};
use crate::import::clean::excerpt;
use crate::import::cursor::Cursor;
use crate::import::facts::Command;
use crate::import::number::{decimal, integer};
use crate::import::sheet::Sheet;

const NUMBERS: [(&str, &str); 7] = [
    ("CPU(s):", "cpus"),
    ("Thread(s) per core:", "threads_per_core"),
    ("Core(s) per socket:", "cores_per_socket"),
    ("Socket(s):", "sockets"),
    ("NUMA node(s):", "numa_nodes"),
    ("CPU MHz:", "mhz"),
    ("CPU max MHz:", "max_mhz"),
];
/// On a terminal, lscpu leaves the word `cache` out.
const CACHES: [(&str, &str); 4] =
    [("L2 cache:", "l2"), ("L3 cache:", "l3"), ("L2:", "l2"), ("L3:", "l3")];

#[derive(Default)]
pub struct Lscpu;

impl Reader for Lscpu {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        let continues = sheet.is_active(Format::Lscpu);
        if at.word().starts_with("node") && continues {
            // A node's list of CPUs may be one number.
            at.take_any();
            return at.phrase("CPU(s):");
        }
        if at.has("@") {
            let ghz = at.take(|word| decimal(word.strip_suffix("GHz")?)).filter(|_| continues)?;
            sheet.put(Command::Lscpu, "nominal_mhz", (ghz * 1000.0).round() as u64);
            return Some(());
        }
        field(at, sheet)
    }
}

fn field(at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
    if let Some((label, name)) = NUMBERS.iter().find(|(label, _)| at.has(label)) {
        // lscpu writes no digit groups, and a decimal comma in some locales.
        match at.take(decimal) {
            Some(number) => sheet.put(Command::Lscpu, name, number.round() as u64),
            None if at.has("-") => {}
            None => sheet
                .warn(format!("cannot read `{}` as the value of `{label}`", excerpt(at.word()))),
        }
        return Some(());
    }
    let (_, name) = CACHES.iter().find(|(label, _)| at.has(label))?;
    // Up to util-linux 2.33 it is one cache, as in `1024K`. Since then it is the sum of all.
    if let Some(kib) = at.take(|word| integer(word.strip_suffix('K')?)) {
        sheet.put(Command::Lscpu, &format!("{name}_bytes"), kib.saturating_mul(1024));
        return Some(());
    }
    let size = at.take(decimal)?;
    let power = at.take(|word| ["KiB", "MiB", "GiB"].iter().position(|unit| *unit == word))?;
    let bytes = size * 1024f64.powi(power as i32 + 1);
    sheet.put(Command::Lscpu, &format!("{name}_total_bytes"), bytes as u64);
    if let Some(count) = at.take(|word| integer(word.strip_prefix('(')?)) {
        sheet.put(Command::Lscpu, &format!("{name}_instances"), count);
    }
    Some(())
}

/// One item of `lscpu -J`, which may have others under it.
pub fn read_json(object: &Object, sheet: &mut Sheet) -> Option<()> {
    let (label, data) =
        (object.get("field")?.as_str()?, object.get("data")?.as_str().unwrap_or(""));
    field(&mut Cursor::new(&format!("{label} {data}")), sheet);
    let children = object.get("children").and_then(Value::as_array).into_iter().flatten();
    children.filter_map(Value::as_object).for_each(|child| _ = read_json(child, sheet));
    Some(())
}
