//! `sysctl`, the kernel's configuration, and `grep -H .` on files under `/proc/sys` and `/sys`.

use serde_json::Value;

use super::Reader;
use super::prompt::interface_name;
use crate::import::cursor::Cursor;
use crate::import::facts::Command;
use crate::import::number::integer;
use crate::import::sheet::Sheet;
use crate::units::Bytes;

/// What bears on receiving, with how many numbers each holds. `sysctl -a` prints a thousand more.
const KEPT: &[(&str, usize)] = &[
    ("net.ipv4.tcp_rmem", 3),
    ("net.ipv4.tcp_wmem", 3),
    ("net.ipv4.tcp_moderate_rcvbuf", 1),
    ("net.ipv4.tcp_timestamps", 1),
    ("net.core.rmem_default", 1),
    ("net.core.rmem_max", 1),
    ("net.core.wmem_max", 1),
    ("net.core.optmem_max", 1),
    ("net.core.netdev_budget", 1),
    ("net.core.netdev_budget_usecs", 1),
    ("net.core.skb_defer_max", 1),
    ("net.core.max_skb_frags", 1),
    ("net.core.busy_poll", 1),
    ("net.core.busy_read", 1),
    ("CONFIG_MAX_SKB_FRAGS", 1),
    ("CONFIG_HZ", 1),
];
const SYSFS: [&str; 3] = ["napi_defer_hard_irqs", "gro_flush_timeout", "threaded"];

#[derive(Default)]
pub struct Sysctl;

impl Reader for Sysctl {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        let word = at.word();
        if word.starts_with("/sys/") {
            return sysfs(at, sheet);
        }
        ["net.", "/proc/sys/net/", "CONFIG_"].iter().find(|start| word.starts_with(**start))?;
        let label = word.split(['=', ':']).next()?;
        let name = label.trim_start_matches("/proc/sys/").replace('/', ".");
        let &(name, length) = KEPT.iter().find(|(kept, _)| *kept == name)?;
        at.skip(label.len());
        at.word().starts_with(['=', ':']).then(|| at.skip(1))?;
        let command =
            if name.starts_with("CONFIG_") { Command::KernelConfig } else { Command::Sysctl };
        let mut number = || at.take(|word| integer(word.trim_matches(['"', '\''])));
        match (0..length).map(|_| number()).collect::<Option<Vec<u64>>>() {
            Some(numbers) if length == 1 => sheet.put(command, name, numbers[0]),
            Some(numbers) => sheet.put(command, name, numbers),
            None => {
                let wanted = if length == 1 { "a number" } else { "three numbers" };
                sheet.warn(format!("{name} is not followed by {wanted}, and is left out"));
                return None;
            }
        }
        Some(())
    }
}

fn sysfs(at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
    let (path, text) = at.take_any()?.rsplit_once(':')?;
    if path.ends_with("/cache/index3/size") {
        let size: Bytes = text.parse().ok()?;
        sheet.open(Command::Sysfs, None);
        sheet.put(Command::Sysfs, "llc_bytes", size.0);
        return Some(());
    }
    let (interface, name) = path.strip_prefix("/sys/class/net/")?.split_once('/')?;
    let (interface, value) = (interface_name(interface), Value::from(integer(text)?));
    SYSFS.contains(&name).then_some(())?;
    let continues = sheet.block().is_some_and(|block| {
        block.command == Command::Sysfs
            && block.interface == interface
            && !block.values.contains_key(name)
    });
    if !continues {
        sheet.open(Command::Sysfs, interface);
    }
    sheet.put(Command::Sysfs, name, value);
    Some(())
}
