//! Defaults that follow from other keys. They beat the driver's file, and lose to any explicit value.

use super::catalog::position;
use super::choices::{HeaderCopySince, KernelVersion};
use super::{Key, Settings, Value, keys};
use crate::linux::{SKB_DEFER_MAX_7_3, TCP_RMEM_MAX_7_3};
use crate::units::{Bytes, PAGE_SIZE};

pub(super) struct Derived {
    pub key: &'static Key,
    pub value: Value,
    /// The key that it follows.
    pub source: &'static Key,
}

/// No default here depends on another that is derived.
pub(super) fn defaults(settings: &Settings) -> Vec<Derived> {
    let Settings { link, nic, driver, kernel, .. } = settings;
    let mut found = Vec::new();
    let mut set = |key, value, source| found.push(Derived { key, value, source });
    if kernel.version == KernelVersion::V7_3 {
        let version = keys::kernel::version;
        set(keys::kernel::tcp_rmem_max, Value::Size(TCP_RMEM_MAX_7_3), version);
        set(keys::kernel::skb_defer_max, Value::Count(SKB_DEFER_MAX_7_3), version);
        set(keys::kernel::devmem_allocator, Value::Word("freelist"), version);
        if driver.header_copy_since == HeaderCopySince::V7_3 {
            set(keys::nic::header_buffers, Value::Word("copy"), version);
        }
    }
    // `libeth_rx_page_pool_params_zc`.
    let buffer = Bytes(link.mtu.next_power_of_two());
    if driver.fits_buffers_to_mtu && nic.header_split && buffer < PAGE_SIZE {
        let spare = Bytes(driver.spare_per_entry.0 * buffer.0 / PAGE_SIZE.0);
        set(keys::nic::rx_buf_len, Value::Size(buffer), keys::link::mtu);
        set(keys::driver::spare_per_entry, Value::Size(spare), keys::link::mtu);
    }
    found
}

/// What comes with setting the key at this position, unless the same layer says otherwise.
pub(super) fn implied_by(set: usize) -> Option<(usize, Value)> {
    let is_length = [keys::run::warmup, keys::run::duration].map(position).contains(&set);
    is_length.then(|| (position(keys::run::extensions), Value::Word("off")))
}
