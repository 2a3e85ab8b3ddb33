//! node_exporter's text, under the names of the tools that print the same counters.

use std::collections::BTreeMap;

use nom_openmetrics::Sample;

use super::Reader;
use super::prompt::interface_name;
use crate::import::clean::excerpt;
use crate::import::cursor::Cursor;
use crate::import::facts::{Command, Owner};
use crate::import::sheet::Sheet;

const SAMPLE_MAX: usize = 2000;
/// How a metric's name starts after `node_`, whose counter it is, and how that counter's name starts.
const FAMILIES: [(&str, Command, &str); 7] = [
    ("netstat_", Command::Nstat, ""),
    ("softnet_", Command::Softnet, ""),
    ("network_receive_", Command::NetDev, "rx_"),
    ("network_transmit_", Command::NetDev, "tx_"),
    ("ethtool_received_", Command::Statistics, "rx_"),
    ("ethtool_transmitted_", Command::Statistics, "tx_"),
    ("ethtool_", Command::Statistics, ""),
];
const RENAMED: [(&str, &str); 3] =
    [("times_squeezed", "time_squeeze"), ("drop", "dropped"), ("errs", "errors")];

#[derive(Default)]
pub struct NodeExporter {
    /// A scrape lists each metric for all interfaces before the next.
    open: BTreeMap<Owner, Option<usize>>,
}

impl Reader for NodeExporter {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        if at.has("# TYPE") || at.has("# HELP") {
            return at.take_if(|name| name.contains('_')).map(drop);
        }
        let starts = ["node_", "go_", "process_", "promhttp_"];
        starts.iter().any(|start| at.word().starts_with(start)).then_some(())?;
        // The parser takes a whole line, and this one may have been wrapped.
        let text = at.ahead(SAMPLE_MAX);
        let end = if at.word().contains('{') { text.find('}')? + 1 } else { at.word().len() };
        let name = text.get(..end)?.replace('\n', " ");
        at.skip(end);
        let line = format!("{name} {}\n", at.take_any()?);
        let (_, families) = nom_openmetrics::parser::prometheus(&line).ok()?;
        self.keep(families.first()?.samples.first()?, sheet);
        Some(())
    }
}

impl NodeExporter {
    fn keep(&mut self, sample: &Sample, sheet: &mut Sheet) -> Option<()> {
        let label = |name| Some(excerpt(&sample.labels().iter().find(|it| it.name == name)?.value));
        let (name, value) = (sample.name().strip_prefix("node_")?, sample.number());
        (0.0..2e19).contains(&value).then_some(())?;
        let interface = label("device").and_then(|name| interface_name(&name));
        let (command, name) = FAMILIES.iter().find_map(|(start, command, own)| {
            let name = name.strip_prefix(start)?.trim_end_matches("_total");
            let name = RENAMED.iter().find(|one| one.0 == name).map_or(name, |one| one.1);
            Some((*command, excerpt(&format!("{own}{name}"))))
        })?;
        let name = match command {
            Command::Nstat => name.replacen('_', "", 1),
            Command::Softnet if name == "backlog_len" => return None,
            Command::Softnet => format!("{name}[{}]", label("cpu")?),
            _ => name,
        };
        let owner = Owner { host: label("instance"), ..Owner::new(command, interface) };
        let open = self.open.entry(owner.clone()).or_default();
        sheet.tally(open, (owner, "node_exporter"), name, value as u64);
        Some(())
    }
}
