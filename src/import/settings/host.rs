//! The processor, the kernel's version, and where interrupts go.

use super::Draft;
use crate::import::facts::Command;
use crate::import::irqs::Irqs;
use crate::scenario::choices::KernelVersion;
use crate::scenario::keys;
use crate::warning::WarningCode;

impl Draft<'_, '_> {
    pub(super) fn processor(&mut self) {
        let mut number =
            |name: &str| self.number(Command::Lscpu, name).filter(|(value, _)| *value > 0);
        let [cpus, nodes, sockets, threads] =
            ["cpus", "numa_nodes", "sockets", "threads_per_core"].map(&mut number);
        let count = |found: &Option<(u64, String)>| found.as_ref().map(|(count, _)| *count);
        let cores = count(&cpus).zip(count(&threads)).map(|(cpus, threads)| cpus / threads);
        let mut cache = |level: &str, usual: Option<u64>| {
            let instances = count(&number(&format!("{level}_instances"))).or(usual);
            let each = number(&format!("{level}_total_bytes")).zip(instances);
            let each =
                each.and_then(|((total, origin), count)| Some((total.checked_div(count)?, origin)));
            (number(&format!("{level}_bytes")).or(each), instances)
        };
        let ((l2, _), (l3, complexes)) = (cache("l2", cores), cache("l3", count(&sockets)));
        let clock = ["max_mhz", "mhz", "nominal_mhz"].into_iter().find_map(&mut number);

        // Where a node has several last-level caches, each serves a complex of cores.
        let complexes = complexes
            .filter(|complexes| *complexes > count(&nodes).max(count(&sockets)).unwrap_or(1));
        let is_even = count(&cpus).is_some_and(|cpus| cpus.is_multiple_of(2));
        let complex =
            cpus.clone().zip(complexes).map(|((cpus, origin), count)| (cpus / count, origin));
        for (key, found, unit) in [
            (keys::host::cores, cpus, ""),
            (keys::host::numa_nodes, nodes, ""),
            (keys::host::complex_cores, complex, ""),
            (keys::host::l2_size, l2, "B"),
            (keys::host::llc_size, l3, "B"),
        ] {
            found
                .into_iter()
                .for_each(|(value, origin)| self.set(key, format_args!("{value}{unit}"), origin));
        }
        if let Some((_, origin)) = threads.filter(|(threads, _)| *threads == 2 && is_even) {
            self.set(keys::host::smt, true, origin);
        }
        if let Some((mhz, origin)) = clock {
            self.estimate(keys::host::clock, format_args!("{mhz}MHz"), origin);
            if self.selection.facts.perf_stat.iter().all(|stat| stat.clock_ghz.is_none()) {
                self.warnings.add(WarningCode::Assumed, format!(
                    "host.clock is lscpu's {mhz} MHz, which may not be the clock under load; `perf stat` tells"
                ));
            }
        }
    }

    pub(super) fn clock(&mut self) {
        let stats = &self.selection.facts.perf_stat;
        let mut clocks = stats.iter().rev().filter_map(|stat| Some((stat.clock_ghz?, &stat.file)));
        let Some((clock, file)) = clocks.next() else { return };
        if let Some((other, _)) = clocks.find(|(other, _)| (other - clock).abs() > 0.02 * clock) {
            self.warnings.add(
                WarningCode::InputConflict,
                format!(
                    "conflict: perf stat gives clocks of {other} and {clock} GHz; using the last"
                ),
            );
        }
        let origin = format!("perf stat: cycles over task-clock, in {file}");
        self.set(keys::host::clock, format!("{clock}GHz"), origin);
    }

    /// A driver in the kernel's tree gives the kernel's release as its version.
    pub(super) fn kernel_version(&mut self) {
        let Some(found) = self.get(Command::Driver, "version") else { return };
        let text = found.value.as_str().unwrap_or("");
        let (numbers, suffix) = text.split_once(['-', '+']).unwrap_or((text, ""));
        let numbers: Vec<u64> = numbers.split('.').map_while(|part| part.parse().ok()).collect();
        let [major @ ..=9, minor, _] = numbers[..] else { return };
        // Intel's own builds have versions such as 5.19.6 and 5.6.0-k.
        if suffix == "k" || suffix.is_empty() && major < 6 {
            return;
        }
        let Some(name) = KernelVersion::nearest(major, minor) else { return };
        self.estimate(keys::kernel::version, name, found.origin);
        if name != format!("{major}.{minor}") {
            let text = format!(
                "rxsim has no model of Linux {major}.{minor}; kernel.version is the nearest, {name}"
            );
            self.warnings.add(WarningCode::Assumed, text);
        }
    }

    pub(super) fn irq_cores(&mut self, irqs: Option<&Irqs>) {
        let Some(Irqs { file, queues, .. }) = irqs else { return };
        let origin = |what: &str| format!("/proc/interrupts: {what}, in {file}");
        let first = queues.keys().next().copied().unwrap_or(0);
        let count = if self.is_set(keys::nic::queues) {
            self.scenario.settings().nic.queues
        } else {
            queues.len() as u64
        };
        let cpus =
            (0..count).map(|queue| Some(queues.get(&queue.checked_add(first)?)?.cpu.to_string()));
        match cpus.collect::<Option<Vec<_>>>().filter(|_| first <= 1) {
            Some(cpus) => {
                if !self.is_set(keys::nic::queues) {
                    self.estimate(keys::nic::queues, count, origin("the queues listed"));
                }
                self.set(keys::nic::irq_cores, cpus.join(","), origin("each queue's busiest CPU"));
            }
            None => self.warnings.add(
                WarningCode::InputIncomplete,
                "/proc/interrupts shows none for some of the queues, so it gives no nic.irq_cores",
            ),
        }
    }
}
