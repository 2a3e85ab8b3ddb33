//! Causes from the NIC's port to the end of softirq.

use super::Cause;
use crate::import::signs::Sign;
use crate::scenario::choices::{Api, Gro};
use crate::scenario::keys;
use crate::study::diagnose::symptoms::{Core, Symptoms};

/// Softirq that runs out of budget this often in a second is behind, and not merely busy.
const SQUEEZES_MIN: f64 = 100.0;

/// TCP backs off after each loss, so a core that causes them may be only this busy on average.
const STRAINED_PCT: f64 = 70.0;

/// An empty ring has several causes, which its counter cannot tell apart.
fn empty_ring(cause: &mut Cause, symptoms: &Symptoms, fit: f64) {
    cause.explains(symptoms, Sign::Ring, fit);
    cause.explains(symptoms, Sign::Nic, fit);
}

fn is_shared(core: &Core) -> bool {
    core.runs_softirq() && core.runs_tasks()
}

fn has_time(symptoms: &Symptoms) -> Option<String> {
    let core = symptoms.receiving_core().filter(|core| core.busy < STRAINED_PCT)?;
    Some(format!("the cores that receive have time to spare: {}", core.quote()))
}

/// A ring absorbs bursts. It cannot absorb a share of all packets, unless TCP's backing off leaves time.
fn steady(symptoms: &Symptoms) -> Option<String> {
    let share = symptoms.steady_loss().filter(|_| has_time(symptoms).is_none())?.share()?;
    Some(format!(
        "{:.0}% of the packets are lost, which is more than bursts explain",
        100.0 * share
    ))
}

/// Why buffers are known to be short.
fn shortage(symptoms: &Symptoms) -> Option<String> {
    let failed =
        [Sign::AllocFailed, Sign::NoBuffer].into_iter().find_map(|sign| symptoms.risen(sign));
    let is_now = |rise: bool| rise || symptoms.losses().all(|one| !one.is_rise);
    let failed = failed.filter(|one| is_now(one.is_rise));
    failed
        .map(|one| format!("{}: allocations fail", one.quote()))
        .or_else(|| spent_provider(symptoms))
}

fn spent_provider(symptoms: &Symptoms) -> Option<String> {
    let settings = symptoms.settings();
    let (taken, size) = (symptoms.provided_bytes()?, settings.memory.size);
    if symptoms.knows(keys::memory::size) && taken as f64 >= 0.99 * size.0 as f64 {
        return Some(format!("the pools have taken all {size} of the zero-copy memory"));
    }
    // A dmabuf gives one page for each request, and gets pages back only from a full ring.
    let (asked, returned) =
        (symptoms.provided("alloc_empty")?, symptoms.provided("recycle_ring_full")?);
    let has_failed = asked as f64 > 1.05 * returned as f64 && symptoms.local_loss().is_some();
    (settings.app.api == Api::Devmem && has_failed).then(|| {
        format!("the pools asked the dmabuf for {asked} pages (alloc-empty), and gave it only {returned} (recycle-ring-full)")
    })
}

pub fn ring(cause: &mut Cause, symptoms: &Symptoms) {
    empty_ring(cause, symptoms, 1.0);
    cause.suspect(
        2.0,
        symptoms
            .risen(Sign::RingEmpty)
            .map(|one| format!("{}: packets waited for a buffer", one.quote())),
    );
    let ring = symptoms.knows(keys::nic::rx_ring).then_some(symptoms.settings().nic.rx_ring);
    if let Some((ring, most)) = ring.zip(symptoms.ring_max()) {
        cause.weigh(0.5, (ring < most).then(|| format!("the ring has {ring} of {most} entries")));
        cause.weigh(
            -1.5,
            (ring >= most).then(|| format!("the ring is at its largest, {ring} entries")),
        );
    }
    cause.weigh(1.0, has_time(symptoms));
    cause.weigh(-1.5, steady(symptoms));
    let full = symptoms.receiving_core().filter(Core::is_full);
    cause.weigh(-3.0, full.map(|core| format!("{}, and no ring makes up for that", core.quote())));
    cause.weigh(-3.0, shortage(symptoms));
}

pub fn softirq(cause: &mut Cause, symptoms: &Symptoms) {
    empty_ring(cause, symptoms, 0.8);
    cause.explains(symptoms, Sign::Backlog, 0.7);
    let full = symptoms.busiest(|core| core.is_full() && core.runs_softirq() && !core.runs_tasks());
    cause.suspect(4.0, full.map(|core| core.quote()));
    let strained =
        symptoms.receiving_core().filter(|core| !core.is_full() && core.softirq >= STRAINED_PCT);
    cause.weigh(
        2.0,
        strained.map(|core| format!("{}, though TCP backs off after each loss", core.quote())),
    );
    let squeezes = symptoms
        .risen(Sign::TimeSqueeze)
        .filter(|one| one.per_second.is_some_and(|rate| rate >= SQUEEZES_MIN));
    cause.weigh(1.6, squeezes.map(|one| format!("{}: softirq ran out of budget", one.quote())));
    cause.weigh(1.0, steady(symptoms));
    let crowded = symptoms.crowded();
    let crowded =
        crowded.map(|(cpu, queues)| format!("CPU {cpu} takes the interrupts of {queues} queues"));
    match symptoms.risen(Sign::TimeSqueeze).filter(|_| crowded.is_some()) {
        Some(squeezes) => {
            cause.suspect(2.5, crowded.map(|it| format!("{it}, and {}", squeezes.quote())))
        }
        None => cause.suspect(if cause.is_suspected { 1.7 } else { 0.8 }, crowded),
    }
    cause.weigh(0.7, (symptoms.settings().nic.gro == Gro::Off).then(|| "GRO is off".to_owned()));
    cause.weigh(-4.0, has_time(symptoms));
    let shared = symptoms.receiving_core().filter(|core| core.is_full() && is_shared(core));
    cause.weigh(
        -1.0,
        shared.map(|core| format!("tasks take {:.0}% of CPU {}", core.tasks, core.cpu)),
    );
    cause.weigh(-3.0, shortage(symptoms));
}

pub fn shared_core(cause: &mut Cause, symptoms: &Symptoms) {
    let Some(core) = symptoms.busiest(|core| core.is_full() && is_shared(core)) else { return };
    cause.suspect(4.0, Some(core.quote()));
    empty_ring(cause, symptoms, 0.8);
    cause.explains(symptoms, Sign::Socket, 0.8);
    cause.weigh(1.0, super::ends::unread(symptoms));
    cause.weigh(-3.0, shortage(symptoms));
    let is_mostly_task = core.tasks > 4.0 * core.softirq;
    cause.weigh(
        -1.0,
        is_mostly_task.then(|| "a core of its own would give the task little more".to_owned()),
    );
}

pub fn memory(cause: &mut Cause, symptoms: &Symptoms) {
    let (shortage, api) = (shortage(symptoms), &symptoms.settings().app.api);
    if shortage.is_none() && !api.is_zero_copy() {
        return;
    }
    cause.explains(symptoms, Sign::NoBuffer, 1.0);
    empty_ring(cause, symptoms, 0.9);
    let is_quoted = |text: &String| cause.in_favour.iter().any(|known| text.starts_with(known));
    let shortage = shortage.map(|text| {
        if is_quoted(&text) { "only a failed allocation counts there".to_owned() } else { text }
    });
    let is_short = shortage.is_some();
    cause.suspect(3.0, shortage);
    cause.weigh(
        0.4,
        api.is_zero_copy()
            .then(|| "the queues draw on zero-copy memory, of a fixed size".to_owned()),
    );
    let quiet =
        symptoms.quiet(Sign::AllocFailed).or(symptoms.quiet(Sign::NoBuffer)).filter(|_| !is_short);
    cause.weigh(-3.0, quiet.map(|one| one.quote()));
}

pub fn port(cause: &mut Cause, symptoms: &Symptoms) {
    cause.explains(symptoms, Sign::Port, 1.2);
    cause.explains(symptoms, Sign::Nic, 0.7);
    cause.suspect(
        2.5,
        symptoms
            .risen(Sign::PauseSent)
            .map(|one| format!("{}: the NIC slowed the sender", one.quote())),
    );
    cause.suspect(2.0, symptoms.risen(Sign::SlowSlot).map(|one| one.quote()));
    cause.hint(symptoms, Sign::PcieStalled, 2.0, "writes waited for PCIe");
    let is_off = symptoms.knows(keys::link::pause_frames) && !symptoms.settings().link.pause_frames;
    cause.weigh(0.3, is_off.then(|| "pause frames are off".to_owned()));
    let ring = [Sign::Ring, Sign::RingEmpty].into_iter().find_map(|sign| symptoms.risen(sign));
    cause.weigh(
        -1.0,
        ring.map(|one| format!("{}, and a full ring can back up into the port", one.quote())),
    );
    cause.weigh(
        0.3,
        symptoms.quiet(Sign::RingEmpty).or(symptoms.quiet(Sign::Ring)).map(|one| one.quote()),
    );
}
