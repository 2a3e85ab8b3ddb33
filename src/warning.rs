//! Warnings: a stable code for programs, beside a text for people.

use std::ops::Deref;

macro_rules! codes {
    ($($(#[doc = $doc:literal])+ $variant:ident = $name:literal,)*) => {
        /// What a warning is about. A code keeps its name and meaning, while its text may change.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum WarningCode {
            $($(#[doc = $doc])+ $variant,)*
        }

        impl WarningCode {
            #[cfg(test)]
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            /// The code as JSON's `warning_codes` gives it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            #[cfg(test)]
            pub(crate) fn meaning(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!($($doc),+).trim_ascii(),)*
                }
            }
        }
    };
}

codes! {
    /// A built-in scenario or driver has the name of a file, and wins.
    FileHidden = "file_hidden",
    /// `nic.driver` changes nothing, since the scenario sets all that it would.
    DriverHidden = "driver_hidden",
    /// The queues and applications need more cores than the host has.
    TooFewCores = "too_few_cores",
    /// The link is faster than the NIC's PCIe slot.
    LinkAbovePcie = "link_above_pcie",
    /// The MTU is above what NICs and switches accept.
    MtuTooLarge = "mtu_too_large",
    /// The senders offer more than the link carries.
    OfferedAboveLink = "offered_above_link",
    /// The ring is below the driver's minimum.
    RingTooSmall = "ring_too_small",
    /// The ring is above the driver's maximum.
    RingTooLarge = "ring_too_large",
    /// The driver rounds the ring up, and so does the model.
    RingRounded = "ring_rounded",
    /// The driver refuses a ring of this size.
    RingRefused = "ring_refused",
    /// The zero-copy memory is less than the rings take.
    RingsUnfilled = "rings_unfilled",
    /// The payload buffer is above the driver's maximum.
    BufferTooLarge = "buffer_too_large",
    /// The hardware aggregate is above the NIC's maximum.
    AggregateTooLarge = "aggregate_too_large",
    /// The hardware aggregate is longer than an IP packet can be.
    AggregateAboveIp = "aggregate_above_ip",
    /// Hardware GRO is on without header split.
    HwGroNeedsSplit = "hw_gro_needs_split",
    /// `nic.gro_max_size` is above the kernel's maximum.
    GroSizeTooLarge = "gro_size_too_large",
    /// `page_pool_init` fails with E2BIG.
    PoolTooLarge = "pool_too_large",
    /// `page_pool_init` cuts `pool.size` down, and so does the model.
    PoolClamped = "pool_clamped",
    /// GPU memory is set for an application that copies.
    GpuIgnored = "gpu_ignored",
    /// This kernel's zcrx cannot receive into a dmabuf.
    GpuNeedsNewerKernel = "gpu_needs_newer_kernel",
    /// The udmabuf is above the module's default `size_limit_mb`.
    UdmabufLimit = "udmabuf_limit",
    /// Zero copy is on without header split.
    ZeroCopyNeedsSplit = "zero_copy_needs_split",
    /// This kernel has no zcrx.
    ZcrxNeedsNewerKernel = "zcrx_needs_newer_kernel",
    /// One `SO_DEVMEM_DONTNEED` call returns more than the kernel examines.
    ReleaseTooLarge = "release_too_large",
    /// The refill ring is above io_uring's maximum.
    RefillRingTooLarge = "refill_ring_too_large",
    /// The refill ring is not a power of two.
    RefillRingUneven = "refill_ring_uneven",
    /// The completion queue is above io_uring's maximum.
    CqTooLarge = "cq_too_large",
    /// A hold time is set for an application that copies.
    HoldIgnored = "hold_ignored",
    /// The kernel cannot be built with this `CONFIG_MAX_SKB_FRAGS`.
    MaxSkbFragsRefused = "max_skb_frags_refused",
    /// One segment needs more frags than an skb has.
    SegmentTooLarge = "segment_too_large",
    /// Interrupts are deferred without the timer that this needs.
    DeferralIgnored = "deferral_ignored",
    /// Throughput was still moving at the end of the run.
    Unsettled = "unsettled",
    /// Replications or points stalled.
    Stalled = "stalled",
    /// A result has no spread, since it is of one replication.
    NoInterval = "no_interval",
    /// More replications were run than the scenario asks for.
    ReplicationsRaised = "replications_raised",
    /// The replications did not reach `--precision`.
    PrecisionMissed = "precision_missed",
    /// Points or candidates have values that do not go together.
    InvalidPoint = "invalid_point",
    /// A key that is minimized changes nothing.
    KeyIgnored = "key_ignored",
    /// The sweep's folder cannot be locked.
    FolderUnlocked = "folder_unlocked",
    /// The sweep's folder held results over another key.
    AxisReplaced = "axis_replaced",
    /// A stored result is of another model version, or does not say.
    OtherModel = "other_model",
    /// Points have no counterpart, and are not compared.
    PointsUnmatched = "points_unmatched",
    /// A side has no figure that could be compared.
    NothingToCompare = "nothing_to_compare",
    /// Part of an input is damaged, cut or not understood.
    InputUnread = "input_unread",
    /// Part of an input was understood, and is not used.
    InputUnused = "input_unused",
    /// Inputs disagree, or describe several things of which one is needed.
    InputConflict = "input_conflict",
    /// A setting or a rate needs output that is not among the inputs.
    InputIncomplete = "input_incomplete",
    /// The host has something that the model lacks, or that the imported scenario does not set.
    OutsideModel = "outside_model",
    /// A figure rests on an assumption that the inputs do not confirm.
    Assumed = "assumed",
    /// Something other than the receiver may have limited the measured run.
    NotReceiverBound = "not_receiver_bound",
    /// The fitted model still differs from the measurement.
    PoorFit = "poor_fit",
    /// A key's value is outside the range that `[uncertain]` gives it.
    OutsideRange = "outside_range",
    /// A small change within the uncertain ranges moves throughput far, or stalls the run.
    Cliff = "cliff",
    /// A plan misses its targets in part of the likely ranges, as larger candidates do.
    RangeMissed = "range_missed",
    /// A plan's ring does not outlast `host.softirq_delay`.
    RingTooShort = "ring_too_short",
    /// No candidate gives the headroom that was asked for.
    HeadroomMissed = "headroom_missed",
    /// The upstream driver of this kernel cannot do what the scenario sets.
    DriverLacks = "driver_lacks",
    /// The host's counters show lost packets.
    PacketsLost = "packets_lost",
    /// A scenario file sets nothing at all.
    FileEmpty = "file_empty",
    /// Records of a sweep's journal are damaged, and are simulated again.
    JournalDamaged = "journal_damaged",
    /// The replications cannot tell whether a check, a target or a baseline is met.
    Inconclusive = "inconclusive",
    /// A histogram is scaled to a mean that was set beside it or after it.
    HistogramScaled = "histogram_scaled",
    /// Hardware GRO is on, and the NIC has none.
    NoHwGro = "no_hw_gro",
    /// The host loses offered traffic, or a queue grows without end. It has no latency.
    Overloaded = "overloaded",
    /// The host has a second, slow state, into which a jolt or its own start can tip it.
    Trapped = "trapped",
    /// A full segment only just overflows a buffer, so it has a second frag.
    BufferWasted = "buffer_wasted",
    /// There were more warnings than are kept.
    Truncated = "truncated",
}

/// Warnings in the order found. As a slice it is their texts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Warnings {
    codes: Vec<WarningCode>,
    texts: Vec<String>,
}

impl Warnings {
    /// A text that is there already is not repeated.
    pub fn add(&mut self, code: WarningCode, text: impl Into<String>) {
        let text = text.into();
        if !self.texts.contains(&text) {
            self.codes.push(code);
            self.texts.push(text);
        }
    }

    pub fn codes(&self) -> &[WarningCode] {
        &self.codes
    }

    pub fn code_names(&self) -> Vec<&'static str> {
        self.codes.iter().map(|code| code.name()).collect()
    }

    pub fn entries(&self) -> impl Iterator<Item = (WarningCode, &str)> {
        self.codes.iter().copied().zip(self.texts.iter().map(String::as_str))
    }
}

impl Deref for Warnings {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.texts
    }
}

impl<T: Into<String>> Extend<(WarningCode, T)> for Warnings {
    fn extend<I: IntoIterator<Item = (WarningCode, T)>>(&mut self, more: I) {
        more.into_iter().for_each(|(code, text)| self.add(code, text));
    }
}

impl<T: Into<String>> FromIterator<(WarningCode, T)> for Warnings {
    fn from_iter<I: IntoIterator<Item = (WarningCode, T)>>(all: I) -> Self {
        let mut warnings = Self::default();
        warnings.extend(all);
        warnings
    }
}
