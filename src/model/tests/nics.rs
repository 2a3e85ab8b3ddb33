//! Several NICs: what each has to itself, and what they share.

use super::{assert_near, outcome, try_scenario};
use crate::model::Metric::{self, MemoryPeak, SocketsBusy, Throughput};

const HOST: &str = "host.cores=32 app.api=devmem app.placement=separate link.rate=50Gbps";

fn metric(settings: &str, metric: Metric) -> f64 {
    outcome(&format!("{HOST} {settings}")).metrics[metric]
}

#[test]
fn each_has_its_own_link_slot_iotlb_and_memory() {
    for limit in [
        "link.rate=50Gbps",
        "host.pcie_rate=20Gbps",
        "host.iommu=lazy host.iotlb_entries=1 host.iotlb_miss=1us",
        "app.hold=1ms memory.size=32MiB",
    ] {
        let [one, four] = [1, 4].map(|count| outcome(&format!("{HOST} {limit} nic.count={count}")));
        assert_near(four.metrics[Throughput], 4.0 * one.metrics[Throughput], 0.02);
        assert_near(four.metrics[MemoryPeak], one.metrics[MemoryPeak], 0.05);
        assert_eq!(four.nics.len(), 4);
        for nic in &four.nics {
            assert_near(nic.throughput_gbps, one.metrics[Throughput], 0.05);
        }
    }
}

#[test]
fn they_share_a_core_that_takes_all_their_interrupts() {
    let busy = "costs.driver_frag=4000 nic.irq_cores=0 app.placement=1,2";
    let [one, two] = [1, 2].map(|count| metric(&format!("{busy} nic.count={count}"), Throughput));
    assert!(one < 30.0, "{one}");
    assert_near(two, one, 0.05);
}

#[test]
fn they_share_the_memory_channels_of_their_own_node_only() {
    let short = "host.ddio_size=0 host.memory_bandwidth=40Gbps host.numa_nodes=2 nic.count=2";
    let [together, apart] =
        ["0", "0,1"].map(|nodes| metric(&format!("{short} nic.numa_node={nodes}"), Throughput));
    assert!(together <= 40.4, "{together}");
    assert_near(apart, 2.0 * together, 0.05);
}

#[test]
fn only_pages_on_the_other_node_cross_between_the_sockets() {
    let host = "host.numa_nodes=2 nic.count=4 host.socket_bandwidth=40Gbps";
    assert_eq!(metric(host, SocketsBusy), 0.0);
    let crossed = outcome(&format!("{HOST} {host} memory.numa_node=0"));
    let on = |node| -> f64 {
        crossed.nics.iter().filter(|nic| nic.node == node).map(|nic| nic.throughput_gbps).sum()
    };
    assert_near(on(0), 97.8, 0.02);
    assert_near(on(1), 40.0, 0.05);
}

#[test]
fn a_nic_gets_no_more_cores_than_it_is_given() {
    let queues = "nic.count=2 nic.queues=4 traffic.flows=4 nic.steering=round-robin";
    for (given, used) in [("auto", 8), ("6", 6), ("4", 4), ("1", 1)] {
        let found = outcome(&format!("{HOST} {queues} nic.cores={given}"));
        assert!(found.nics.iter().all(|nic| nic.cores == used), "{given}: {:?}", found.nics);
        assert_eq!(found.cores.len(), 2 * used);
    }
}

#[test]
fn what_cannot_go_together_names_both_keys() {
    for settings in [
        "nic.count=64 nic.queues=16",
        "nic.count=2 traffic.flows=40000",
        "nic.count=2 nic.driver=veth",
        "nic.count=2 nic.numa_node=0,0,0",
        "nic.cores=2 nic.irq_cores=0",
        "nic.cores=2 app.placement=1",
        "traffic.pattern=collective nic.driver=veth",
        "traffic.pattern=bulk traffic.compute_time=1ms",
        "traffic.pattern=bulk run.steps=10",
    ] {
        let message = try_scenario(settings).unwrap_err().to_string();
        let mut keys = settings.split(' ').map(|word| word.split('=').next().unwrap());
        assert!(keys.all(|key| message.contains(key)), "{settings}: {message}");
    }
}
