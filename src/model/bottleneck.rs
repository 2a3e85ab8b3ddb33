//! The things that can limit a run.

/// What keeps throughput from being higher.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Bottleneck {
    /// The link is full.
    Link,
    /// The NIC's PCIe slot is full, or PCIe into GPU memory.
    Pcie,
    /// The sender's core is full.
    Sender,
    /// All that was offered was received.
    OfferedLoad,
    /// The receive window, the congestion window or the send buffer.
    TcpWindow,
    /// The ring overflows although memory is free.
    RxRing,
    /// Zero-copy memory runs out.
    Memory,
    /// io_uring's completion queue fills up.
    CompletionQueue,
    /// A core that runs only softirq is full.
    SoftirqCpu,
    /// A core that runs only the application is full.
    AppCpu,
    /// A core that runs both is full.
    SharedCpu,
    /// A flow stopped for good.
    Stall,
    /// DMA waits for the memory channels.
    MemoryBandwidth,
    /// DMA waits for the IOMMU.
    Iommu,
    /// Packets are lost on the way to the NIC.
    WireLoss,
    /// The NIC's port buffer overflows.
    PortBuffer,
    /// The clients wait for responses before they send more.
    Clients,
    /// Payload waits for the link between the sockets.
    SocketLink,
}

impl Bottleneck {
    pub(crate) const ALL: [Self; 18] = [
        Self::Link,
        Self::Pcie,
        Self::Sender,
        Self::OfferedLoad,
        Self::TcpWindow,
        Self::RxRing,
        Self::Memory,
        Self::CompletionQueue,
        Self::SoftirqCpu,
        Self::AppCpu,
        Self::SharedCpu,
        Self::Stall,
        Self::MemoryBandwidth,
        Self::Iommu,
        Self::WireLoss,
        Self::PortBuffer,
        Self::Clients,
        Self::SocketLink,
    ];

    /// Its name in JSON and CSV, such as `app_cpu`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Link => "link",
            Self::Pcie => "pcie",
            Self::Sender => "sender",
            Self::OfferedLoad => "offered_load",
            Self::TcpWindow => "tcp_window",
            Self::RxRing => "rx_ring",
            Self::Memory => "memory",
            Self::CompletionQueue => "completion_queue",
            Self::SoftirqCpu => "softirq_cpu",
            Self::AppCpu => "app_cpu",
            Self::SharedCpu => "shared_cpu",
            Self::Stall => "stall",
            Self::MemoryBandwidth => "memory_bandwidth",
            Self::Iommu => "iommu",
            Self::WireLoss => "wire_loss",
            Self::PortBuffer => "port_buffer",
            Self::Clients => "clients",
            Self::SocketLink => "socket_link",
        }
    }

    /// Whether it holds packets back before the receiver's CPUs see them.
    pub(crate) fn is_before_the_ring(self) -> bool {
        use Bottleneck::*;
        matches!(
            self,
            Link | Pcie
                | Sender
                | OfferedLoad
                | MemoryBandwidth
                | Iommu
                | WireLoss
                | PortBuffer
                | SocketLink
        )
    }

    pub(crate) fn is_cpu(self) -> bool {
        matches!(self, Self::SoftirqCpu | Self::AppCpu | Self::SharedCpu)
    }

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|bottleneck| bottleneck.name() == name)
    }

    /// The verdict over several replications: a stall in any, else the commonest.
    pub(crate) fn overall(each: &[Self]) -> Self {
        let votes = |candidate: &Self| each.iter().filter(|one| *one == candidate).count();
        match each.iter().copied().max_by_key(|one| (votes(one), *one)) {
            Some(commonest) if !each.contains(&Self::Stall) => commonest,
            _ => Self::Stall,
        }
    }
}
