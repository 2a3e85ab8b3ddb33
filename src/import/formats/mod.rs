//! A reader for each tool's output.

mod dropwatch;
mod ethtool;
mod ethtool_json;
mod ethtool_sizes;
mod ethtool_stats;
pub mod failure;
mod folded;
mod ftrace;
mod ifconfig;
mod interrupts;
mod ip_link;
mod iperf2;
mod iperf3;
mod iperf3_command;
mod iperf3_json;
mod json;
mod kperf;
mod log;
mod loose_json;
mod lscpu;
mod mpstat;
mod named;
mod net_dev;
mod netstat;
mod node_exporter;
mod nstat;
mod perf_lock;
mod perf_report;
mod perf_row;
mod perf_stat;
mod perf_trace;
mod prompt;
mod rates;
mod softnet;
mod ss;
mod sysctl;
pub mod timestamp;
mod top;
mod ynl;
mod zcrx_bench;

use super::cursor::Cursor;
use super::sheet::Sheet;

pub trait Reader {
    /// Takes a heading or a row that starts at the cursor. After `None` the cursor is put back.
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()>;

    /// Hands in what is still open at the end of the file.
    fn finish(&mut self, _sheet: &mut Sheet) {}
}

macro_rules! formats {
    ($($module:ident::$format:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Format {
            $($format,)*
        }

        pub fn readers() -> Vec<(Format, Box<dyn Reader>)> {
            vec![$((Format::$format, Box::<$module::$format>::default()),)*]
        }
    };
}

// In the order of asking: where two could take a word, the stricter comes first.
formats! {
    softnet::Softnet,
    ss::Ss,
    perf_report::PerfReport,
    prompt::Prompt,
    json::Json,
    node_exporter::NodeExporter,
    ip_link::IpLink,
    ifconfig::Ifconfig,
    net_dev::NetDev,
    rates::Rates,
    ethtool_sizes::EthtoolSizes,
    ethtool::Ethtool,
    sysctl::Sysctl,
    nstat::Nstat,
    netstat::Netstat,
    dropwatch::Dropwatch,
    log::Log,
    top::Top,
    interrupts::Interrupts,
    lscpu::Lscpu,
    iperf2::Iperf2,
    iperf3::Iperf3,
    kperf::Kperf,
    zcrx_bench::ZcrxBench,
    mpstat::Mpstat,
    perf_lock::PerfLock,
    perf_trace::PerfTrace,
    ftrace::Ftrace,
    perf_stat::PerfStat,
    ethtool_stats::EthtoolStats,
    named::Named,
    folded::Folded,
    timestamp::Timestamp,
}

impl Format {
    /// Whether its output has lines that are of no use, and that rxsim need not report.
    pub fn has_other_lines(self) -> bool {
        use Format::*;
        !matches!(
            self,
            Softnet | Nstat | NetDev | EthtoolStats | Named | Dropwatch | Log | Prompt | Timestamp
        )
    }

    /// Whether it lists functions, whose names tell of drops and errors that need not have happened.
    pub fn is_profile(self) -> bool {
        use Format::*;
        matches!(self, PerfReport | PerfLock | PerfTrace | Ftrace | Folded)
    }
}
