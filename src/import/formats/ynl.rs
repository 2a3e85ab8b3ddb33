//! ynl's `page-pool-get` and `page-pool-stats-get`, as Python prints them or as JSON.

use std::collections::BTreeMap;

use serde_json::Value;

use super::loose_json::{Object, is_cut};
use crate::import::clean::excerpt;
use crate::import::facts::{Command, Counts, Owner, Pool, PoolDump, PoolRole};
use crate::import::sheet::Sheet;

#[derive(Default)]
pub struct Ynl {
    dump: PoolDump,
}

impl Ynl {
    pub fn read(&mut self, object: &Object, sheet: &mut Sheet) -> Option<()> {
        statistics(object, sheet).or_else(|| self.pool(object, sheet))
    }

    fn pool(&mut self, object: &Object, sheet: &mut Sheet) -> Option<()> {
        let get = |key: &str| object.get(key).or_else(|| object.get(&key.replace('-', "_")));
        let number = |key: &str| get(key).and_then(Value::as_u64);
        // `queue-get` has an id and a NAPI too, but no pages.
        let (id, inflight) = (number("id")?, number("inflight")?);
        let provider = [("dmabuf", "devmem"), ("io-uring", "zcrx")]
            .into_iter()
            .find_map(|(key, api)| get(key).map(|_| api));
        sheet.records += 1;
        self.dump.pools.push(Pool {
            id,
            ifindex: number("ifindex"),
            napi_id: number("napi-id"),
            inflight: Some(inflight),
            inflight_bytes: number("inflight-mem"),
            provider,
            role: None,
            detached: get("detach-time").is_some(),
        });
        Some(())
    }

    pub fn mark_cut(&mut self) {
        self.dump.incomplete |= !self.dump.pools.is_empty();
    }

    pub fn end_dump(&mut self, sheet: &mut Sheet) {
        let mut dump = std::mem::take(&mut self.dump);
        if dump.pools.is_empty() {
            return;
        }
        // For each NAPI instance: its pools, and whether one of them has a provider.
        let mut queues: BTreeMap<u64, (usize, bool)> = BTreeMap::new();
        for pool in dump.pools.iter().filter(|pool| !pool.detached) {
            if let Some(napi) = pool.napi_id {
                let (pools, provided) = queues.entry(napi).or_default();
                *pools += 1;
                *provided |= pool.provider.is_some();
            }
        }
        for pool in dump.pools.iter_mut().filter(|pool| !pool.detached) {
            pool.role = match pool.napi_id.and_then(|napi| queues.get(&napi)) {
                _ if pool.provider.is_some() => Some(PoolRole::Payload),
                Some((_, true)) => Some(PoolRole::Header),
                Some((1, false)) if !dump.incomplete => Some(PoolRole::Payload),
                _ => None,
            };
        }
        sheet.facts.page_pools.push(PoolDump {
            file: sheet.file.clone(),
            queues: queues.len(),
            ..dump
        });
    }
}

fn statistics(object: &Object, sheet: &mut Sheet) -> Option<()> {
    let values: Counts = object
        .iter()
        .filter(|(key, _)| key.starts_with("alloc-") || key.starts_with("recycle-"))
        .filter_map(|(key, value)| Some((excerpt(key), value.as_u64()?)))
        .collect();
    (!values.is_empty()).then_some(())?;
    let info = object.get("info").unwrap_or(&Value::Null);
    let Some(id) = info["id"].as_u64() else {
        sheet.warn("page pool counters whose pool id is cut off are left out");
        return Some(());
    };
    let ifindex = info["ifindex"].as_u64();
    let owner = Owner { pool: Some(id), ifindex, ..Owner::new(Command::PoolStatistics, None) };
    let index = sheet.snapshot(owner, values);
    if is_cut(object) {
        sheet.facts.counters[index].incomplete = true;
        sheet.warn(format!("the counters of page pool {id} are incomplete"));
    }
    Some(())
}
