//! Random scenarios that draw on every key which changes what happens.

use super::all_costs;
use crate::engine::Stream;
use crate::scenario::{KEYS, Kind, cost_keys};

/// Values beside a key's words, which are drawn too.
const VALUES: &[(&str, &str)] = &[
    ("host.clock", "500MHz 2GHz 20GHz"),
    ("host.cores", "2 4 6"),
    ("host.smt_offset", "1"),
    ("host.smt_slowdown", "1 3"),
    ("host.wakeup_delay", "2us 30us"),
    ("host.tick", "20us"),
    ("host.deep_idle_after", "0us 30us"),
    ("host.numa_nodes", "2"),
    ("host.node_distance", "1 5"),
    ("host.complex_cores", "1 2"),
    ("host.l2_size", "16KiB"),
    ("host.memory_bandwidth", "20Gbps 300Gbps"),
    ("host.other_memory_traffic", "10Gbps 3Tbps"),
    ("host.pcie_rate", "10Gbps 110Gbps"),
    ("host.iotlb_entries", "1 65536"),
    ("host.iotlb_miss", "0us 1us"),
    ("host.llc_size", "64KiB 8MiB"),
    ("host.ddio_size", "0B 1MiB"),
    ("host.other_work_pct", "5 50 95"),
    ("host.other_work_cores", "0 0,1,2"),
    ("host.softirq_delay", "0us 20us 500us"),
    ("host.softirq_delay_interval", "1ms 2ms"),
    ("link.rate", "1Gbps 25Gbps 100Gbps 800Gbps"),
    ("link.mtu", "576 1500 4168 9000 65535"),
    ("link.rtt", "1us 10us 30us 300us"),
    ("link.jitter", "0us 20us"),
    ("link.interleave", "1B 20KiB"),
    ("link.loss_pct", "0.1 3"),
    ("traffic.flows", "2 3 7 20 80"),
    ("traffic.offered", "1Gbps 20Gbps 400Gbps"),
    ("traffic.message_size", "1B 100B 600B 10KiB 1MiB"),
    ("traffic.request_size", "1B 600B 5000B 100KiB"),
    ("traffic.request_distribution", "1B..64KiB:1"),
    ("traffic.response_size", "1B 5000B 300KiB"),
    ("traffic.burst_size", "8KiB 256KiB"),
    ("sender.send_buffer", "4KiB 64KiB 1MiB 64MiB"),
    ("sender.write_size", "1KiB 100000B 4MiB"),
    ("sender.gso_max_size", "1KiB 16KiB 512KiB"),
    ("nic.driver", "idpf mlx5 bnxt gve ice fbnic ena veth"),
    ("nic.rx_copybreak", "0B 256B 4KiB"),
    ("nic.port_buffer", "64KiB 16MiB"),
    ("driver.stride", "16B 1KiB"),
    ("pool.cache_size", "64 1000"),
    ("pool.refill_batch", "1 7"),
    ("app.busy_poll_usecs", "1ns 5us 1ms"),
    ("app.busy_poll_budget", "1 64 1000"),
    ("nic.queues", "2 3 8"),
    ("nic.steering", "0"),
    ("nic.irq_cores", "0 0,1 2,5,2"),
    ("nic.rx_ring", "1 8 64 100 512 8192"),
    ("nic.rx_buf_len", "1KiB 2KiB 8KiB 32KiB 128KiB"),
    ("nic.hw_gro_max_size", "1KiB 16KiB 256KiB"),
    ("nic.hw_gro_timeout", "0us 1us 200us"),
    ("nic.hw_gro_max_flows", "1 2 4"),
    ("nic.gro_max_size", "1KiB 16KiB 128KiB 512KiB"),
    ("nic.rx_usecs", "0us 5us 200us"),
    ("nic.rx_frames", "1 5 300"),
    ("nic.dim_noise_pct", "0 30"),
    ("driver.dim_frames", "1 0,64,3"),
    ("driver.dim_start", "0 2 100"),
    ("driver.pool_per_buffer", "0.05 4"),
    ("driver.refill_share", "0.001 0.2"),
    ("driver.posted_per_entry", "0.1 1 3"),
    ("driver.posted_min", "0B 64KiB"),
    ("driver.spare_per_entry", "0B 4KiB"),
    ("driver.pool_per_page", "0.05 4"),
    ("driver.refill_unit", "1 7 512"),
    ("driver.refill_retry", "5us 1ms"),
    ("driver.refill_retry_below", "1 32"),
    ("driver.tx_completion", "0us 50us"),
    ("driver.ring_multiple", "1 48"),
    ("driver.dma_segment_max", "4KiB 1GiB"),
    ("driver.header_size", "64B 1KiB 4KiB"),
    ("driver.dim_usecs", "0 1,50,400"),
    ("pool.size", "1 24 100 16384"),
    ("memory.size", "4KiB 256KiB 2MiB 6MiB 13MiB 20MiB 1GiB"),
    ("memory.segment_size", "12KiB 2MiB 2GiB"),
    ("memory.pcie_rate", "10Gbps 400Gbps"),
    ("app.placement", "0 1 0,1 1,2,3"),
    ("app.read_size", "1000B 4KiB 10000B 64KiB 64MiB"),
    ("app.control_size", "39B 40B 200B 4KiB 1MiB"),
    ("app.release_batch", "5 64 512 5000"),
    ("app.release_max", "1 17 128 5000"),
    ("app.hold", "1us 100us 2ms"),
    ("app.hold_sigma", "0 2"),
    ("app.work_per_byte", "0.1 2"),
    ("app.pause", "10us 1ms"),
    ("app.pause_interval", "10us 500us"),
    ("app.cq_entries", "1 16 256"),
    ("app.refill_entries", "1 16 256"),
    ("kernel.tcp_rmem_max", "4KiB 200KiB 512MiB"),
    ("kernel.rcvbuf", "4KiB 64KiB 1MiB 32MiB"),
    ("kernel.max_skb_frags", "1 4 45 255"),
    ("kernel.skb_defer_max", "0 1 8 4096"),
    ("kernel.napi_weight", "1 8 1024"),
    ("kernel.netdev_budget", "1 64 10000"),
    ("kernel.netdev_budget_usecs", "0us 20us"),
    ("kernel.napi_defer_hard_irqs", "1 2 100"),
    ("kernel.gro_flush_timeout", "1ns 20us 500us"),
    ("kernel.overhead", "0.5 3"),
    ("kernel.hz", "100 250"),
    ("kernel.sched_slice", "10us 200us"),
];

/// Keys that pick between whole paths through the model, and so are drawn more often.
const MAJOR: &[&str] =
    &["app.api", "app.placement", "nic.driver", "nic.gro", "nic.queues", "traffic.flows"];

pub fn pick<'a, T>(random: &mut Stream, options: &'a [T]) -> &'a T {
    &options[random.below(options.len() as u64) as usize]
}

/// Keys that go only with certain values of others, to follow those in `text`.
fn server(random: &mut Stream, text: &str) -> String {
    let flows = text.split_whitespace().find_map(|word| word.strip_prefix("traffic.flows="));
    let mut shared: u64 = flows.map_or(1, |flows| flows.parse().unwrap());
    let mut more = String::new();
    if random.below(3) == 0 {
        let bulk = random.below(shared.min(2));
        let arrivals = ["depth=1", "think_time=30us", "requests_per_s=20k", "requests_per_s=5M"];
        shared -= bulk;
        more += &format!(
            "traffic.pattern=requests traffic.bulk_flows={bulk} traffic.depth={} traffic.{} app.service_time={} ",
            pick(random, &[1, 3, 50]),
            pick(random, &arrivals),
            pick(random, &["0us", "1us", "40us"])
        );
    }
    if random.below(2) == 0 {
        let (workers, dispatch) =
            (1 + random.below(shared.min(6)), pick(random, &["auto", "queue", "round-robin"]));
        more += &format!("app.workers={workers} app.dispatch={dispatch} ");
    }
    if random.below(8) == 0 {
        more += "kernel.version=7.3 app.prefer_busy_poll=true kernel.napi_defer_hard_irqs=3 \
                 kernel.gro_flush_timeout=20us kernel.irq_suspend_timeout=1ms ";
    }
    more
}

/// Keys of several NICs and of steps, which go only with certain values in `text`.
fn training(random: &mut Stream, text: &str) -> String {
    let last = |key: &str| text.split_whitespace().rev().find_map(|word| word.strip_prefix(key));
    let is_collective = last("traffic.pattern=") == Some("collective");
    if last("nic.driver=") == Some("veth") || last("driver.is_veth=") == Some("true") {
        return if is_collective { "traffic.pattern=bulk " } else { "" }.to_owned();
    }
    let mut more = String::new();
    if is_collective {
        more += &format!("traffic.compute_time={} ", pick(random, &["0us", "20us", "1ms"]));
    }
    if random.below(5) == 0 {
        let bandwidth = pick(random, &["unlimited", "10Gbps", "300Gbps"]);
        more += &format!("nic.count={} host.socket_bandwidth={bandwidth} ", pick(random, &[2, 3]));
    }
    if random.below(8) == 0 {
        let (cores, placement) = (pick(random, &[1, 2, 5]), pick(random, &["same", "separate"]));
        more += &format!("nic.cores={cores} nic.irq_cores=auto app.placement={placement} ");
    }
    more
}

/// The settings of scenario number `case`.
pub fn settings(case: u64) -> String {
    let random = &mut Stream::new(&[case]);
    let mut text = format!("run.seed={case} run.duration=3ms run.warmup={}ms ", case % 2);
    let percent = *pick(random, &[5, 15, 40]);
    for key in KEYS.iter().filter(|key| key.name != "app.dispatch") {
        let mut options = key.words.to_vec();
        let listed = VALUES.iter().filter(|(name, _)| *name == key.name);
        options.extend(listed.flat_map(|(_, values)| values.split(' ')));
        if key.kind == Kind::Flag {
            options.extend(["true", "false"]);
        }
        let percent = if MAJOR.contains(&key.name) { 70 } else { percent };
        if !options.is_empty() && random.below(100) < percent {
            text += &format!("{}={} ", key.name, pick(random, &options));
        }
    }
    text += &server(random, &text);
    if text.contains("pool.recycle=never") {
        text += "app.api=copy ";
    }
    if text.contains("host.numa_nodes=2") {
        let [nic, memory] = [(); 2].map(|()| random.below(2));
        text += &format!("host.cores=6 nic.numa_node={nic} memory.numa_node={memory} ");
    }
    if random.below(20) == 0 {
        text += &all_costs(0.0);
    }
    for key in cost_keys().filter(|(cost, _)| cost.unit != "byte").flat_map(|(_, keys)| keys) {
        if random.below(200) < percent {
            text += &format!("{}={} ", key.name, pick(random, &[0.0, 0.3, 17.0, 250.0]));
        }
    }
    let more = training(random, &text);
    text + &more
}
