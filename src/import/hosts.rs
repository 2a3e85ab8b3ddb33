//! Chooses one host among those that prompts and labels name.

use std::collections::{BTreeMap, BTreeSet};

use super::facts::{Command, Facts};
use super::signs::{burden, outweighs};
use super::warnings::Warnings;
use crate::warning::WarningCode;

/// Leaves in `facts` only the chosen host's parameters and CPUs. Others keep their counters and their name.
///
/// Benchmarks and sockets stay too, since the sender's say something of the receiver.
pub fn choose(facts: &mut Facts, follows_loss: bool, warnings: &mut Warnings) {
    let mut hosts: BTreeMap<&String, (BTreeSet<Command>, f64)> = BTreeMap::new();
    for block in &facts.parameters {
        block
            .host
            .iter()
            .for_each(|host| _ = hosts.entry(host).or_default().0.insert(block.command));
    }
    for snapshot in &facts.counters {
        if let Some(host) = &snapshot.owner.host {
            let (commands, lost) = hosts.entry(host).or_default();
            commands.insert(snapshot.owner.command);
            *lost = lost.max(burden(snapshot));
        }
    }
    for host in facts.cpu_use.iter().flat_map(|table| &table.host) {
        hosts.entry(host).or_default();
    }
    let fullest = hosts.iter().rev().max_by_key(|(_, (commands, _))| commands.len());
    let worst = hosts.iter().max_by(|a, b| a.1.1.total_cmp(&b.1.1));
    let Some((fullest, worst)) = fullest.zip(worst) else { return };
    let is_worst = follows_loss && outweighs(worst.1.1, fullest.1.1);
    let chosen = Some(String::clone(if is_worst { worst.0 } else { fullest.0 }));
    if hosts.len() > 1 {
        let names = Vec::from_iter(hosts.keys().take(12).map(|name| name.as_str())).join(", ");
        let used = chosen.as_deref().unwrap_or_default();
        let text = format!("the files describe several hosts ({names}); using {used}");
        warnings.add(WarningCode::InputConflict, text);
    }
    let is_own = |host: &Option<String>| host.is_none() || *host == chosen;
    facts.parameters.retain(|block| is_own(&block.host));
    facts.cpu_use.retain(|table| is_own(&table.host));
    facts.tasks.retain(|task| is_own(&task.host));
    for snapshot in &mut facts.counters {
        snapshot.owner.host.take_if(|host| Some(&*host) == chosen.as_ref());
    }
}
