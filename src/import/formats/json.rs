//! Finds JSON in the text, and hands each object to the tool whose keys it has.

use serde_json::Value;

use super::iperf3_json::Iperf3Json;
use super::perf_stat::Tally;
use super::ynl::Ynl;
use super::{Format, Reader, ethtool_json, ip_link, loose_json, lscpu, mpstat, nstat};
use crate::import::cursor::Cursor;
use crate::import::names::tells_of_loss;
use crate::import::sheet::Sheet;

#[derive(Default)]
pub struct Json {
    iperf3: Iperf3Json,
    ynl: Ynl,
    perf_stat: Tally,
}

impl Reader for Json {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        let document = loose_json::parse(at.rest())?;
        if document.value.is_array() || !sheet.is_active(Format::Json) {
            self.ynl.end_dump(sheet);
            self.perf_stat.close(sheet);
        }
        self.visit(&document.value, sheet);
        // A dump is a list, so a pool that stands alone has lost the start of it.
        if document.cut || !document.value.is_array() {
            self.ynl.mark_cut();
        }
        if document.cut {
            sheet.warn("JSON is cut off or has lines left out; only what is there was read");
        }
        at.skip(document.length);
        Some(())
    }

    fn finish(&mut self, sheet: &mut Sheet) {
        self.iperf3.close(sheet);
        self.ynl.end_dump(sheet);
        self.perf_stat.close(sheet);
    }
}

impl Json {
    fn visit(&mut self, value: &Value, sheet: &mut Sheet) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.visit(item, sheet)),
            Value::Object(object) => {
                let taken = ip_link::read_json(object, sheet)
                    .or_else(|| self.ynl.read(object, sheet))
                    .or_else(|| mpstat::read_json(object, sheet))
                    .or_else(|| nstat::read_json(object, sheet))
                    .or_else(|| lscpu::read_json(object, sheet))
                    .or_else(|| self.perf_stat.read_json(object, sheet))
                    .or_else(|| ethtool_json::read(object, sheet));
                if taken.is_none() {
                    self.iperf3.read(object, sheet);
                    let counts = object.iter().filter(|(_, value)| value.as_u64() > Some(0));
                    for (name, value) in counts.filter(|(name, _)| tells_of_loss(name)) {
                        sheet.unread.doubt(&format!("\"{name}\": {value}"));
                    }
                    // An iperf3 report's start comes first, and the server's copy is no new run.
                    let rest = object
                        .iter()
                        .filter(|(key, _)| !matches!(key.as_str(), "start" | "server_output_json"));
                    for value in object.get("start").into_iter().chain(rest.map(|(_, value)| value))
                    {
                        self.visit(value, sheet);
                    }
                }
            }
            _ => {}
        }
    }
}
