//! What each counter is a sign of, from the drivers' source in Linux 7.3 and the names they had before.

use super::Sign::{self, *};
use crate::import::facts::Command::{self, IpLink, Nstat, Sockets, Softnet, Statistics};

/// The command, the drivers for which the row holds (empty for any), the sign, and its counters.
///
/// The first counter that is present counts, summed over the numbers that `#` stands for. No later row
/// takes a counter that an earlier one lists.
pub const COUNTERS: &[(Command, &str, Sign, &str)] = &[
    // mlx5
    (Statistics, "", Ring, "rx_out_of_buffer"),
    (Statistics, "", Port, "rx_discards_phy rx_prio#_discards rx_prio#_buf_discard"),
    (Statistics, "", AllocFailed, "rx_buff_alloc_err rx#_buff_alloc_err"),
    (Statistics, "", PcieStalled, "outbound_pci_stalled_wr_events"),
    (
        Statistics,
        "",
        Oversize,
        "rx_oversize_pkts_phy rx_oversize.nic port.rx_oversize rx_long_length_errors",
    ),
    (Statistics, "", Oversize, "rx_oversize_pkts_sw_drop rx#_oversize_pkts_sw_drop"),
    (Statistics, "", Oversize, "rx_oversize_pkts_buffer"),
    (Statistics, "", Filter, "rx_steer_missed_packets"),
    (Statistics, "", Unplaced, "rx_wqe_err rx#_wqe_err"),
    // bnxt
    (Statistics, "", Ring, "rx_total_ring_discards rx_total_discard_pkts rx_discards[#]"),
    (Statistics, "", NoBuffer, "rx_total_oom_discards rx_oom_discards[#]"),
    (Statistics, "", Port, "rx_stat_discard rx_discard_packets_cos#"),
    (Statistics, "", Unplaced, "rx_total_buf_errors rx_buf_errors[#]"),
    // ice, i40e and iavf. Since Linux 6.7, i40e has a full ring under rx_missed_errors.
    (Statistics, "i40e", Ring, "rx_missed_errors"),
    (Statistics, "ice i40e", Ring, "rx_dropped"),
    (Statistics, "", Ring, "rx_discards rx-discards"),
    (Statistics, "", Port, "rx_dropped.nic port.rx_discards port.rx_dropped"),
    (Statistics, "", AllocFailed, "rx_alloc_fail"),
    (Statistics, "", AllocFailed, "rx_pg_alloc_fail"),
    // idpf shows its drops only to `ip -s link`.
    (Statistics, "", Unplaced, "rx-bad_descs"),
    // ixgbe and igb. A packet is missed when the NIC's FIFO is full, and waits there if it finds no buffer.
    (Statistics, "ixgbe igb", Port, "rx_missed_errors"),
    (Statistics, "", Ring, "rx_no_dma_resources"),
    (Statistics, "igb", Ring, "rx_queue_#_drops"),
    (Statistics, "", RingEmpty, "rx_no_buffer_count"),
    (Statistics, "", AllocFailed, "alloc_rx_page_failed rx_queue_#_alloc_failed"),
    (Statistics, "", AllocFailed, "alloc_rx_buff_failed"),
    // gve
    (Statistics, "", Ring, "rx_no_buffers_posted[#] rx_queue_drop_cnt[#]"),
    (Statistics, "", NoBuffer, "rx_skb_alloc_fail"),
    (Statistics, "", AllocFailed, "rx_buf_alloc_fail"),
    (Statistics, "", Oversize, "rx_drops_packet_over_mru[#]"),
    (Statistics, "", Unplaced, "rx_desc_err_dropped_pkt"),
    // ENA. Only Amazon's own build shows the first two to ethtool.
    (Statistics, "ena", Ring, "rx_overruns rx_drops"),
    (Statistics, "", Allowance, "bw_in_allowance_exceeded"),
    (Statistics, "", Allowance, "pps_allowance_exceeded"),
    (Statistics, "", Allowance, "conntrack_allowance_exceeded"),
    (Statistics, "", AllocFailed, "queue_#_rx_page_alloc_fail"),
    (Statistics, "", AllocFailed, "queue_#_rx_skb_alloc_fail"),
    // virtio. The driver's own drops are failed allocations, bad frames and XDP's.
    (Statistics, "", Ring, "rx_hw_drop_overruns rx#_hw_drop_overruns"),
    (Statistics, "", Allowance, "rx_hw_ratelimit_packets rx#_hw_ratelimit_packets"),
    (Statistics, "", Unplaced, "rx_drops rx#_drops rx_queue_#_drops"),
    // fbnic
    (Statistics, "", Ring, "rde_#_pkt_bdq_drop"),
    (Statistics, "", Ring, "rde_#_pkt_cq_drop"),
    (Statistics, "", Port, "rxb_fifo#_dropped_frames"),
    // Names that many drivers share.
    (
        Statistics,
        "",
        Wire,
        "rx_crc_errors_phy rx_crc_errors.nic port.rx_crc_errors rx_fcs_err_frames rx_crc_errors",
    ),
    (
        Statistics,
        "",
        PauseSent,
        "tx_pause_ctrl_phy tx_pause_frames link_xoff_tx.nic port.link_xoff_tx tx_flow_control_xoff",
    ),
    (
        Statistics,
        "",
        Filter,
        "rx_xdp_drop rx_xdp_drops rx#_xdp_drop rx_xdp_drop[#] rx_queue_#_xdp_drops queue_#_rx_xdp_drop",
    ),
    (Statistics, "", Nic, "rx_missed_errors rx_missed"),
    (Statistics, "", Unplaced, "rx_dropped"),
    // Drivers fill these two columns as they please, and the stack adds its own to `dropped`.
    (IpLink, "mlx5 bnxt i40e", Ring, "rx_missed"),
    (IpLink, "ice ixgbe igb", Port, "rx_missed"),
    (IpLink, "", Nic, "rx_missed"),
    (IpLink, "ice idpf ena", Ring, "rx_dropped"),
    (IpLink, "bnxt", NoBuffer, "rx_dropped"),
    (IpLink, "", Unplaced, "rx_dropped"),
    (Softnet, "", Backlog, "dropped[#]"),
    (Softnet, "", TimeSqueeze, "time_squeeze[#]"),
    (Nstat, "", Socket, "TcpExtTCPRcvQDrop"),
    (Nstat, "", Socket, "TcpExtTCPBacklogDrop"),
    (Nstat, "", Socket, "TcpExtTCPZeroWindowDrop"),
    (Nstat, "", Socket, "TcpExtTCPOFODrop"),
    (Nstat, "", Listen, "TcpExtListenDrops TcpExtListenOverflows"),
    (Nstat, "", Udp, "UdpRcvbufErrors"),
    (Nstat, "", Udp, "Udp#RcvbufErrors"),
    (Nstat, "", Pruned, "TcpExtPruneCalled"),
    (Nstat, "", TcpMemory, "TcpExtTCPMemoryPressures"),
    (Nstat, "", ZeroWindow, "TcpExtTCPToZeroWindowAdv"),
    (Nstat, "", OutOfOrder, "TcpExtTCPOFOQueue"),
    (Nstat, "", Retransmit, "TcpRetransSegs"),
    (Sockets, "", Socket, "skmem_d[#]"),
    (Sockets, "", OutOfOrder, "rcv_ooopack[#]"),
    (Sockets, "", Retransmit, "bytes_retrans[#]"),
];

/// Each family of drivers: the kernel's names for them, and counters that only they print.
pub const DRIVERS: &[(&str, &str, &str)] = &[
    ("mlx5", "mlx5_core", "rx_out_of_buffer rx_discards_phy rx_packets_phy"),
    ("bnxt", "bnxt_en", "rx_ucast_packets[#] rx_total_oom_discards"),
    ("ice", "ice", "rx_dropped.nic rx_unicast.nic rx_bytes.nic"),
    ("idpf", "idpf", "rx-hsplit rx-unicast_pkts"),
    ("i40e", "i40e", "port.rx_bytes port.rx_unicast port.rx_dropped port.rx_discards"),
    ("ixgbe", "ixgbe", "rx_no_dma_resources fdir_miss"),
    ("igb", "igb igc e1000e e1000", "rx_no_buffer_count"),
    ("gve", "gve gvnic", "rx_no_buffers_posted[#] rx_posted_desc[#]"),
    ("ena", "ena", "bw_in_allowance_exceeded queue_#_rx_cnt"),
    ("virtio", "virtio_net", "rx_kicks rx_queue_#_kicks"),
];
