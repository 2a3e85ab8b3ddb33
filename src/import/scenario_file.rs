//! The evidence as a scenario, with comments that say what is known and what is not.

use super::clean::printable;
use super::evidence::{Evidence, Setting};
use super::facts::Facts;
use super::settings::Bounds;
use crate::files::sealed;
use crate::scenario::{FORMAT_VERSION, KEYS, Key, Value, builtin, keys};

/// The keys that move a prediction most, and what would tell each.
const SOURCES: &[(&Key, &str)] = &[
    (keys::host::clock, "perf stat -e task-clock,cycles -p PID sleep 5, on the receiving process"),
    (keys::host::llc_size, "grep -H . /sys/devices/system/cpu/cpu0/cache/index3/size"),
    (keys::link::rate, "ethtool IFACE"),
    (keys::link::mtu, "ip -d link show IFACE"),
    (keys::link::rtt, "ss -tmi, or ping on the idle link"),
    (keys::link::pause_frames, "ethtool -a IFACE"),
    (keys::traffic::flows, "iperf3 -J"),
    (keys::sender::send_buffer, "sysctl net.ipv4.tcp_wmem, on the sender; set it by hand"),
    (keys::nic::driver, "ethtool -i IFACE"),
    (keys::nic::queues, "ethtool -l IFACE"),
    (keys::nic::rx_ring, "ethtool -g IFACE"),
    (keys::nic::rx_buf_len, "ethtool -g IFACE, if the driver reports it"),
    (keys::nic::header_split, "ethtool -g IFACE, if the driver reports it"),
    (keys::nic::gro, "ethtool -k IFACE"),
    (keys::nic::gro_max_size, "ip -d link show IFACE"),
    (keys::nic::rx_usecs, "ethtool -c IFACE"),
    (keys::app::api, "ynl --family netdev --dump page-pool-get, which shows devmem and zcrx"),
    (keys::app::placement, "taskset -cp PID, beside /proc/interrupts; set it by hand"),
    (keys::app::read_size, "iperf3 -J, or the application's source"),
    (keys::kernel::tcp_rmem_max, "sysctl net.ipv4.tcp_rmem"),
    (keys::kernel::max_skb_frags, "grep MAX_SKB_FRAGS /boot/config-$(uname -r)"),
    (keys::kernel::skb_defer_max, "sysctl net.core.skb_defer_max, outside any container"),
    (keys::kernel::netdev_budget, "sysctl net.core.netdev_budget, outside any container"),
];

impl Evidence {
    /// A scenario file that sets what was learnt and nothing else.
    pub fn to_toml(&self) -> String {
        self.to_toml_over(builtin::ROOT)
    }

    /// The same on top of another scenario, as that file must name it.
    pub fn to_toml_over(&self, base: &str) -> String {
        let extends = Value::Text(base.to_owned()).to_toml();
        let mut text = comment("Made by `rxsim import`. Each value says where it came from.");
        text += &format!("version = {FORMAT_VERSION}\nextends = {extends}\n");
        let mut section = "";
        let guessed = self.ranges.iter().filter_map(|Bounds { key, guess, .. }| {
            let origin = "a guess from the traffic; see [uncertain]".to_owned();
            // Another base has its own.
            Some(Setting { key, value: guess.clone().filter(|_| base == builtin::ROOT)?, origin })
        });
        let mut settings = Vec::from_iter(self.settings.iter().cloned().chain(guessed));
        settings.sort_by_key(|one| KEYS.iter().position(|key| key.name == one.key.name));
        for setting in &settings {
            let (own, field) = setting.key.name.split_once('.').unwrap_or_default();
            if own != section {
                text += &format!("\n[{own}]\n");
                section = own;
            }
            let assignment = format!("{field} = {}", setting.value.to_toml());
            text += &format!("{assignment:<30} {}", comment(&setting.origin));
        }
        if !self.ranges.is_empty() {
            text += "\n[uncertain]\n";
        }
        for Bounds { key, range, reason, .. } in &self.ranges {
            text += &format!("{:<30} {}", format!("\"{key}\" = \"{range}\""), comment(reason));
        }
        let measured = self.measured.iter().map(|(metric, one)| {
            format!("{:<32} {:>14.2}   {}", metric.name(), one.value, one.origin)
        });
        let is_set = |key: &Key| self.settings.iter().any(|one| one.key == key);
        let unknown = SOURCES.iter().filter(|(key, _)| !is_set(key));
        let unknown = unknown.map(|(key, source)| format!("{key:<22} {source}"));
        let costs = format!("{:<22} rxsim measure, and rxsim calibrate for the driver", "costs");
        text += &list("Measured, to hold against a prediction:", measured);
        text += &list("Also read; `rxsim import --json` shows it:", also_read(&self.facts));
        text += &list(
            &format!("Not learnt, so still as in {base}, and what would tell:"),
            unknown.chain([costs]),
        );
        sealed(&(text + &list("Warnings:", self.warnings.iter().cloned())))
    }
}

/// The one way for text to get into the file. It cannot end the line that it is on.
fn comment(text: &str) -> String {
    format!("# {}\n", printable(text))
}

fn list(heading: &str, items: impl Iterator<Item = String>) -> String {
    let items: String = items.map(|item| comment(&format!("  {item}"))).collect();
    if items.is_empty() { items } else { format!("\n{}{items}", comment(heading)) }
}

fn also_read(facts: &Facts) -> impl Iterator<Item = String> {
    let counts = [
        ("snapshots of counters", facts.counters.len()),
        ("sockets", facts.sockets.iter().map(|dump| dump.sockets.len()).sum()),
        ("page pools", facts.page_pools.iter().map(|dump| dump.pools.len()).sum()),
        ("benchmark runs", facts.runs.len()),
        ("tables of CPU use", facts.cpu_use.len()),
        ("rows of profiles", facts.profiles.iter().map(|profile| profile.rows.len()).sum()),
        ("perf stat events", facts.perf_stat.iter().map(|stat| stat.events.len()).sum()),
        ("threads' system calls", facts.syscalls.len()),
        ("contended locks", facts.lock_contention.len()),
        ("traced functions", facts.ftrace.iter().map(|trace| trace.functions.len()).sum()),
    ];
    counts
        .into_iter()
        .filter(|(_, count)| *count > 0)
        .map(|(what, count)| format!("{what}: {count}"))
}
