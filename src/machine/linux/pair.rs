//! Two network namespaces joined by a veth pair, with GRO on, TSO off and threaded NAPI at both ends.
//!
//! The namespaces have no names. Only this process's threads and files hold them, so the kernel
//! removes them, with the pair and its threads, however the process ends.

use std::fs::{self, File};
use std::net::Ipv4Addr;
use std::os::fd::AsFd;

use nix::errno::Errno;
use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, setns, unshare};
use nix::unistd::Pid;

use super::netlink;
use super::threads::{Doing, apart, pin};
use crate::error::{Error, Result};

/// TEST-NET-1, which is routed nowhere.
const ADDRESSES: [Ipv4Addr; 2] = [Ipv4Addr::new(192, 0, 2, 1), Ipv4Addr::new(192, 0, 2, 2)];
/// veth hands a packet to NAPI only if its sender has none of these.
const TSO: [&str; 4] = [
    "tx-tcp-segmentation",
    "tx-tcp6-segmentation",
    "tx-tcp-ecn-segmentation",
    "tx-tcp-mangleid-segmentation",
];

pub struct End {
    namespace: File,
    pub address: Ipv4Addr,
    pub device: String,
    /// The kernel thread that polls it.
    pub napi: Pid,
}

pub struct Pair {
    pub sender: End,
    pub receiver: End,
}

fn new_namespace() -> Result<File> {
    apart(|| match unshare(CloneFlags::CLONE_NEWNET) {
        Err(Errno::EPERM) => Err(Error::new(
            "measuring needs the right to make network namespaces; run it as root, outside any container",
        )),
        made => {
            made.doing("make a network namespace")?;
            File::open("/proc/thread-self/ns/net").doing("open the new network namespace")
        }
    })
}

/// Threaded NAPI is switched on in sysfs, which shows the namespace of whoever mounted it.
fn start_napi_thread(device: &str) -> Result<Pid> {
    let none = None::<&str>;
    unshare(CloneFlags::CLONE_NEWNS)
        .and_then(|()| mount(none, "/", none, MsFlags::MS_REC | MsFlags::MS_PRIVATE, none))
        .and_then(|()| mount(Some("sysfs"), "/sys", Some("sysfs"), MsFlags::empty(), none))
        .doing("mount a sysfs of its own")?;
    fs::write(format!("/sys/class/net/{device}/threaded"), "1")
        .doing("turn threaded NAPI on, which came with Linux 5.12")?;
    let name = format!("napi/{device}-");
    let mut processes = fs::read_dir("/proc").doing("list /proc")?.flatten();
    let is_it = |process: &fs::DirEntry| {
        fs::read_to_string(process.path().join("comm")).is_ok_and(|own| own.starts_with(&name))
    };
    let found = processes.find(is_it).and_then(|one| one.file_name().to_str()?.parse().ok());
    found.map(Pid::from_raw).ok_or_else(|| {
        Error::new("the kernel's threads cannot be seen from here; run it outside any container")
    })
}

impl Pair {
    pub fn new() -> Result<Self> {
        let [here, there] = [new_namespace()?, new_namespace()?];
        // A thread's name keeps 15 bytes, which leaves nine for a device.
        let [tx, rx] = ['t', 'r'].map(|side| format!("x{side}{:x}", std::process::id()));
        inside(&here, || {
            netlink::add_veth(&tx, &rx, there.as_fd()).doing("make a veth pair (CONFIG_VETH)")
        })?;
        let end = |namespace: File, device: String, address| {
            let napi = inside(&namespace, || {
                TSO.iter()
                    .try_for_each(|name| netlink::set_feature(name, false))
                    .doing("turn TSO off")?;
                // Only recent kernels have this one.
                _ = netlink::set_feature("tx-tcp-accecn-segmentation", false);
                netlink::set_feature("rx-gro", true).doing("turn GRO on")?;
                netlink::add_address(address).doing("give the pair an address")?;
                netlink::set_link(1500, 1 << 16).doing("bring the pair up")?;
                start_napi_thread(&device)
            })?;
            Ok(End { namespace, address, device, napi })
        };
        Ok(Self { sender: end(here, tx, ADDRESSES[0])?, receiver: end(there, rx, ADDRESSES[1])? })
    }
}

fn enter(namespace: &File) -> Result<()> {
    setns(namespace, CloneFlags::CLONE_NEWNET).doing("enter a network namespace")
}

fn inside<T: Send>(namespace: &File, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    apart(|| enter(namespace).and_then(|()| work()))
}

impl End {
    /// Moves this thread there for good.
    pub fn enter(&self) -> Result<()> {
        enter(&self.namespace)
    }

    pub fn inside<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        inside(&self.namespace, work)
    }

    pub fn set_up(&self, mtu: u32, gro_max_size: u32, napi_core: usize) -> Result<()> {
        pin(self.napi, napi_core)?;
        self.inside(|| netlink::set_link(mtu, gro_max_size).doing("set the pair's MTU"))
    }
}
