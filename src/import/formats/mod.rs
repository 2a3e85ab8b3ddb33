//! A reader for each tool's output.

mod ethtool;
mod ethtool_json;
mod ethtool_sizes;
mod ethtool_stats;
pub mod failure;
mod folded;
mod ftrace;
mod interrupts;
mod ip_link;
mod iperf3;
mod iperf3_command;
mod iperf3_json;
mod json;
mod kperf;
mod loose_json;
mod lscpu;
mod mpstat;
mod nstat;
mod perf_lock;
mod perf_report;
mod perf_row;
mod perf_stat;
mod perf_trace;
mod prompt;
mod softnet;
mod ss;
mod sysctl;
mod timestamp;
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
    ip_link::IpLink,
    ethtool_sizes::EthtoolSizes,
    ethtool::Ethtool,
    sysctl::Sysctl,
    nstat::Nstat,
    interrupts::Interrupts,
    lscpu::Lscpu,
    iperf3::Iperf3,
    kperf::Kperf,
    zcrx_bench::ZcrxBench,
    mpstat::Mpstat,
    perf_lock::PerfLock,
    perf_trace::PerfTrace,
    ftrace::Ftrace,
    perf_stat::PerfStat,
    ethtool_stats::EthtoolStats,
    folded::Folded,
    timestamp::Timestamp,
}
