//! The netlink requests that `ip` and `ethtool` would make. Each acts in its thread's namespace.

use std::error::Error;
use std::net::Ipv4Addr;
use std::os::fd::{AsRawFd, BorrowedFd};

use neli::consts::nl::{NlType, NlmF};
use neli::consts::rtnl::{Ifa, Ifla, IflaInfo, RtAddrFamily, RtScope, RtaType, Rtm};
use neli::consts::socket::NlFamily;
use neli::genl::{AttrTypeBuilder, GenlmsghdrBuilder, Nlattr, NlattrBuilder};
use neli::nl::NlPayload;
use neli::router::synchronous::NlRouter;
use neli::rtnl::{IfaddrmsgBuilder, IfinfomsgBuilder, Rtattr, RtattrBuilder};
use neli::types::{Buffer, GenlBuffer, RtBuffer};
use neli::utils::Groups;
use neli::{Size, ToBytes};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Both ends have this index, each in its own namespace.
const INDEX: i32 = 2;
const VETH_INFO_PEER: u16 = 1;
const IFLA_GRO_MAX_SIZE: u16 = 58;
const IFLA_GRO_IPV4_MAX_SIZE: u16 = 64;
const ETHTOOL_MSG_FEATURES_SET: u8 = 12;
const ETHTOOL_A_FEATURES_HEADER: u16 = 1;
const ETHTOOL_A_FEATURES_WANTED: u16 = 3;
const ETHTOOL_A_HEADER_DEV_INDEX: u16 = 1;
const ETHTOOL_A_BITSET_BITS: u16 = 3;
const ETHTOOL_A_BITSET_BITS_BIT: u16 = 1;
const ETHTOOL_A_BITSET_BIT_NAME: u16 = 2;
const ETHTOOL_A_BITSET_BIT_VALUE: u16 = 3;

fn connect(family: NlFamily) -> Result<NlRouter> {
    Ok(NlRouter::connect(family, None, Groups::empty())?.0)
}

fn request<T: NlType + Send + Sync + 'static>(
    router: &NlRouter,
    kind: T,
    flags: NlmF,
    payload: impl Size + ToBytes + 'static,
) -> Result<()> {
    let payload = NlPayload::Payload(payload);
    let mut answers = router.send::<_, _, u16, Buffer>(kind, flags | NlmF::ACK, payload)?;
    Ok(answers.try_for_each(|answer| answer.map(drop))?)
}

fn route<T: RtaType>(kind: T, value: impl Size + ToBytes) -> Result<Rtattr<T, Buffer>> {
    Ok(RtattrBuilder::default().rta_type(kind).rta_payload(value).build()?)
}

fn generic(kind: u16, nests: bool, value: impl Size + ToBytes) -> Result<Nlattr<u16, Buffer>> {
    let kind = AttrTypeBuilder::default().nla_type(kind).nla_nested(nests).build()?;
    Ok(NlattrBuilder::default().nla_type(kind).nla_payload(value).build()?)
}

fn link(attributes: impl IntoIterator<Item = Rtattr<Ifla, Buffer>>) -> IfinfomsgBuilder {
    let message = IfinfomsgBuilder::default().ifi_family(RtAddrFamily::Unspecified);
    message.ifi_index(INDEX).rtattrs(attributes.into_iter().collect())
}

/// A pair with one queue each way, whose `peer` lies in the namespace `there`.
pub fn add_veth(name: &str, peer: &str, there: BorrowedFd<'_>) -> Result<()> {
    let end = |name: &str, last| -> Result<_> {
        let [rx, tx] = [Ifla::NumRxQueues, Ifla::NumTxQueues].map(|kind| route(kind, 1u32));
        Ok(link([route(Ifla::Ifname, name)?, rx?, tx?, last]).build()?)
    };
    let peer = end(peer, route(Ifla::NetNsFd, there.as_raw_fd())?)?;
    let data = route(IflaInfo::Data, route(Ifla::from(VETH_INFO_PEER), peer)?)?;
    let info = RtBuffer::from_iter([route(IflaInfo::Kind, "veth")?, data]);
    let pair = end(name, route(Ifla::Linkinfo, info)?)?;
    request(&connect(NlFamily::Route)?, Rtm::Newlink, NlmF::CREATE | NlmF::EXCL, pair)
}

pub fn add_address(address: Ipv4Addr) -> Result<()> {
    let message = (IfaddrmsgBuilder::default().ifa_family(RtAddrFamily::Inet).ifa_prefixlen(24))
        .ifa_scope(RtScope::Universe)
        .ifa_index(INDEX as _)
        .rtattrs(RtBuffer::from_iter([route(Ifa::Local, address.octets().to_vec())?]));
    request(&connect(NlFamily::Route)?, Rtm::Newaddr, NlmF::CREATE, message.build()?)
}

/// Brings the link up with these sizes. A kernel ignores a limit that it does not know.
pub fn set_link(mtu: u32, gro_max_size: u32) -> Result<()> {
    let [any, ipv4] = [IFLA_GRO_MAX_SIZE, IFLA_GRO_IPV4_MAX_SIZE]
        .map(|kind| route(Ifla::from(kind), gro_max_size));
    let message = link([route(Ifla::Mtu, mtu)?, any?, ipv4?]).up().build()?;
    request(&connect(NlFamily::Route)?, Rtm::Setlink, NlmF::empty(), message)
}

/// Turns a feature, as `ethtool -k` names it, on or off.
pub fn set_feature(name: &str, on: bool) -> Result<()> {
    let mut bit = GenlBuffer::from_iter([generic(ETHTOOL_A_BITSET_BIT_NAME, false, name)?]);
    if on {
        bit.push(generic(ETHTOOL_A_BITSET_BIT_VALUE, false, ())?);
    }
    let bits =
        generic(ETHTOOL_A_BITSET_BITS, true, generic(ETHTOOL_A_BITSET_BITS_BIT, true, bit)?)?;
    let device = generic(ETHTOOL_A_HEADER_DEV_INDEX, false, INDEX)?;
    let attributes = [
        generic(ETHTOOL_A_FEATURES_HEADER, true, device)?,
        generic(ETHTOOL_A_FEATURES_WANTED, true, bits)?,
    ];
    let message = GenlmsghdrBuilder::default().cmd(ETHTOOL_MSG_FEATURES_SET).version(1);
    let message = message.attrs(GenlBuffer::from_iter(attributes)).build()?;
    let router = connect(NlFamily::Generic)?;
    request(&router, router.resolve_genl_family("ethtool")?, NlmF::empty(), message)
}
