//! The keys that take one of a few words.

use std::sync::Arc;

use super::histogram::Histogram;
use super::key::choice;

choice!(CostsFrom { OtherHosts = "other-hosts", Calibrate = "calibrate", Measure = "measure" });
choice!(Ip { V4 = "ipv4", V6 = "ipv6" });
choice!(Pattern {
    Bulk = "bulk", Paced = "paced", Poisson = "poisson", Bursts = "bursts", Requests = "requests",
    Collective = "collective"
});
choice!(SenderApi { Copy = "copy", Devmem = "devmem", IoUring = "io_uring" });
choice!(Congestion { Cubic = "cubic", Reno = "reno", Bbr = "bbr" });
choice!(KernelVersion { V6_12 = "6.12", V6_14 = "6.14", V7_3 = "7.3" });
choice!(Gro { Off = "off", Software = "sw", Hardware = "hw" });
choice!(HeaderBuffers { Page = "page", Fragment = "fragment", Packed = "packed", Copy = "copy" });
choice!(DummyRecycle { Direct = "direct", Locked = "locked" });
choice!(Steering { Rss = "rss", RoundRobin = "round-robin"; Queues(List: Vec<u64>) });
choice!(RingEntry { Buffer = "buffer", Page = "page", Packet = "packet" });
choice!(Refill { AfterPoll = "after-poll", Replace = "replace" });
choice!(HeaderCopySince { Never = "never", V7_3 = "7.3" });
choice!(Since { V6_12 = "6.12", V6_14 = "6.14", V7_3 = "7.3", Never = "never" });
choice!(Channels { Combined = "combined", Rx = "rx" });
choice!(SplitRule { Free = "free", NeedsHwGro = "needs-hw-gro", NeverOff = "never-off", Always = "always" });
choice!(Iommu { Off = "off", Passthrough = "passthrough", Lazy = "lazy", Strict = "strict" });
choice!(BudgetUnit { Aggregate = "aggregate", Segment = "segment" });
choice!(HeaderSlot { Buffer = "buffer", Packet = "packet", Segment = "segment" });
choice!(Packing { Segment = "segment", Aggregate = "aggregate", Stride = "stride" });
choice!(Recycle { PerPage = "per-page", Bulk = "bulk", Never = "never" });
choice!(PageOrder { Shuffled = "shuffled", Sorted = "sorted" });
choice!(LockMode { Spin = "spin", NoWait = "no-wait", Free = "free" });
choice!(MemoryKind { Udmabuf = "udmabuf", Gpu = "gpu" });
choice!(Api { Copy = "copy", Devmem = "devmem", Zcrx = "zcrx" });
choice!(CopyCall { Recv = "recv", IoUring = "io_uring" });
choice!(Placement { Same = "same", Separate = "separate"; Cores(List: Vec<u64>) });
choice!(Dispatch { Auto = "auto", Queue = "queue", RoundRobin = "round-robin" });
choice!(Distribution {
    Fixed = "fixed", Exponential = "exponential", Lognormal = "lognormal"; Histogram(Histogram: Arc<Histogram>)
});
choice!(TokenRanges { Merged = "merged", Single = "single" });
choice!(TokenStore { Xarray = "xarray", Array = "array" });
choice!(DevmemAllocator { GenPool = "gen_pool", Freelist = "freelist" });

impl Api {
    /// Whether payload lands in `memory.size`, and stays there until the application returns it.
    pub fn is_zero_copy(&self) -> bool {
        *self != Self::Copy
    }
}

impl Pattern {
    /// Whether `traffic.offered` sets its rate.
    pub fn is_offered(&self) -> bool {
        matches!(self, Self::Paced | Self::Poisson | Self::Bursts)
    }
}

impl KernelVersion {
    pub const NEWEST: &str = "7.3";

    /// The modelled version that is nearest to a release. Each stands beside the first for which it is.
    pub fn nearest(major: u64, minor: u64) -> Option<&'static str> {
        let all = [("7.3", (6, 19)), ("6.14", (6, 14)), ("6.12", (5, 8))];
        all.into_iter().find(|(_, first)| (major, minor) >= *first).map(|(name, _)| name)
    }

    pub fn has(&self, since: &Since) -> bool {
        match since {
            Since::V6_12 => true,
            Since::V6_14 => *self != Self::V6_12,
            Since::V7_3 => *self == Self::V7_3,
            Since::Never => false,
        }
    }
}

impl Iommu {
    pub fn translates(&self) -> bool {
        matches!(self, Self::Lazy | Self::Strict)
    }
}
