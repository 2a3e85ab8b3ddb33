//! Defaults that follow from other keys. They beat the driver's file, and lose to any explicit value.

use super::catalog::position;
use super::choices::{Gro, HeaderCopySince, KernelVersion, SplitRule};
use super::{Key, Settings, Value, keys};
use crate::linux::{ETH_HLEN, SKB_DEFER_MAX_7_3, TCP_RMEM_MAX_7_3};
use crate::units::{Bytes, PAGE_SIZE, Rate, Time};

pub(super) struct Derived {
    pub key: &'static Key,
    pub value: Value,
    /// The key that it follows.
    pub source: &'static Key,
}

/// The keys that `defaults` may set.
pub(super) const KEYS: [&Key; 17] = [
    keys::nic::numa_node,
    keys::link::rate,
    keys::link::rtt,
    keys::sender::api,
    keys::sender::congestion,
    keys::sender::gso_max_size,
    keys::kernel::threaded_napi,
    keys::kernel::tcp_rmem_max,
    keys::kernel::skb_defer_max,
    keys::kernel::devmem_allocator,
    keys::nic::header_buffers,
    keys::nic::header_split,
    keys::nic::rx_copybreak,
    keys::nic::rx_buf_len,
    keys::driver::spare_per_entry,
    keys::pool::recycle,
    keys::app::prefer_busy_poll,
];

/// No default here depends on another that is derived.
pub(super) fn defaults(settings: &Settings) -> Vec<Derived> {
    let Settings { link, nic, driver, app, kernel, .. } = settings;
    let mut found = Vec::new();
    let mut set = |key, value, source| {
        debug_assert!(KEYS.contains(&key));
        found.push(Derived { key, value, source });
    };
    if nic.count > 1 {
        set(keys::nic::numa_node, Value::Word("auto"), keys::nic::count);
    }
    let wants_split = nic.gro == Gro::Hardware || app.api.is_zero_copy();
    if driver.split_rule == SplitRule::NeedsHwGro && !driver.patched && !wants_split {
        set(keys::nic::header_split, Value::Flag(false), keys::nic::gro);
    }
    if kernel.version == KernelVersion::V7_3 {
        let version = keys::kernel::version;
        set(keys::kernel::tcp_rmem_max, Value::Size(TCP_RMEM_MAX_7_3), version);
        set(keys::kernel::skb_defer_max, Value::Count(SKB_DEFER_MAX_7_3), version);
        set(keys::kernel::devmem_allocator, Value::Word("freelist"), version);
        if driver.header_copy_since == HeaderCopySince::V7_3 {
            set(keys::nic::header_buffers, Value::Word("copy"), version);
        }
    }
    if kernel.version.has(&driver.no_copybreak_since) {
        set(keys::nic::rx_copybreak, Value::Size(Bytes::ZERO), keys::kernel::version);
    }
    if !driver.recycles_pages && !app.api.is_zero_copy() {
        set(keys::pool::recycle, Value::Word("never"), keys::nic::driver);
    }
    if kernel.irq_suspend_timeout > Time::ZERO {
        set(keys::app::prefer_busy_poll, Value::Flag(true), keys::kernel::irq_suspend_timeout);
    }
    if driver.is_veth {
        let source = keys::nic::driver;
        // Only the two cores take time.
        set(keys::link::rate, Value::Rate(Rate(800e9)), source);
        set(keys::link::rtt, Value::Time(Time::from_micros(1)), source);
        set(keys::sender::api, Value::Word("copy"), source);
        let congestion =
            keys::sender::congestion.words[kernel.tcp_congestion_control.clone() as usize];
        set(
            keys::sender::congestion,
            Value::Word(congestion),
            keys::kernel::tcp_congestion_control,
        );
        set(keys::sender::gso_max_size, Value::Size(Bytes::kib(64)), source);
        set(keys::kernel::threaded_napi, Value::Flag(true), source);
    }
    // `libeth_rx_fq_create`. Without header split, the buffer is the skb's head too.
    let head = if nic.header_split { 0 } else { ETH_HLEN + settings.head_overhead() };
    let buffer = Bytes((link.mtu + head).next_power_of_two());
    if driver.fits_buffers_to_mtu && buffer < PAGE_SIZE {
        // Without a pool, entries share no page, though an entry may use the rest of its own later.
        let unshared = if driver.recycles_pages { Bytes::ZERO } else { PAGE_SIZE - buffer };
        let spare = Bytes(driver.spare_per_entry.0 * buffer.0 / PAGE_SIZE.0) + unshared;
        set(keys::nic::rx_buf_len, Value::Size(buffer), keys::link::mtu);
        set(keys::driver::spare_per_entry, Value::Size(spare), keys::link::mtu);
    }
    found
}

/// Each distribution's key, and that of its mean.
pub(super) const MEANS: [(&Key, &Key); 5] = [
    (keys::traffic::message_distribution, keys::traffic::message_size),
    (keys::traffic::request_distribution, keys::traffic::request_size),
    (keys::traffic::response_distribution, keys::traffic::response_size),
    (keys::app::service_distribution, keys::app::service_time),
    (keys::app::hold_distribution, keys::app::hold),
];

/// What comes with giving the key at this position a value, unless the same layer says otherwise.
pub(super) fn implied_by(set: usize, value: &Value) -> Option<(usize, Value)> {
    if let Value::Histogram(histogram) = value {
        let (_, mean) = MEANS.iter().find(|(key, _)| position(key) == set)?;
        return Some((position(mean), histogram.mean_value()));
    }
    let is_length = [keys::run::warmup, keys::run::duration].map(position).contains(&set);
    is_length.then(|| (position(keys::run::extensions), Value::Word("off")))
}
