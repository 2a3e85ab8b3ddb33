//! How an application gets zero-copy memory of the planned size.
//!
//! No command can do it: a binding lasts only as long as the application's own socket or ring.

use crate::scenario::Settings;
use crate::scenario::choices::{Api, MemoryKind};
use crate::units::{Bytes, PAGE_SIZE};

const HUGE_PAGE: Bytes = Bytes::mib(2);

/// Lines for a shell, most of them comments. Queue 0 is left to other traffic.
pub fn instructions(settings @ Settings { nic, memory, app, .. }: &Settings) -> Vec<String> {
    let page = settings.pool_page().0;
    // Without it the queue gets buffers of a page.
    let large =
        |name: &str| if page > PAGE_SIZE.0 { format!(", {name} {page}") } else { String::new() };
    // Each buffer must be in one piece for the NIC.
    let (huge_file, huge_map) =
        if page > PAGE_SIZE.0 { (" and MFD_HUGETLB", " with MAP_HUGETLB") } else { ("", "") };
    let unit =
        if page > PAGE_SIZE.0 && memory.kind == MemoryKind::Udmabuf { HUGE_PAGE.0 } else { page };
    let (size, bytes) = (memory.size, memory.size.0.next_multiple_of(unit));
    let queues = match nic.queues {
        1 => "RX queue 1".to_owned(),
        last => format!("RX queues 1 to {last}"),
    };
    let area = (bytes / nic.queues).next_multiple_of(unit);
    let each = if nic.count > 1 { ", for each NIC" } else { "" };
    let heading = format!("# The application makes the buffer of {size} itself{each}:");
    let export =
        |bytes: u64| format!("#   allocate {bytes} bytes on the GPU, and export them as a dmabuf,");
    let bind = format!(
        "#   then bind-rx of the netdev family with that fd{} and {queues}; keep its socket open",
        large("rx-page-size")
    );
    let register = |memory: &str| {
        format!(
            "#   then IORING_REGISTER_ZCRX_IFQ with that {memory} as the area{}, for each of {queues}",
            large("and rx_buf_len")
        )
    };
    match (&app.api, &memory.kind) {
        (Api::Copy, _) => Vec::new(),
        (Api::Devmem, MemoryKind::Udmabuf) => vec![
            heading,
            format!(
                "#   memfd_create with MFD_ALLOW_SEALING{huge_file}, ftruncate to {bytes}, add F_SEAL_SHRINK,"
            ),
            format!("#   then UDMABUF_CREATE on /dev/udmabuf with size = {bytes},"),
            bind,
        ],
        (Api::Devmem, MemoryKind::Gpu) => vec![heading, export(bytes), bind],
        (Api::Zcrx, MemoryKind::Udmabuf) => vec![
            // An area is pinned, and counts against RLIMIT_MEMLOCK.
            "ulimit -l unlimited  # in the shell that starts the application".to_owned(),
            heading,
            format!("#   mmap {area} anonymous bytes{huge_map},"),
            register("memory"),
        ],
        (Api::Zcrx, MemoryKind::Gpu) => vec![heading, export(area), register("dmabuf")],
    }
}
