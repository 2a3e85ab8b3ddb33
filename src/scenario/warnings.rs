//! Settings that run, though a real driver or kernel would refuse or ignore them.

use super::Settings;
use super::choices::{Api, Gro, MemoryKind, Pattern};
use crate::linux::*;
use crate::units::Time;

const JUMBO_MTU: u64 = 9216;

/// Adds a warning if the condition holds. The message is only built then.
macro_rules! warn_if {
    ($warnings:ident, $condition:expr, $($message:tt)+) => {
        if $condition {
            $warnings.push(format!($($message)+));
        }
    };
}

pub(super) fn find(settings: &Settings) -> Vec<String> {
    [link, nic, pool, rings, memory, app, kernel].iter().flat_map(|part| part(settings)).collect()
}

fn link(Settings { link, traffic, .. }: &Settings) -> Vec<String> {
    let mut warnings = Vec::new();
    let (mtu, rate, offered) = (link.mtu, link.rate, traffic.offered);
    warn_if!(
        warnings,
        mtu > JUMBO_MTU,
        "link.mtu {mtu} is above {JUMBO_MTU}, about the most that NICs and switches accept"
    );
    warn_if!(
        warnings,
        traffic.pattern != Pattern::Bulk && offered > rate,
        "traffic.offered {offered} is above link.rate {rate}, so the senders fall ever further behind"
    );
    warnings
}

fn nic(Settings { nic, driver, .. }: &Settings) -> Vec<String> {
    let mut warnings = Vec::new();
    let (name, ring, hardware_gro) = (&nic.driver, nic.rx_ring, nic.gro == Gro::Hardware);
    warn_if!(
        warnings,
        ring < driver.ring_min,
        "nic.rx_ring {ring} is below {name}'s minimum of {} (driver.ring_min)",
        driver.ring_min
    );
    warn_if!(
        warnings,
        ring > driver.ring_max,
        "nic.rx_ring {ring} is above {name}'s maximum of {} (driver.ring_max)",
        driver.ring_max
    );
    warn_if!(
        warnings,
        nic.rx_buf_len > driver.rx_buf_len_max,
        "nic.rx_buf_len {} is above {name}'s maximum of {} (driver.rx_buf_len_max)",
        nic.rx_buf_len,
        driver.rx_buf_len_max
    );
    warn_if!(
        warnings,
        hardware_gro && nic.hw_gro_max_size > driver.hw_gro_size_max,
        "nic.hw_gro_max_size {} is above {name}'s maximum of {} (driver.hw_gro_size_max)",
        nic.hw_gro_max_size,
        driver.hw_gro_size_max
    );
    warn_if!(
        warnings,
        hardware_gro && !nic.header_split,
        "nic.gro is hw with nic.header_split off; most drivers need header split for HW GRO"
    );
    warn_if!(
        warnings,
        nic.gro_max_size > GRO_MAX_SIZE,
        "nic.gro_max_size {} is above the kernel's maximum of {} bytes (GRO_MAX_SIZE)",
        nic.gro_max_size,
        GRO_MAX_SIZE.0
    );
    warnings
}

fn pool(settings: &Settings) -> Vec<String> {
    let (slots, ring) =
        (settings.payload_pool_slots(settings.posted_pages()), settings.nic.rx_ring);
    let subject = match settings.pool.size {
        _ if slots <= PP_RING_MAX => return Vec::new(),
        Some(_) => format!("pool.size {slots} is"),
        None => format!("nic.rx_ring {ring} makes a pool ring of {slots} slots,"),
    };
    vec![format!("{subject} above the {PP_RING_MAX} that page_pool_init accepts")]
}

fn rings(settings: &Settings) -> Vec<String> {
    let Settings { nic, memory, app, .. } = settings;
    let rings = settings.rings_memory();
    let mut warnings = Vec::new();
    warn_if!(
        warnings,
        app.api != Api::Copy && rings > memory.size,
        "memory.size {} cannot fill the rings, which take {rings} (nic.rx_ring {}, nic.queues {})",
        memory.size,
        nic.rx_ring,
        nic.queues
    );
    warnings
}

fn memory(Settings { memory, app, .. }: &Settings) -> Vec<String> {
    let warning = match (&memory.kind, &app.api) {
        (MemoryKind::Gpu, Api::Copy) => {
            "memory.kind gpu is ignored with app.api copy, which uses ordinary pages".to_owned()
        }
        (MemoryKind::Gpu, Api::Zcrx) => {
            "memory.kind gpu with app.api zcrx needs dmabuf areas, which the modelled kernel \
             lacks and Linux 7.2 has"
                .to_owned()
        }
        (MemoryKind::Udmabuf, Api::Devmem) if memory.size > UDMABUF_SIZE_LIMIT => format!(
            "memory.size {} is above udmabuf's default limit of {UDMABUF_SIZE_LIMIT}; raise the \
             module's size_limit_mb",
            memory.size
        ),
        _ => return Vec::new(),
    };
    vec![warning]
}

fn app(Settings { nic, app, .. }: &Settings) -> Vec<String> {
    let mut warnings = Vec::new();
    let (zcrx, refill) = (app.api == Api::Zcrx, app.refill_entries);
    warn_if!(
        warnings,
        app.api != Api::Copy && !nic.header_split,
        "app.api {} needs nic.header_split; the kernel binds no queue with tcp-data-split off",
        if zcrx { "zcrx" } else { "devmem" }
    );
    warn_if!(
        warnings,
        app.api == Api::Devmem && app.release_max > MAX_DONTNEED_FRAGS,
        "app.release_max {} is above the {MAX_DONTNEED_FRAGS} frags that the kernel examines in \
         one SO_DEVMEM_DONTNEED call",
        app.release_max
    );
    warn_if!(
        warnings,
        zcrx && refill > IO_RQ_MAX_ENTRIES,
        "app.refill_entries {refill} is above io_uring's maximum of {IO_RQ_MAX_ENTRIES}"
    );
    warn_if!(
        warnings,
        zcrx && !refill.is_power_of_two(),
        "app.refill_entries {refill} is not a power of two, as a real refill ring's size is"
    );
    warn_if!(
        warnings,
        zcrx && app.cq_entries > IORING_MAX_CQ_ENTRIES,
        "app.cq_entries {} is above io_uring's maximum of {IORING_MAX_CQ_ENTRIES}",
        app.cq_entries
    );
    warn_if!(
        warnings,
        app.api == Api::Copy && app.hold > Time::ZERO,
        "app.hold {} has no effect with app.api copy, which frees its pages as it reads",
        app.hold
    );
    warnings
}

fn kernel(settings: &Settings) -> Vec<String> {
    let Settings { link, nic, kernel, .. } = settings;
    let mut warnings = Vec::new();
    let frags_max = kernel.max_skb_frags;
    warn_if!(
        warnings,
        !CONFIG_MAX_SKB_FRAGS.contains(&frags_max),
        "kernel.max_skb_frags {frags_max} is outside the {} to {} that CONFIG_MAX_SKB_FRAGS takes",
        CONFIG_MAX_SKB_FRAGS.start(),
        CONFIG_MAX_SKB_FRAGS.end()
    );
    let frags = settings.mss().0.div_ceil(nic.rx_buf_len.0);
    warn_if!(
        warnings,
        frags > frags_max,
        "a segment of link.mtu {} needs {frags} buffers of nic.rx_buf_len {}, and an skb holds \
         only kernel.max_skb_frags {frags_max}",
        link.mtu,
        nic.rx_buf_len
    );
    warn_if!(
        warnings,
        kernel.napi_defer_hard_irqs > 0 && kernel.gro_flush_timeout == Time::ZERO,
        "kernel.napi_defer_hard_irqs {} has no effect while kernel.gro_flush_timeout is 0",
        kernel.napi_defer_hard_irqs
    );
    warnings
}
