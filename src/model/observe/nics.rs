//! The metrics of the links and buses, and each NIC's share of the host's.

use std::collections::BTreeSet;

use super::gbps;
use super::measure::Gauge;
use super::totals::Totals;
use crate::model::host::View;
use crate::model::ids::{Id, NicId};
use crate::model::memory::BusStats;
use crate::model::metric::Metric;
use crate::model::outcome::{CoreUse, FlowUse, NicUse};
use crate::units::{Bytes, Time};

impl Gauge<'_> {
    /// A percentage of the host is the mean of its NICs'.
    fn mean(&self, of: impl Fn(NicId) -> f64) -> f64 {
        self.totals.links.ids().map(of).sum::<f64>() / self.totals.links.len() as f64
    }

    /// How busy a NIC's link or PCIe is, whichever is more, and how busy PCIe is.
    fn link_busy(&self, nic: NicId) -> (f64, f64) {
        let View { settings, geometry, topology, .. } = self.host;
        let own = self.totals.queues.entries().filter(|(id, _)| topology.nics[*id] == nic);
        let (packets, short) = own.fold((0, Bytes::ZERO), |(packets, short), (_, queue)| {
            (packets + queue.ring.wire_packets, short + queue.ring.short)
        });
        let time = |each: Time, size: Bytes| {
            self.percent(each * packets) - self.percent(each) * short.0 as f64 / size.0 as f64
        };
        let wasted = self.percent(self.totals.links[nic].port.wasted);
        let line = time(geometry.line_time, settings.frame()) + wasted;
        let pcie = time(geometry.pcie_time, geometry.mss);
        (line.max(pcie).min(100.0), pcie.clamp(0.0, 100.0))
    }

    pub fn link(&mut self) {
        let Totals { queues, links, .. } = self.totals;
        self.metrics[Metric::LinkBusy] = self.mean(|nic| self.link_busy(nic).0);
        self.metrics[Metric::PcieBusy] = self.mean(|nic| self.link_busy(nic).1);
        self.metrics[Metric::LinkPaused] =
            self.mean(|nic| self.percent(links[nic].port.paused).min(100.0));
        self.metrics[Metric::TxBusy] =
            self.mean(|nic| self.percent(links[nic].replies.busy).min(100.0));
        let packets: u64 = queues.iter().map(|queue| queue.ring.wire_packets).sum();
        self.set_rate(Metric::WirePackets, packets + self.totals.port_drops());
        self.set_rate(Metric::DropsWire, links.iter().map(|link| link.port.lost).sum());
        self.set_rate(Metric::DropsPort, self.totals.port_drops());
    }

    /// Not every NIC uses each of these, so the one that waits most counts.
    pub fn buses(&mut self) {
        let buses = &self.totals.buses;
        let most = |of: fn(&BusStats) -> Time| {
            self.percent(buses.iter().map(of).max().unwrap_or_default()).min(100.0)
        };
        [
            self.metrics[Metric::IommuBusy],
            self.metrics[Metric::ChannelsBusy],
            self.metrics[Metric::SocketsBusy],
        ] = [most(|bus| bus.iommu), most(|bus| bus.channels), most(|bus| bus.sockets)];
        let traffic = buses.iter().map(|bus| bus.traffic).sum();
        self.metrics[Metric::MemoryTraffic] = gbps(traffic, self.duration);
    }

    pub fn nics(&self, cores: &[CoreUse], flows: &[FlowUse]) -> Vec<NicUse> {
        let (View { topology, memory, .. }, totals) = (self.host, self.totals);
        let each = topology.nic_nodes.entries().map(|(nic, &node)| {
            let own =
                Vec::from_iter(topology.routes.ids().filter(|it| topology.nic_of(*it) == nic));
            let sum = |of: fn(&FlowUse) -> f64| own.iter().map(|it| of(&flows[it.index()])).sum();
            let routes = own.iter().map(|flow| topology.routes[*flow]);
            let cpus =
                BTreeSet::from_iter(routes.flat_map(|route| [route.napi_cpu, route.app_cpu]));
            let rings = totals.queues.entries().filter(|(id, _)| topology.nics[*id] == nic);
            let port = totals.links[nic].port;
            let drops = (rings.map(|(_, queue)| queue.ring.drops + queue.ring.drops_port))
                .chain(own.iter().map(|flow| totals.sockets[*flow].drops))
                .chain([port.lost, port.discarded]);
            NicUse {
                node,
                throughput_gbps: sum(|flow| flow.throughput_gbps),
                link_busy_pct: self.link_busy(nic).0,
                drops: self.per_second(drops.sum()),
                retransmits: sum(|flow| flow.retransmits),
                memory_peak_bytes: memory.ledgers()[nic].peak().0 as f64,
                cores: cpus.len(),
                busiest_pct: cpus
                    .iter()
                    .map(|cpu| cores[cpu.index()].burst_pct)
                    .fold(0.0, f64::max),
            }
        });
        each.collect()
    }
}
