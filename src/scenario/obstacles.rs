//! Why no real host can be as a scenario says. The model runs it all the same.

use super::Settings;
use super::choices::{Api, Gro, KernelVersion, MemoryKind, Placement, Since, SplitRule};
use super::key::Field;
use super::warnings::warn_if;
use crate::linux::*;
use crate::units::PAGE_SIZE;
use crate::warning::WarningCode::*;
use crate::warning::Warnings;

pub(super) fn find(settings: &Settings) -> Warnings {
    let mut obstacles = Warnings::default();
    for part in [cores, ring, nic, upstream, app, kernel] {
        part(settings, &mut obstacles);
    }
    obstacles
}

fn cores(settings @ Settings { host, nic, app, .. }: &Settings, warnings: &mut Warnings) {
    let needed = settings.cores_needed();
    warn_if!(
        warnings,
        TooFewCores,
        needed > host.cores,
        "the queues and applications run on {needed} cores, and host.cores is {}{}",
        host.cores,
        if nic.count > 1 { "; nic.cores lets them share" } else { "" }
    );
    for (node, cores) in
        settings.deals_cores().then(|| settings.cores_in_use()).into_iter().flatten()
    {
        warn_if!(
            warnings,
            TooFewCores,
            needed <= host.cores && cores.last() >= Some(&host.cores),
            "the NICs of node {node} need more than its {} cores; see nic.cores and nic.numa_node",
            settings.cores_of(node).len()
        );
    }
    let placed = if let Placement::Cores(list) = &app.placement { Some(list) } else { None };
    for (key, list, used) in [
        ("nic.irq_cores", nic.irq_cores.as_ref(), settings.queues()),
        ("app.placement", placed, settings.threads()),
    ] {
        let last = list.and_then(|list| list.iter().take(used as usize).max()).unwrap_or(&0);
        warn_if!(
            warnings,
            TooFewCores,
            needed <= host.cores && *last >= host.cores,
            "{key} names core {last}, and host.cores is {}",
            host.cores
        );
    }
}

fn ring(settings @ Settings { nic, driver, pool, .. }: &Settings, warnings: &mut Warnings) {
    let (name, ring, next) = (&nic.driver, nic.rx_ring, settings.next_ring_size());
    let (min, max) = (driver.ring_min, driver.ring_max);
    warn_if!(
        warnings,
        RingTooSmall,
        ring < min,
        "nic.rx_ring {ring} is below {name}'s minimum of {min} (driver.ring_min)"
    );
    warn_if!(
        warnings,
        RingTooLarge,
        ring > max,
        "nic.rx_ring {ring} is above {name}'s maximum of {max} (driver.ring_max)"
    );
    warn_if!(
        warnings,
        RingRefused,
        (min..=max).contains(&ring) && ring != next && !driver.rounds_ring,
        "nic.rx_ring {ring} is refused by {name}, which takes {next} (driver.ring_multiple)"
    );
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
}

fn nic(settings @ Settings { link, nic, driver, .. }: &Settings, warnings: &mut Warnings) {
    let (name, hardware_gro) = (&nic.driver, nic.gro == Gro::Hardware);
    warn_if!(
        warnings,
        MtuTooLarge,
        link.mtu > driver.mtu_max,
        "link.mtu {} is above {}, about the most that NICs and switches accept (driver.mtu_max)",
        link.mtu,
        driver.mtu_max
    );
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
        DriverLacks,
        nic.header_split && driver.split_since == Since::Never,
        "{name} has no header split (driver.split_since)"
    );
    warn_if!(
        warnings,
        DriverLacks,
        !nic.header_split && driver.split_rule == SplitRule::Always,
        "{name} cannot turn nic.header_split off (driver.split_rule)"
    );
    warn_if!(
        warnings,
        DriverLacks,
        nic.rx_usecs.is_some() && nic.rx_frames > driver.rx_frames_max,
        "nic.rx_frames is above what {name} takes, which is {} (driver.rx_frames_max)",
        driver.rx_frames_max.map_or("none".to_owned(), |most| most.to_string())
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

/// What a patch could add to a driver.
fn upstream(Settings { nic, driver, app, kernel, .. }: &Settings, warnings: &mut Warnings) {
    if driver.patched {
        return;
    }
    let (name, binds) = (&nic.driver, app.api.is_zero_copy());
    let mut needs = |is_used: bool, since: &Since, what: &str| {
        let (when, upgrade) = match since {
            Since::Never => ("", String::new()),
            _ => (
                " in this kernel.version",
                format!("kernel.version={}, or ", Since::WORDS[since.clone() as usize]),
            ),
        };
        warn_if!(
            warnings,
            DriverLacks,
            is_used && !kernel.version.has(since),
            "upstream {name} {what}{when}; set {upgrade}driver.patched=true if yours does"
        );
    };
    needs(binds, &driver.zero_copy_since, "binds no devmem or zcrx");
    // The other rules split of their own accord, whether or not ethtool can ask for it.
    let is_asked = driver.split_rule == SplitRule::Free && driver.split_since != Since::Never;
    needs(nic.header_split && is_asked, &driver.split_since, "splits no headers");
    let is_large = nic.rx_buf_len > PAGE_SIZE && nic.rx_buf_len <= driver.rx_buf_len_max;
    let since = if binds { &Since::V7_3 } else { &driver.rx_buf_len_since };
    needs(is_large, since, "takes no nic.rx_buf_len above a page");

    let hardware_gro = nic.gro == Gro::Hardware;
    warn_if!(
        warnings,
        DriverLacks,
        driver.split_rule == SplitRule::NeedsHwGro && nic.header_split && !hardware_gro,
        "upstream {name} splits headers only with hardware GRO; set nic.gro=hw"
    );
    warn_if!(
        warnings,
        HwGroNeedsSplit,
        driver.split_rule != SplitRule::Free && hardware_gro && !nic.header_split,
        "nic.gro is hw with nic.header_split off, and {name} splits headers for HW GRO"
    );
}

fn app(Settings { nic, memory, app, kernel, .. }: &Settings, warnings: &mut Warnings) {
    let (zcrx, refill) = (app.api == Api::Zcrx, app.refill_entries);
    let on_gpu = memory.kind == MemoryKind::Gpu;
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
        GpuNeedsNewerKernel,
        on_gpu && app.api == Api::Zcrx && kernel.version != KernelVersion::V7_3,
        "memory.kind gpu with app.api zcrx needs dmabuf areas, which this kernel.version lacks \
         and 7.3 has"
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
        CqTooLarge,
        zcrx && app.cq_entries > IORING_MAX_CQ_ENTRIES,
        "app.cq_entries {} is above io_uring's maximum of {IORING_MAX_CQ_ENTRIES}",
        app.cq_entries
    );
}

fn kernel(settings @ Settings { link, nic, kernel, .. }: &Settings, warnings: &mut Warnings) {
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
}
