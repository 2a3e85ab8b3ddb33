//! Settings that run, though a real driver or kernel would refuse or ignore them.

use super::Settings;
use super::choices::{Api, Gro, KernelVersion, MemoryKind, Since};
use crate::linux::*;
use crate::units::Time;
use crate::warning::WarningCode::*;
use crate::warning::Warnings;

const JUMBO_MTU: u64 = 9216;

/// Adds a warning if the condition holds. The message is only built then.
macro_rules! warn_if {
    ($warnings:ident, $code:ident, $condition:expr, $($message:tt)+) => {
        if $condition {
            $warnings.add($code, format!($($message)+));
        }
    };
}

pub(super) fn find(settings: &Settings, warnings: &mut Warnings) {
    for part in [host, link, ring, nic, pool, memory, app, kernel] {
        part(settings, warnings);
    }
}

fn host(settings @ Settings { host, link, .. }: &Settings, warnings: &mut Warnings) {
    let (needed, slot) = (settings.cores_needed(), settings.pcie_slot_rate());
    warn_if!(
        warnings,
        TooFewCores,
        needed > host.cores,
        "the queues and applications run on {needed} cores, and host.cores is {}",
        host.cores
    );
    warn_if!(
        warnings,
        LinkAbovePcie,
        link.rate > slot,
        "link.rate {} is above the {slot} that the NIC's PCIe slot carries (host.pcie_rate)",
        link.rate
    );
}

fn link(Settings { link, traffic, .. }: &Settings, warnings: &mut Warnings) {
    let (mtu, rate, offered) = (link.mtu, link.rate, traffic.offered);
    warn_if!(
        warnings,
        MtuTooLarge,
        mtu > JUMBO_MTU,
        "link.mtu {mtu} is above {JUMBO_MTU}, about the most that NICs and switches accept"
    );
    warn_if!(
        warnings,
        OfferedAboveLink,
        traffic.pattern.is_offered() && offered > rate,
        "traffic.offered {offered} is above link.rate {rate}, so the senders fall ever further behind"
    );
    for (name, size) in [("request", traffic.request_size), ("response", traffic.response_size)] {
        let requests = traffic.requests_per_s.unwrap_or(0.0);
        warn_if!(
            warnings,
            OfferedAboveLink,
            requests * 8.0 * size.0 as f64 > rate.0,
            "traffic.requests_per_s {requests} at a traffic.{name}_size of {size} is above link.rate {rate}"
        );
    }
}

fn ring(settings @ Settings { nic, driver, .. }: &Settings, warnings: &mut Warnings) {
    let (name, ring, next) = (&nic.driver, nic.rx_ring, settings.next_ring_size());
    let (min, max) = (driver.ring_min, driver.ring_max);
    let (code, fault) = match ring {
        _ if ring < min => {
            (RingTooSmall, format!("is below {name}'s minimum of {min} (driver.ring_min)"))
        }
        _ if ring > max => {
            (RingTooLarge, format!("is above {name}'s maximum of {max} (driver.ring_max)"))
        }
        _ if ring == next => return,
        _ if driver.rounds_ring => {
            (RingRounded, format!("is rounded up to {next} by {name} (driver.ring_multiple)"))
        }
        _ => (
            RingRefused,
            format!("is refused by {name}, which takes {next} (driver.ring_multiple)"),
        ),
    };
    warnings.add(code, format!("nic.rx_ring {ring} {fault}"));
}

fn nic(settings @ Settings { nic, driver, .. }: &Settings, warnings: &mut Warnings) {
    let (name, hardware_gro) = (&nic.driver, nic.gro == Gro::Hardware);
    warn_if!(
        warnings,
        BufferTooLarge,
        nic.rx_buf_len > driver.rx_buf_len_max,
        "nic.rx_buf_len {} is above {name}'s maximum of {} (driver.rx_buf_len_max)",
        nic.rx_buf_len,
        driver.rx_buf_len_max
    );
    warn_if!(
        warnings,
        AggregateTooLarge,
        hardware_gro && nic.hw_gro_max_size > driver.hw_gro_size_max,
        "nic.hw_gro_max_size {} is above {name}'s maximum of {} (driver.hw_gro_size_max)",
        nic.hw_gro_max_size,
        driver.hw_gro_size_max
    );
    let packet =
        nic.hw_gro_max_size.0 / settings.mss().0 * settings.mss().0 + settings.header_len();
    warn_if!(
        warnings,
        AggregateAboveIp,
        hardware_gro && packet > IP_MAX_MTU && nic.gro_max_size.0 <= IP_MAX_MTU + 1,
        "nic.hw_gro_max_size {} makes aggregates of {packet} B, and without BIG TCP an IP packet \
         has at most {IP_MAX_MTU} B",
        nic.hw_gro_max_size
    );
    warn_if!(
        warnings,
        NoHwGro,
        hardware_gro && driver.gro_hw_since == Since::Never,
        "nic.gro is hw, which {name} does not have (driver.gro_hw_since)"
    );
    warn_if!(
        warnings,
        HwGroNeedsSplit,
        hardware_gro && !nic.header_split,
        "nic.gro is hw with nic.header_split off; most drivers need header split for HW GRO"
    );
    warn_if!(
        warnings,
        GroSizeTooLarge,
        nic.gro_max_size > GRO_MAX_SIZE,
        "nic.gro_max_size {} is above the kernel's maximum of {} bytes (GRO_MAX_SIZE)",
        nic.gro_max_size,
        GRO_MAX_SIZE.0
    );
}

fn pool(settings @ Settings { nic, pool, .. }: &Settings, warnings: &mut Warnings) {
    let asked = settings.payload_pool_slots(settings.posted_pages());
    let given = settings.pool_ring(asked);
    warn_if!(
        warnings,
        PoolTooLarge,
        given > PP_RING_MAX,
        "{} above the {PP_RING_MAX} that page_pool_init accepts in Linux 6.14, so {} fails with E2BIG",
        match pool.size {
            Some(_) => format!("pool.size {asked} is"),
            None => format!("nic.rx_ring {} makes a pool ring of {asked} slots,", nic.rx_ring),
        },
        nic.driver
    );
    warn_if!(
        warnings,
        PoolClamped,
        pool.size.is_some() && given < asked,
        "pool.size {asked} is cut down to {given} by this kernel's page_pool_init"
    );
}

fn memory(settings: &Settings, warnings: &mut Warnings) {
    let Settings { nic, memory, app, kernel, .. } = settings;
    let (rings, on_gpu) = (settings.rings_memory(), memory.kind == MemoryKind::Gpu);
    warn_if!(
        warnings,
        RingsUnfilled,
        app.api.is_zero_copy() && rings > memory.size,
        "memory.size {} cannot fill the rings, which take {rings} (nic.rx_ring {}, nic.queues {})",
        memory.size,
        nic.rx_ring,
        nic.queues
    );
    warn_if!(
        warnings,
        GpuIgnored,
        on_gpu && app.api == Api::Copy,
        "memory.kind gpu is ignored with app.api copy, which uses ordinary pages"
    );
    warn_if!(
        warnings,
        GpuNeedsNewerKernel,
        on_gpu && app.api == Api::Zcrx && kernel.version != KernelVersion::V7_3,
        "memory.kind gpu with app.api zcrx needs dmabuf areas, which this kernel.version lacks \
         and 7.3 has"
    );
    warn_if!(
        warnings,
        UdmabufLimit,
        settings.exceeds_udmabuf_limit(),
        "memory.size {} is above udmabuf's default limit of {UDMABUF_SIZE_LIMIT}; raise the \
         module's size_limit_mb",
        memory.size
    );
}

fn app(Settings { nic, app, kernel, .. }: &Settings, warnings: &mut Warnings) {
    let (zcrx, refill) = (app.api == Api::Zcrx, app.refill_entries);
    warn_if!(
        warnings,
        ZeroCopyNeedsSplit,
        app.api.is_zero_copy() && !nic.header_split,
        "app.api {} needs nic.header_split; the kernel binds no queue with tcp-data-split off",
        if zcrx { "zcrx" } else { "devmem" }
    );
    warn_if!(
        warnings,
        ZcrxNeedsNewerKernel,
        zcrx && kernel.version == KernelVersion::V6_12,
        "app.api zcrx is not in Linux 6.12; set kernel.version to 7.3"
    );
    warn_if!(
        warnings,
        ReleaseTooLarge,
        app.api == Api::Devmem && app.release_max > MAX_DONTNEED_FRAGS,
        "app.release_max {} is above the {MAX_DONTNEED_FRAGS} frags that the kernel examines in \
         one SO_DEVMEM_DONTNEED call",
        app.release_max
    );
    warn_if!(
        warnings,
        RefillRingTooLarge,
        zcrx && refill > IO_RQ_MAX_ENTRIES,
        "app.refill_entries {refill} is above io_uring's maximum of {IO_RQ_MAX_ENTRIES}"
    );
    warn_if!(
        warnings,
        RefillRingUneven,
        zcrx && !refill.is_power_of_two(),
        "app.refill_entries {refill} is not a power of two, as a real refill ring's size is"
    );
    warn_if!(
        warnings,
        CqTooLarge,
        zcrx && app.cq_entries > IORING_MAX_CQ_ENTRIES,
        "app.cq_entries {} is above io_uring's maximum of {IORING_MAX_CQ_ENTRIES}",
        app.cq_entries
    );
    warn_if!(
        warnings,
        HoldIgnored,
        app.api == Api::Copy && app.hold > Time::ZERO,
        "app.hold {} has no effect with app.api copy, which frees its pages as it reads",
        app.hold
    );
}

fn kernel(settings: &Settings, warnings: &mut Warnings) {
    let Settings { link, nic, kernel, .. } = settings;
    let frags_max = kernel.max_skb_frags;
    warn_if!(
        warnings,
        MaxSkbFragsRefused,
        !CONFIG_MAX_SKB_FRAGS.contains(&frags_max),
        "kernel.max_skb_frags {frags_max} is outside the {} to {} that CONFIG_MAX_SKB_FRAGS takes",
        CONFIG_MAX_SKB_FRAGS.start(),
        CONFIG_MAX_SKB_FRAGS.end()
    );
    let frags = settings.mss().0.div_ceil(nic.rx_buf_len.0);
    warn_if!(
        warnings,
        SegmentTooLarge,
        frags > frags_max,
        "a segment of link.mtu {} needs {frags} buffers of nic.rx_buf_len {}, and an skb holds \
         only kernel.max_skb_frags {frags_max}",
        link.mtu,
        nic.rx_buf_len
    );
    warn_if!(
        warnings,
        DeferralIgnored,
        kernel.napi_defer_hard_irqs > 0 && kernel.gro_flush_timeout == Time::ZERO,
        "kernel.napi_defer_hard_irqs {} has no effect while kernel.gro_flush_timeout is 0",
        kernel.napi_defer_hard_irqs
    );
}
