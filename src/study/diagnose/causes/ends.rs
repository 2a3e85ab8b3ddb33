//! Causes at the two ends of a connection, and on the path between them.

use super::Cause;
use crate::import::facts::{FULL_PCT, Socket};
use crate::import::signs::Sign;
use crate::model::Metric;
use crate::scenario::choices::Pattern;
use crate::scenario::keys;
use crate::study::diagnose::symptoms::Symptoms;

/// A window is a quarter to nine tenths of its buffer, by how well packets fill their pages.
const WINDOW_SHARE: f64 = 0.25;
/// A socket whose unread data takes this share of its buffer has a reader that is behind.
const UNREAD_SHARE: f64 = 0.15;
/// So has one that would take this many seconds to read it, beyond a few round trips.
const UNREAD_TIME: f64 = 2e-3;
const LINK_FULL: f64 = 0.97;
/// Fewer retransmissions a second than this are TCP's own probing.
const RETRANSMITS_MIN: f64 = 1.0;

pub fn unread(symptoms: &Symptoms) -> Option<String> {
    let (socket, share) = symptoms.fullest()?;
    let settings = symptoms.settings();
    let each = symptoms.gbps().map(|gbps| gbps * 1e9 / 8.0 / settings.traffic.flows as f64);
    let usual = each.map(|rate| rate * (UNREAD_TIME + 4.0 * settings.link.rtt.secs()));
    let is_old = usual
        .is_some_and(|bytes| !symptoms.has_empty_sockets() && socket.get("recv_q") > Some(bytes));
    (share >= UNREAD_SHARE || is_old).then_some(())?;
    Some(format!(
        "{} has a Recv-Q of {}, {:.0}% of its buffer",
        socket.local,
        socket.get("recv_q")?,
        100.0 * share
    ))
}

fn full_link(symptoms: &Symptoms) -> Option<String> {
    symptoms.link_share().filter(|share| *share >= LINK_FULL)?;
    Some(format!(
        "{:.1} Gbit/s of data fill the link of {}",
        symptoms.gbps()?,
        symptoms.settings().link.rate
    ))
}

fn loses(symptoms: &Symptoms) -> Option<String> {
    symptoms.local_loss().map(|loss| format!("this host loses packets: {}", loss.quote()))
}

fn full_core(symptoms: &Symptoms) -> Option<String> {
    let of_run =
        symptoms.run().filter(|run| run.is_receiver_full() && run.receiver_cpus.is_empty());
    let of_run = || {
        of_run.and_then(|run| {
            Some(format!("{}'s receiver used {:.0}% of a core", run.tool, run.receiver_cpu_pct?))
        })
    };
    symptoms.busiest(|core| core.is_full()).map(|core| core.quote()).or_else(of_run)
}

/// The largest share of its time that a sending socket waited for this.
fn waited(symptoms: &Symptoms, field: &str) -> Option<String> {
    let share = symptoms.senders.iter().filter_map(|one| one.get(field)).reduce(f64::max)?;
    (share >= 50.0).then(|| format!("a sender is {field} for {share:.0}% of the time"))
}

pub fn reader(cause: &mut Cause, symptoms: &Symptoms) {
    cause.explains(symptoms, Sign::Socket, 1.0);
    cause.suspect(3.0, unread(symptoms));
    let own = symptoms
        .busiest(|core| core.is_full() && core.tasks > 4.0 * core.softirq)
        .map(|core| core.quote());
    cause.suspect(3.5, if symptoms.cores.is_empty() { full_core(symptoms) } else { own });
    cause.suspect(
        1.5,
        symptoms.risen(Sign::ZeroWindow).map(|one| format!("{}: a socket filled up", one.quote())),
    );
    cause.suspect(1.0, waited(symptoms, "rwnd_limited"));
    let is_empty = symptoms.has_empty_sockets();
    cause.weigh(-2.0, is_empty.then(|| "every Recv-Q is nearly empty".to_owned()));
    cause.weigh(-2.0, full_link(symptoms));
}

/// The buffer that the data in flight takes most of, if that is enough to close a window.
fn full_window(symptoms: &Symptoms) -> Option<String> {
    let settings = symptoms.settings();
    let rtt = Some(settings.link.rtt).filter(|_| symptoms.knows(keys::link::rtt))?;
    let bytes = symptoms.gbps()? * 1e9 / 8.0 * rtt.secs() / settings.traffic.flows as f64;
    let largest = |sockets: &[&Socket], field| {
        sockets.iter().filter_map(|one| one.get(field)).reduce(f64::max)
    };
    let is_stock =
        !symptoms.knows(keys::kernel::rcvbuf) && !symptoms.knows(keys::kernel::tcp_rmem_max);
    let (name, size) = match largest(&symptoms.receivers, "skmem_rb") {
        Some(size) => ("receive buffer", size),
        None if is_stock => ("default tcp_rmem", settings.kernel.tcp_rmem_max.0 as f64),
        None => (
            "receive buffer",
            settings.kernel.rcvbuf.unwrap_or(settings.kernel.tcp_rmem_max).0 as f64,
        ),
    };
    // Nothing on a receiver shows the send buffer, but its default leaves a mark.
    let sent = settings.sender.send_buffer.0 as f64;
    let is_send_buffer = (0.6 * sent..=1.05 * sent).contains(&bytes) && bytes < WINDOW_SHARE * size;
    let (name, size) = if is_send_buffer { ("likely send buffer", sent) } else { (name, size) };
    (WINDOW_SHARE * size..=1.1 * size).contains(&bytes).then(|| {
        let [bytes, size] = [bytes, size].map(|bytes| bytes / 1024.0);
        format!("at an RTT of {rtt}, each flow has {bytes:.0} KiB in flight, against a {name} of {size:.0} KiB")
    })
}

pub fn window(cause: &mut Cause, symptoms: &Symptoms) {
    cause.suspect(4.0, full_window(symptoms));
    cause.suspect(3.0, waited(symptoms, "sndbuf_limited"));
    cause.suspect(2.0, waited(symptoms, "rwnd_limited"));
    cause.explains(symptoms, Sign::Socket, 0.7);
    cause.hint(symptoms, Sign::Pruned, 1.0, "skbs outgrew a socket's buffer");
    cause.weigh(-2.5, unread(symptoms));
    // Autotuning sizes a buffer to whatever flow it sees, so one that loss holds back looks the same.
    cause.weigh(
        -1.5,
        resent(symptoms).map(|text| format!("{text}, and loss keeps a window small too")),
    );
    cause.weigh(-2.0, full_core(symptoms));
    cause.weigh(-4.0, full_link(symptoms));
}

pub fn sender(cause: &mut Cause, symptoms: &Symptoms) {
    let flows = symptoms.settings().traffic.flows as f64;
    let used = symptoms.measured(Metric::SenderCpu).filter(|pct| *pct >= FULL_PCT * flows);
    cause.suspect(3.4, used.map(|pct| format!("the sender used {pct:.0}% of a core")));
    cause.weigh(-1.0, full_core(symptoms));
    cause.weigh(-2.0, full_link(symptoms));
}

pub fn link(cause: &mut Cause, symptoms: &Symptoms) {
    cause.suspect(4.5, full_link(symptoms));
    cause.weigh(-3.0, loses(symptoms));
}

pub fn offered(cause: &mut Cause, symptoms: &Symptoms) {
    let traffic = &symptoms.settings().traffic;
    let gbps = symptoms.gbps().filter(|gbps| {
        traffic.pattern == Pattern::Paced && gbps * 1e9 >= LINK_FULL * traffic.offered.0
    });
    cause.suspect(
        4.6,
        gbps.map(|gbps| {
            format!(
                "{gbps:.1} Gbit/s arrive of the {} that the sender is paced to",
                traffic.offered
            )
        }),
    );
    cause.weigh(-3.0, loses(symptoms));
}

fn resent(symptoms: &Symptoms) -> Option<String> {
    let rate = symptoms.measured(Metric::Retransmits).filter(|rate| *rate >= RETRANSMITS_MIN)?;
    Some(format!("the sender retransmits {rate:.0} segments a second"))
}

pub fn path(cause: &mut Cause, symptoms: &Symptoms) {
    let resent = resent(symptoms);
    let counted =
        [Sign::OutOfOrder, Sign::Retransmit].into_iter().find_map(|sign| symptoms.risen(sign));
    let counted = counted.filter(|one| one.per_second.is_none_or(|rate| rate >= RETRANSMITS_MIN));
    let points = if resent.is_some() || counted.is_some_and(|one| one.is_rise) { 2.5 } else { 0.9 };
    cause.suspect(points, resent.or(counted.map(|one| one.quote())));
    let is_clean = symptoms.sees_nic() && symptoms.local_loss().is_none();
    cause.weigh(1.2, is_clean.then(|| "this host's counters show no loss to match".to_owned()));
    cause.weigh(-2.0, loses(symptoms));
    cause.weigh(
        -1.0,
        full_link(symptoms).map(|text| format!("{text}, where TCP causes some loss itself")),
    );
}
