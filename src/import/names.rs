//! What a counter's name says, for the drivers and tools that no table describes.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::signs::Sign;

/// These match the name in lower case, with its words joined by `_` and one at each end.
const LOSS: &str = "drop|drp|discard|_disc_|_miss|missed|ovrun|overrun|underrun|overflow|overflw|ovfl|oflo|_ovf|_ovr_|_err|err_|errs_|error|fail|\
    crc|fcs|runt|jabber|trunc|_lost|_bad|invalid|illegal|exhaust|starv|_unav|exceeded|abort|reject|_loss_|_oom_|overlength|(bds|dsc|desc|ring)_empty|empty_rx|\
    too_?(long|short|big|large|small)|(over|under)_?size|ovrsz|undrsz|ovsz|fifo_full|(ring|queue|buf|buff|buffer|q)_?full|_out_of_(rx_)?(buf|mem|desc|wqe|space|range)|\
    _no_?(rx_|free_|avail_)?(buf|mbuf|desc|dma|skb|frag|mem|bd|rbd|rxbd|res|wqe|pbuf|space|room|rcv)";
/// Names with such words count no packets, or count some that are not lost.
const HARMLESS: &str = "no_?err|error_free|without_err|no_?drop|(fdir|cache|tlb|branch|flow|table|atr|hit)_miss|\
    _(corrected|corr)_|err_lane|_pp_|_recycle_|_(thresh|threshold|limit)_$|(crc|fcs)_(ok|good)|good_(crc|fcs)|fill_level|\
    (lro|tpa|coalesced)_abort|budget";
/// These tell of a failure, but not in packets.
const UNCOUNTED: &str = "_(bytes?|octets?|irq|intr?|event)_$|_(ptp|tstamp|hwtstamp|timestamp|mbx|mbox|adminq|admin)_|_empty|empty_";
const SENDING: &str = "_(tx|txq|xmit|sq|transmit|transmitted|outbound|egress|tso)_|^_(tx|out_?(drop|disc|err|fcs))|^_if_out_";
/// The first that matches gives the place.
const PLACES: [(&str, Sign); 7] = [
    ("xdp|filter|fltr|_acl_|vlan|_mac_?(addr|mismatch)|spoof|steer", Sign::Filter),
    (
        "crc|fcs|symbol|align|jabber|runt|under_?size|undrsz|too_?(short|small)|_(frame|code|pcs|phy)_err",
        Sign::Wire,
    ),
    ("over_?size|ovrsz|ovsz|too_?(long|big|large)|long_length|mtu", Sign::Oversize),
    ("alloc|_oom_|_no_?(skb|mem)|out_of_mem", Sign::NoBuffer),
    (
        "_no_?(rx_|free_|avail_)?(buf|mbuf|desc|dma|frag|bd|rbd|rxbd|wqe|pbuf|rcv)|out_of_(rx_)?(buf|desc|wqe)|(ring|queue|buf|buff|buffer|q)_?full|exhaust|starv|_unav",
        Sign::Ring,
    ),
    ("_miss|missed|ovrun|overrun|overfl|ovfl|oflo|_ovf|_ovr_|fifo|_over_err", Sign::Nic),
    ("", Sign::Unplaced),
];

/// `RxFifoOverflow0` becomes `_rx_fifo_overflow_`.
fn words(name: &str) -> String {
    let (mut joined, mut letters) = (String::from("_"), name.bytes().peekable());
    let mut last = b'_';
    while let Some(byte) = letters.next() {
        let starts_word = byte.is_ascii_uppercase()
            && (last.is_ascii_lowercase() || letters.peek().is_some_and(u8::is_ascii_lowercase));
        if (starts_word || !byte.is_ascii_alphabetic()) && !joined.ends_with('_') {
            joined.push('_');
        }
        joined.extend(byte.is_ascii_alphabetic().then(|| byte.to_ascii_lowercase() as char));
        last = byte;
    }
    if joined.ends_with('_') { joined } else { joined + "_" }
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a test uses each pattern")
}

/// Whether a name, or a word of any text, tells of drops, misses, overruns, errors or no buffers.
pub fn tells_of_loss(name: &str) -> bool {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| [LOSS, HARMLESS].map(pattern));
    let name = words(name);
    PATTERNS[0].is_match(&name) && !PATTERNS[1].is_match(&name)
}

/// Where the packets that it counts were lost, if they were.
pub fn sign(name: &str) -> Option<Sign> {
    static PATTERNS: LazyLock<Vec<(Regex, Sign)>> = LazyLock::new(|| {
        let all = [(UNCOUNTED, Sign::Failed), (SENDING, Sign::Sending)].into_iter().chain(PLACES);
        all.map(|(text, sign)| (pattern(text), sign)).collect()
    });
    let name = tells_of_loss(name).then(|| words(name))?;
    PATTERNS.iter().find(|(pattern, _)| pattern.is_match(&name)).map(|(_, sign)| *sign)
}
