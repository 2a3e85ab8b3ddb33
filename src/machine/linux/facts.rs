//! What sysfs and /proc say of the machine. A fact that is missing there is left out.

use std::fs;
use std::path::PathBuf;

use nix::time::{ClockId, clock_getres};

use super::traffic::Cores;
use crate::error::{Error, Result};
use crate::machine::Fact;
use crate::scenario::choices::KernelVersion;
use crate::scenario::{Key, keys};

const CPUS: &str = "/sys/devices/system/cpu";
/// The ways of the last-level cache that DDIO may use unless it is told otherwise.
const DDIO_WAYS: usize = 2;

fn read(path: impl AsRef<std::path::Path>) -> Option<String> {
    Some(fs::read_to_string(path).ok()?.trim().to_owned())
}

fn number(path: impl AsRef<std::path::Path>) -> Option<usize> {
    read(path)?.trim_end_matches('K').parse().ok()
}

/// A list such as `0-3,8`.
fn list(path: impl AsRef<std::path::Path>) -> Vec<usize> {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    read(path).unwrap_or_default().split(',').filter_map(range).flatten().collect()
}

fn folders(parent: &str) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(parent).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The value in the first line of a file such as `/proc/cpuinfo` that has this name.
fn field(path: &str, name: &str) -> Option<String> {
    let text = read(path)?;
    let mut lines = text.lines().filter_map(|line| line.split_once(':'));
    lines.find(|(own, _)| own.trim() == name).map(|(_, value)| value.trim().to_owned())
}

fn siblings(core: usize) -> Vec<usize> {
    list(format!("{CPUS}/cpu{core}/topology/thread_siblings_list"))
}

/// Neighbours that are no hyperthreads of each other. The first core, which has most chores, is spared if it can be.
pub fn choose_cores(allowed: &[usize]) -> Result<Cores> {
    let is_first =
        |core: &usize| !siblings(*core).iter().any(|one| one < core && allowed.contains(one));
    match Vec::from_iter(allowed.iter().copied().filter(is_first))[..] {
        [sender, reader] => Ok(Cores { sender, reader, napi: sender }),
        [sender, reader, napi] | [_, sender, reader, napi, ..] => {
            Ok(Cores { sender, reader, napi })
        }
        _ => Err(Error::new(match allowed.len() {
            0 | 1 => "measuring needs two cores, and may use only one",
            _ => "measuring needs two cores, and may use only the hyperthreads of one",
        })),
    }
}

/// The folder of a core's cache of this level, or of its last level.
fn cache(core: usize, level: Option<usize>) -> Option<PathBuf> {
    let levels = folders(&format!("{CPUS}/cpu{core}/cache"))
        .filter_map(|folder| Some((number(folder.join("level"))?, folder)));
    levels.filter(|(own, _)| level.is_none_or(|level| level == *own)).max().map(|one| one.1)
}

fn cache_size(core: usize, level: Option<usize>) -> Option<usize> {
    Some(number(cache(core, level)?.join("size"))? << 10).filter(|size| *size > 0)
}

/// The core's own cache and the last level, or usual sizes where they are not stated.
pub fn cache_sizes(core: usize) -> (usize, usize) {
    (cache_size(core, Some(2)).unwrap_or(1 << 20), cache_size(core, None).unwrap_or(32 << 20))
}

pub fn free_memory() -> Option<usize> {
    Some(field("/proc/meminfo", "MemAvailable")?.strip_suffix(" kB")?.parse::<usize>().ok()? << 10)
}

fn release() -> Option<String> {
    read("/proc/sys/kernel/osrelease")
}

pub fn machine() -> String {
    let processor =
        field("/proc/cpuinfo", "model name").unwrap_or(std::env::consts::ARCH.to_owned());
    format!("{processor} with Linux {}", release().unwrap_or_default())
}

fn kernel_version() -> Option<&'static str> {
    let release = release()?;
    let mut numbers = release.split(['.', '-']).map(str::parse);
    KernelVersion::nearest(numbers.next()?.ok()?, numbers.next()?.ok()?)
}

fn iommu() -> &'static str {
    let modes = Vec::from_iter(
        folders("/sys/kernel/iommu_groups").filter_map(|one| read(one.join("type"))),
    );
    let commonest =
        modes.iter().max_by_key(|mode| modes.iter().filter(|other| other == mode).count());
    match commonest.map(String::as_str) {
        Some("DMA") => "strict",
        Some("DMA-FQ") => "lazy",
        Some("identity") => "passthrough",
        _ => "off",
    }
}

/// The residency of the deepest idle state that is allowed, in microseconds.
fn deep_idle_after(core: usize) -> Option<usize> {
    let states = folders(&format!("{CPUS}/cpu{core}/cpuidle"));
    let allowed = states.filter(|state| number(state.join("disable")) == Some(0));
    // A virtual machine's halt claims 1, and only the probes can tell what lies behind it.
    allowed.filter_map(|state| number(state.join("residency"))).max().filter(|micros| *micros > 1)
}

fn ddio_size(core: usize) -> Option<usize> {
    if field("/proc/cpuinfo", "vendor_id").as_deref() != Some("GenuineIntel") {
        return Some(0);
    }
    let ways = number(cache(core, None)?.join("ways_of_associativity"))?;
    (DDIO_WAYS * cache_size(core, None)?).checked_div(ways)
}

pub fn all(core: usize) -> Vec<Fact> {
    use keys::{host, kernel};
    let mut facts = Vec::new();
    let mut add = |key: &Key, value: Option<String>, origin: &str| {
        let (key, origin) = (key.name.to_owned(), origin.to_owned());
        facts.extend(value.map(|value| Fact { key, value, origin }));
    };
    let count = |count: usize| (count > 0).then(|| count.to_string());
    let bytes = |size: Option<usize>| size.map(|size| format!("{size}B"));

    let (cores, nodes) =
        (list(format!("{CPUS}/online")).len(), list("/sys/devices/system/node/has_cpu").len());
    add(host::cores, count(cores), "sysfs");
    let offset = <[usize; 2]>::try_from(siblings(core)).ok().map(|[first, second]| second - first);
    // With cores offline, the pairs may follow no rule.
    let offset = offset.filter(|offset| cores.is_multiple_of(2 * offset));
    add(host::smt, Some(offset.is_some().to_string()), "sysfs");
    add(host::smt_offset, offset.and_then(count), "sysfs");
    add(host::numa_nodes, count(nodes), "sysfs");
    let sharers = cache(core, None).map_or(0, |last| list(last.join("shared_cpu_list")).len());
    add(
        host::complex_cores,
        count(sharers).filter(|_| sharers * nodes < cores).or(Some("all".into())),
        "sysfs",
    );
    add(host::l2_size, bytes(cache_size(core, Some(2))), "sysfs");
    add(host::llc_size, bytes(cache_size(core, None)), "sysfs");
    add(host::ddio_size, bytes(ddio_size(core)), "assumed: two ways on a Xeon, and none elsewhere");
    add(host::iommu, Some(iommu().to_owned()), "sysfs");
    add(host::deep_idle_after, deep_idle_after(core).map(|micros| format!("{micros}us")), "sysfs");

    add(kernel::version, kernel_version().map(str::to_owned), "the nearest that is modelled");
    let tick = clock_getres(ClockId::CLOCK_MONOTONIC_COARSE).ok().map(|tick| tick.tv_nsec() as f64);
    add(kernel::hz, tick.map(|nanos| format!("{:.0}", 1e9 / nanos)), "the coarse clock's step");
    let rmem = read("/proc/sys/net/ipv4/tcp_rmem");
    add(
        kernel::tcp_rmem_max,
        bytes(rmem.and_then(|all| all.split_whitespace().last()?.parse().ok())),
        "sysctl",
    );
    add(
        kernel::tcp_congestion_control,
        read("/proc/sys/net/ipv4/tcp_congestion_control"),
        "sysctl",
    );
    for key in [kernel::max_skb_frags, kernel::skb_defer_max, kernel::netdev_budget] {
        add(key, read(format!("/proc/sys/net/core/{}", key.field())), "sysctl");
    }
    facts
}
