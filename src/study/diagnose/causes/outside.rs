//! Causes that the model does not have, and that take more than one counter to tell.

use std::collections::BTreeMap;

use super::Cause;
use super::ends::unread;
use crate::import::facts::Task;
use crate::import::signs::{Reading, Sign};
use crate::study::diagnose::symptoms::Symptoms;

/// A queue that loses this share delivers as good as nothing.
const STUCK_SHARE: f64 = 0.99;
/// No core is too slow for fewer packets a second than this.
const SLOW_PACKETS: f64 = 1000.0;
/// A rival takes at least this percentage of a core, and leaves the reader less than the second.
const RIVAL_PCT: (f64, f64) = (40.0, 60.0);
/// Programs that are known to be readers, beside those that `ss -p` names.
const READERS: [&str; 4] = ["iperf", "iperf3", "netserver", "netperf"];

pub fn listen_queue(cause: &mut Cause, symptoms: &Symptoms) {
    cause.explains(symptoms, Sign::Listen, 1.4);
    cause.suspect(3.0, symptoms.risen(Sign::ListenFull).map(Reading::quote));
}

/// Data that was acknowledged is thrown away only when nothing else frees memory.
fn purged(cause: &mut Cause, symptoms: &Symptoms, points: f64) {
    let purged = symptoms.risen(Sign::Purged);
    cause
        .suspect(points, purged.map(|one| format!("{}: queued data was thrown away", one.quote())));
}

pub fn tcp_memory(cause: &mut Cause, symptoms: &Symptoms) {
    let pressure = symptoms.risen(Sign::TcpMemory);
    cause.suspect(2.5, pressure.map(Reading::quote));
    purged(cause, symptoms, 1.5);
    // A window keeps a slow reader's socket from overflowing, so it is seldom pruned.
    let pruned = symptoms.risen(Sign::Pruned).filter(|_| unread(symptoms).is_none());
    cause.suspect(1.1, pruned.map(|one| format!("{}: a socket was refused memory", one.quote())));
    if cause.is_suspected {
        cause.explains(symptoms, Sign::Socket, 1.0);
    }
}

pub fn cgroup(cause: &mut Cause, symptoms: &Symptoms) {
    let Some(limit) = symptoms.risen(Sign::Cgroup) else { return };
    cause.suspect(3.0, Some(limit.quote()));
    purged(cause, symptoms, 1.5);
    cause.hint(symptoms, Sign::Pruned, 1.1, "a socket was refused memory");
    cause.explains(symptoms, Sign::Socket, 1.0);
    cause.explains(symptoms, Sign::Udp, 1.0);
}

pub fn stuck_queue(cause: &mut Cause, symptoms: &Symptoms) {
    let is_stuck = |loss: &&Reading| {
        let all = loss.per_second.zip(loss.share()).map(|(rate, share)| rate / share);
        loss.share()
            >= Some(if all.is_some_and(|all| all < SLOW_PACKETS) { 0.5 } else { STUCK_SHARE })
    };
    // With zero copy, the application has the buffers.
    let loss = symptoms.steady_loss().filter(|_| !symptoms.settings().app.api.is_zero_copy());
    let Some(loss) = loss.filter(is_stuck) else { return };
    let share = 100.0 * loss.share().unwrap_or(1.0);
    cause.suspect(7.5, Some(format!("{}, which is {share:.0}% of the packets", loss.quote())));
}

pub fn power_saving(cause: &mut Cause, symptoms: &Symptoms) {
    let [link, cpu] = [Sign::Aspm, Sign::CpuSaving].map(|sign| symptoms.risen(sign));
    cause.explains(symptoms, Sign::Port, if link.is_some() { 1.0 } else { 0.5 });
    if link.is_some() || cpu.is_some() {
        cause.explains(symptoms, Sign::Nic, 0.9);
        cause.explains(symptoms, Sign::Ring, if cpu.is_some() { 0.9 } else { 0.3 });
    }
    cause.weigh(2.0, link.map(Reading::quote));
    cause.weigh(1.0, cpu.map(Reading::quote));
    let full = symptoms.receiving_core().filter(|core| core.is_full());
    cause.weigh(-4.0, full.map(|core| format!("{}, so it never sleeps", core.quote())));
}

/// By `top`: a busy task beside a reader that gets little.
fn rival_task(symptoms: &Symptoms) -> Option<String> {
    let facts = &symptoms.evidence.facts;
    let named = facts.sockets.iter().flat_map(|dump| &dump.sockets);
    let named = Vec::from_iter(named.filter_map(|one| one.process.as_deref()).chain(READERS));
    let is_reader = |task: &&Task| named.contains(&task.command.as_str());
    let busiest = |a: &&Task, b: &&Task| a.cpu_pct.total_cmp(&b.cpu_pct);
    let reader = facts.tasks.iter().filter(is_reader).min_by(busiest)?;
    let others = facts.tasks.iter().filter(|it| !is_reader(it) && !it.command.contains('/'));
    // One that has a whole core shares it with nobody.
    let shares = |other: &&Task| other.cpu_pct + reader.cpu_pct <= 105.0;
    let other = others.filter(shares).max_by(busiest)?;
    let all: f64 =
        facts.tasks.iter().filter(|it| it.command == other.command).map(|it| it.cpu_pct).sum();
    (all >= RIVAL_PCT.0 && reader.cpu_pct < RIVAL_PCT.1).then(|| {
        format!(
            "{} has {all:.0}% of a core, and {} only {:.0}%",
            other.command, reader.command, reader.cpu_pct
        )
    })
}

/// By a profile: a command that reads from no socket, on the CPU of one that does.
fn rival_command(symptoms: &Symptoms) -> Option<String> {
    let mut commands: BTreeMap<(Option<u32>, &str), (f64, bool)> = BTreeMap::new();
    for row in &symptoms.evidence.facts.profiles.last()?.rows {
        let (share, reads) = commands.entry((row.cpu, row.command.as_deref()?)).or_default();
        *share += row.self_pct;
        *reads |= ["recvmsg", "copy_to_iter", "datagram_iter", "copyout"]
            .iter()
            .any(|it| row.function.contains(it));
    }
    let (&(cpu, reader), &(own, _)) =
        commands.iter().filter(|(_, one)| one.1).max_by(|a, b| a.1.0.total_cmp(&b.1.0))?;
    let is_other = |name: &str| {
        name != "swapper" && name != "perf" && !name.contains('/') && !READERS.contains(&name)
    };
    let others = commands.iter().filter(|((at, name), one)| *at == cpu && !one.1 && is_other(name));
    let ((_, other), (share, _)) = others.max_by(|a, b| a.1.0.total_cmp(&b.1.0))?;
    (*share > own)
        .then(|| format!("in the profile, {other} has {share:.0}% and {reader} only {own:.0}%"))
}

/// By a benchmark: the core that is full of tasks is not full of its receiver.
fn rival_share(symptoms: &Symptoms) -> Option<String> {
    let (run, core) = (symptoms.run()?, symptoms.busiest(|core| core.is_full())?);
    let own = run.receiver_cpu_pct.filter(|own| core.tasks - own >= RIVAL_PCT.0)?;
    // A sender that is busy elsewhere would show in its own figure.
    (run.sender_cpu_pct < Some(core.tasks - 20.0) && unread(symptoms).is_some())
        .then(|| format!("{}, while {}'s receiver has {own:.0}%", core.quote(), run.tool))
}

pub fn rival(cause: &mut Cause, symptoms: &Symptoms) {
    let clue =
        rival_command(symptoms).or_else(|| rival_task(symptoms)).or_else(|| rival_share(symptoms));
    if clue.is_some() {
        cause.suspect(5.0, clue);
        cause.weigh(3.5, unread(symptoms));
        cause.explains(symptoms, Sign::Socket, 1.0);
        cause.explains(symptoms, Sign::Udp, 1.0);
        cause.weigh(1.5, symptoms.risen(Sign::ZeroWindow).map(Reading::quote));
    }
}
