//! Settings that a real host takes, and that may not do what was meant.

use super::Settings;
use super::choices::{Api, Gro, MemoryKind, Packing, SplitRule};
use crate::linux::UDMABUF_SIZE_LIMIT;
use crate::units::Time;
use crate::warning::WarningCode::*;
use crate::warning::Warnings;

/// Adds a warning if the condition holds. The message is only built then.
macro_rules! warn_if {
    ($warnings:ident, $code:ident, $condition:expr, $($message:tt)+) => {
        if $condition {
            $warnings.add($code, format!($($message)+));
        }
    };
}

pub(super) use warn_if;

pub(super) fn find(settings: &Settings, warnings: &mut Warnings) {
    for part in [host, link, nic, buffers, pool, memory, app, kernel] {
        part(settings, warnings);
    }
}

fn host(settings @ Settings { link, .. }: &Settings, warnings: &mut Warnings) {
    let slot = settings.pcie_slot_rate();
    warn_if!(
        warnings,
        LinkAbovePcie,
        link.rate > slot,
        "link.rate {} is above the {slot} that the NIC's PCIe slot carries (host.pcie_rate)",
        link.rate
    );
}

fn link(Settings { link, traffic, .. }: &Settings, warnings: &mut Warnings) {
    let (rate, offered) = (link.rate, traffic.offered);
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

fn nic(settings @ Settings { nic, driver, .. }: &Settings, warnings: &mut Warnings) {
    let (name, ring, next) = (&nic.driver, nic.rx_ring, settings.next_ring_size());
    warn_if!(
        warnings,
        RingRounded,
        (driver.ring_min..=driver.ring_max).contains(&ring) && ring != next && driver.rounds_ring,
        "nic.rx_ring {ring} is rounded up to {next} by {name} (driver.ring_multiple)"
    );
    warn_if!(
        warnings,
        HwGroNeedsSplit,
        nic.gro == Gro::Hardware && !nic.header_split && driver.split_rule == SplitRule::Free,
        "nic.gro is hw with nic.header_split off; most drivers need header split for HW GRO"
    );
}

fn buffers(settings @ Settings { link, nic, driver, .. }: &Settings, warnings: &mut Warnings) {
    let (mss, buffer) = (settings.mss().0, nic.rx_buf_len.0);
    let (whole, rest) = (mss / buffer, mss % buffer);
    let is_alone = driver.packing == Packing::Segment || nic.gro != Gro::Hardware;
    let memory = if driver.packing == Packing::Stride { "" } else { "twice the memory and " };
    warn_if!(
        warnings,
        BufferWasted,
        nic.header_split && is_alone && whole == 1 && (1..buffer / 4).contains(&rest),
        "a segment of link.mtu {} is {rest} B longer than nic.rx_buf_len {}, so it lies in two \
         buffers and takes {memory}twice the work for its frags; link.mtu={} fills one exactly",
        link.mtu,
        nic.rx_buf_len,
        link.mtu - rest
    );
}

fn pool(settings @ Settings { pool, .. }: &Settings, warnings: &mut Warnings) {
    let asked = settings.payload_pool_slots(settings.posted_pages());
    let given = settings.pool_ring(asked);
    warn_if!(
        warnings,
        PoolClamped,
        pool.size.is_some() && given < asked,
        "pool.size {asked} is cut down to {given} by this kernel's page_pool_init"
    );
}

fn memory(settings: &Settings, warnings: &mut Warnings) {
    let Settings { nic, memory, app, .. } = settings;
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
        UdmabufLimit,
        settings.exceeds_udmabuf_limit(),
        "memory.size {} is above udmabuf's default limit of {UDMABUF_SIZE_LIMIT}; raise the \
         module's size_limit_mb",
        memory.size
    );
}

fn app(Settings { app, .. }: &Settings, warnings: &mut Warnings) {
    let (zcrx, refill) = (app.api == Api::Zcrx, app.refill_entries);
    warn_if!(
        warnings,
        RefillRingUneven,
        zcrx && !refill.is_power_of_two(),
        "app.refill_entries {refill} is not a power of two, as a real refill ring's size is"
    );
    warn_if!(
        warnings,
        HoldIgnored,
        app.api == Api::Copy && app.hold > Time::ZERO,
        "app.hold {} has no effect with app.api copy, which frees its pages as it reads",
        app.hold
    );
}

fn kernel(Settings { kernel, .. }: &Settings, warnings: &mut Warnings) {
    warn_if!(
        warnings,
        DeferralIgnored,
        kernel.napi_defer_hard_irqs > 0 && kernel.gro_flush_timeout == Time::ZERO,
        "kernel.napi_defer_hard_irqs {} has no effect while kernel.gro_flush_timeout is 0",
        kernel.napi_defer_hard_irqs
    );
}
