//! The profile in the formats of other tools.

use std::collections::BTreeMap;

use super::typical;
use crate::model::{Context, Metric};
use crate::report::format::plain;
use crate::study::prediction::Prediction;

/// perf's default sampling rate, in samples for each second that a CPU is busy.
const SAMPLE_HZ: f64 = 4000.0;
const KERNEL: &str = "[kernel.kallsyms]";
/// How the model's one symbol in user space starts.
const USER_SYMBOL: &str = "[application";

/// The seconds of CPU that the receiver used in one replication.
fn busy_secs(prediction: &Prediction) -> f64 {
    prediction.mean(Metric::CpuTotal) / 100.0 * prediction.window().duration.secs()
}

fn cycles(prediction: &Prediction) -> f64 {
    busy_secs(prediction) * prediction.scenario().settings().host.clock.0
}

/// Folded stacks, as flamegraph.pl and speedscope read them: `context;symbol cycles`.
pub fn folded(prediction: &Prediction) -> String {
    let total = cycles(prediction);
    (prediction.profile.iter())
        .map(|row| {
            let symbol = plain(&row.symbol).replace(';', ":");
            format!("{};{symbol} {:.0}\n", row.context.name(), total * row.percent / 100.0)
        })
        .collect()
}

/// The text of `perf report --stdio --no-children`.
pub fn perf_report(prediction: &Prediction) -> String {
    let mut sums: BTreeMap<(String, &str), f64> = BTreeMap::new();
    for row in &prediction.profile {
        *sums.entry((command(prediction, row.context), &row.symbol)).or_default() += row.percent;
    }
    let mut rows: Vec<_> = sums.into_iter().collect();
    rows.sort_by(|a, b| b.1.total_cmp(&a.1));
    let widths = rows.iter().map(|((command, symbol), _)| (command.len(), symbol.len() + 4));
    let (commands, symbols) = widths.fold((7, 6), |a, b| (a.0.max(b.0), a.1.max(b.1)));

    let mut lines = vec![
        "# ========".to_owned(),
        format!("# simulated by rxsim : {}", plain(prediction.scenario().name())),
        format!("# simulated throughput : {:.6} Gbit/s", prediction.throughput_gbps()),
        format!("# sample duration : {:10.3} ms", prediction.window().duration.secs() * 1e3),
        "# ========\n#\n#\n# Total Lost Samples: 0\n#".to_owned(),
        format!("# Samples: {} of event 'cycles'", abbreviate(busy_secs(prediction) * SAMPLE_HZ)),
        format!("# Event count (approx.): {:.0}\n#", cycles(prediction)),
        format!("# Overhead  {:commands$}  {:17}  Symbol", "Command", "Shared Object"),
        format!("# ........  {}  {:.<17}  {}\n#", ".".repeat(commands), "", ".".repeat(symbols)),
    ];
    lines.extend(rows.iter().map(|((command, symbol), percent)| {
        let (object, mode) =
            if symbol.starts_with(USER_SYMBOL) { ("app", '.') } else { (KERNEL, 'k') };
        format!("{percent:9.2}%  {command:commands$}  {object:17}  [{mode}] {}", plain(symbol))
    }));
    lines.join("\n") + "\n"
}

/// The thread that perf would name. Interrupts show under the thread that they interrupt.
fn command(prediction: &Prediction, context: Context) -> String {
    let mut irq_cores = typical(prediction).cores.iter().filter(|core| core.queues > 0);
    match context {
        Context::App | Context::Other => context.name().to_owned(),
        Context::Irq | Context::Softirq if irq_cores.all(|core| core.apps > 0) => "app".to_owned(),
        Context::Irq | Context::Softirq => "swapper".to_owned(),
        Context::Ksoftirqd => format!("ksoftirqd/{}", irq_cores.next().map_or(0, |one| one.core)),
        Context::NapiThread => "napi/eth0-0".to_owned(),
    }
}

/// A count as perf's header gives it.
fn abbreviate(count: f64) -> String {
    match count.ceil() as u64 {
        count @ 1_000_001.. => format!("{}M", count / 1_000_000),
        count @ 1_001.. => format!("{}K", count / 1_000),
        count => format!("{count} "),
    }
}
