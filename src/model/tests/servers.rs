//! Requests and workers, against queueing theory and the kernel's rules.

use super::{all_costs, assert_near, outcome, scenario};
use crate::model::topology::Topology;
use crate::model::{Bottleneck, Metric, Metrics, Probe, diagnose, ids::Id, run};

/// Requests on a host where only the application takes time.
fn free(settings: &str) -> Metrics {
    let base = "traffic.pattern=requests link.jitter=0us nic.rx_usecs=0us run.duration=1s";
    outcome(&format!("{} {base} {settings}", all_costs(0.0))).metrics
}

#[test]
fn a_closed_loop_follows_littles_law() {
    for (settings, rate) in [
        ("", 1.0 / 50e-6),
        ("app.service_time=10us traffic.think_time=40us", 1.0 / 100e-6),
        ("traffic.flows=3 traffic.depth=2", 6.0 / 50e-6),
        ("traffic.flows=50 app.workers=2 app.service_time=10us", 2.0 / 10e-6),
    ] {
        assert_near(free(settings)[Metric::Requests], rate, 0.005);
    }
}

#[test]
fn one_worker_is_an_m_m_1_queue() {
    let metrics = free(
        "traffic.flows=2000 traffic.requests_per_s=50k app.workers=1 app.service_time=10us \
         app.service_distribution=exponential run.duration=4s",
    );
    // The time in the system is exponential, at the service rate less the arrival rate.
    let quantile = |share: f64| -20.0 * (1.0 - share).ln();
    assert_near(metrics[Metric::Requests], 50e3, 0.01);
    assert_near(metrics[Metric::LatencyP50] - 50.0, quantile(0.5), 0.06);
    assert_near(metrics[Metric::LatencyP99] - 50.0, quantile(0.99), 0.06);
}

#[test]
fn latency_counts_the_wait_at_the_client() {
    // One connection serves for a round trip, as in an M/D/1 queue at a load of 0.8.
    let metrics = free("traffic.requests_per_s=16k run.duration=10s");
    assert_near(metrics[Metric::ClientWait], 50.0 * 0.8 / (2.0 * 0.2), 0.1);
    assert!(metrics[Metric::LatencyP99] > 400.0 && metrics[Metric::LatencyReadP99] < 1.0);

    // At twice what it can carry, the last request is half as old as the run.
    let metrics = free("traffic.requests_per_s=40k run.warmup=0s");
    assert_near(metrics[Metric::LatencyMax], 500e3, 0.03);
    assert_near(metrics[Metric::Delivered], 50.0, 0.03);
}

#[test]
fn a_request_that_is_never_answered_shows_in_the_latency() {
    let metrics = free("app.pause=10s app.pause_interval=1ms");
    assert_eq!(metrics[Metric::Requests], 0.0);
    assert!(metrics[Metric::LatencyP99] > 0.99e6);
}

#[test]
fn only_messages_of_several_segments_get_acks_of_their_own() {
    for (settings, packets, acks) in [
        ("traffic.request_size=100B traffic.response_size=1000B", 1.0, 0.0),
        ("traffic.request_size=10000B traffic.response_size=1000B", 3.0, 1.0),
        ("traffic.request_size=100B traffic.response_size=10000B", 2.0, 0.0),
        ("traffic.request_size=100B traffic.response_size=120KiB", 3.0, 0.0),
    ] {
        let metrics = free(&format!("{settings} nic.rx_usecs=2us"));
        assert_near(metrics[Metric::RequestPackets], packets, 0.001);
        assert!(
            (metrics[Metric::Acks] / metrics[Metric::Requests] - acks).abs() < 0.01,
            "{settings}"
        );
    }
}

#[test]
fn a_response_costs_cpu_and_brings_a_completion() {
    let metrics = free(
        "traffic.flows=100 traffic.requests_per_s=10k traffic.response_size=100KiB app.workers=1 \
         costs.copy_from_iter=0.3 costs.napi_consume_skb=3000",
    );
    let rate = metrics[Metric::Requests];
    assert_near(metrics[Metric::TxCompletions], 2.0 * rate, 0.001);
    assert_near(metrics[Metric::CpuApp], 100.0 * rate * 0.3 * 102_400.0 / 3e9, 0.001);
    assert_near(metrics[Metric::CpuSoftirq], 100.0 * rate * 2e-6, 0.001);
    assert_near(metrics[Metric::ResponseThroughput], rate * 102_400.0 * 8e-9, 0.001);
    assert!(metrics[Metric::Interrupts] > 2.0 * rate);
}

#[test]
fn limits_of_a_server() {
    for (expected, settings) in [
        (Bottleneck::Clients, "traffic.flows=2"),
        (Bottleneck::Clients, "app.busy_poll_usecs=1ms"),
        (Bottleneck::OfferedLoad, "traffic.flows=99 traffic.requests_per_s=50k"),
        (
            Bottleneck::AppCpu,
            "traffic.flows=99 traffic.requests_per_s=50k app.workers=1 app.service_time=30us",
        ),
        (Bottleneck::Link, "traffic.flows=9 traffic.response_size=1MiB link.rate=10Gbps"),
    ] {
        let scenario = scenario(&format!("traffic.pattern=requests {settings}"));
        let outcome = run(scenario.settings(), 0, Probe::default());
        assert_eq!(diagnose(scenario.settings(), &outcome).0, expected, "{settings}");
    }
}

#[test]
fn connections_are_dealt_by_queue_or_in_turn() {
    for (settings, expected) in [
        ("app.workers=2", [0, 0, 1, 0, 0, 1]),
        ("app.workers=4", [0, 2, 1, 0, 2, 3]),
        ("app.workers=3", [0, 1, 2, 0, 1, 2]),
        ("app.workers=3 app.dispatch=queue", [0, 2, 1, 0, 2, 1]),
        ("app.workers=2 app.dispatch=round-robin", [0, 1, 0, 1, 0, 1]),
    ] {
        let scenario =
            scenario(&format!("traffic.flows=6 nic.queues=2 nic.steering=0,0,1 {settings}"));
        let routes = Topology::new(scenario.settings(), super::SEED).routes;
        assert!(routes.iter().map(|route| route.thread.index()).eq(expected), "{settings}");
    }
}

const LOADED: &str = "traffic.pattern=requests traffic.flows=200 app.workers=1 app.placement=same \
    app.service_time=3us nic.rx_usecs=0us";
const DEFERRED: &str =
    "kernel.napi_defer_hard_irqs=100 kernel.gro_flush_timeout=20us app.busy_poll_budget=64";

#[test]
fn a_busy_poll_trades_the_whole_core_for_its_interrupts() {
    let light = format!("{LOADED} traffic.requests_per_s=20k");
    let plain = outcome(&light).metrics;
    let busy = format!("{light} {DEFERRED} app.busy_poll_usecs=5ms app.prefer_busy_poll=true");
    let busy = outcome(&busy).metrics;
    assert!(plain[Metric::CpuTotal] < 30.0 && plain[Metric::Interrupts] > 20e3);
    assert!(busy[Metric::CpuTotal] > 99.0 && busy[Metric::CpuBusyLoop] > 80.0);
    assert_eq!(busy[Metric::Interrupts], 0.0);
    assert!(busy[Metric::LatencyP50] < plain[Metric::LatencyP50]);
}

#[test]
fn the_timer_after_a_busy_poll_fires_on_the_workers_core() {
    let apart = format!(
        "{LOADED} {DEFERRED} app.placement=separate traffic.requests_per_s=50k \
         app.busy_poll_usecs=5us app.prefer_busy_poll=true"
    );
    let run = outcome(&apart);
    assert_eq!(run.metrics[Metric::Interrupts], 0.0);
    assert!(run.metrics[Metric::CpuSoftirq] > 1.0);
    assert_near(
        run.metrics[Metric::CpuBusiest] + run.metrics[Metric::CpuBusyLoop],
        run.metrics[Metric::CpuTotal],
        0.01,
    );
}

#[test]
fn suspension_keeps_softirq_off_a_busy_core_and_lets_an_idle_one_sleep() {
    let with = |more: &str| outcome(&format!("{LOADED} {DEFERRED} {more}")).metrics;
    let (deferred, suspended) = (with(""), with("kernel.irq_suspend_timeout=20ms"));
    assert!(deferred[Metric::CpuSoftirq] > 10.0);
    assert_eq!(suspended[Metric::CpuSoftirq], 0.0);
    assert!(suspended[Metric::Requests] > deferred[Metric::Requests]);
    assert!(
        with("kernel.irq_suspend_timeout=20ms traffic.requests_per_s=20k")[Metric::CpuTotal] < 40.0
    );
}

#[test]
fn a_busy_poller_builds_its_skbs_itself() {
    let remote = "traffic.pattern=requests costs.tcp_recvmsg_locked.remote=500 costs.skb_attempt_defer_free=1";
    let symbols =
        |more: &str| outcome(&format!("{remote} {more}")).profile.into_iter().map(|row| row.symbol);
    assert_eq!(
        symbols("")
            .filter(|one| one == "tcp_recvmsg_locked" || one == "skb_attempt_defer_free")
            .count(),
        2
    );
    assert!(
        !symbols("app.busy_poll_usecs=1ms")
            .any(|one| one == "tcp_recvmsg_locked" || one == "skb_attempt_defer_free")
    );
}

#[test]
fn histograms_give_sizes_holds_and_service_times() {
    let metrics = free(
        "traffic.flows=16 traffic.depth=64 traffic.requests_per_s=50k app.workers=2 app.api=devmem \
         traffic.request_distribution=1B..4KiB:1 app.hold_distribution=0us..4ms:1 \
         app.service_distribution=2us..6us:1",
    );
    assert_near(metrics[Metric::Throughput], 50e3 * 2048.0 * 8e-9, 0.02);
    assert_near(metrics[Metric::PagesHeld], 50e3 * 2e-3, 0.03);
    assert_near(metrics[Metric::CpuApp], 100.0 * 50e3 * 4e-6, 0.02);
}

#[test]
fn an_extra_cost_is_paid_for_each_operation_under_its_own_name() {
    let light = "traffic.pattern=paced traffic.offered=10Gbps nic.rx_usecs=0us";
    let patched = outcome(&format!(
        "{} {light} extra.rx_packet=300 extra.rx_packet.name=my_hook",
        all_costs(0.0)
    ));
    assert_near(
        patched.metrics[Metric::CpuSoftirq],
        100.0 * patched.metrics[Metric::WirePackets] * 1e-7,
        0.001,
    );
    assert_eq!(Vec::from_iter(patched.profile.iter().map(|row| row.symbol.as_str())), ["my_hook"]);
}

#[test]
fn the_pools_cache_and_batch_set_its_counters() {
    let with = |more: &str| outcome(&format!("link.rate=20Gbps {more}")).metrics;
    let small = with("kernel.skb_defer_max=0 pool.refill_batch=4");
    assert_near(small[Metric::PayloadAllocFast] / small[Metric::PayloadAllocRefill], 3.0, 0.01);
    let full = |more: &str| {
        with(&format!("nic.rx_usecs=100us link.rate=100Gbps {more}"))
            [Metric::PayloadRecycleCacheFull]
    };
    assert!(full("pool.cache_size=4 pool.refill_batch=4") > 1e4);
    assert_eq!(full("pool.cache_size=4096"), 0.0);
}

#[test]
fn a_request_does_not_wait_for_a_streams_whole_slice() {
    let metrics = outcome("traffic.pattern=requests traffic.flows=2 traffic.bulk_flows=1 app.placement=same app.work_per_byte=1").metrics;
    assert!(metrics[Metric::Throughput] > 10.0 && metrics[Metric::CpuBusiest] > 90.0);
    assert!(metrics[Metric::LatencyP99] < 300.0);
}
