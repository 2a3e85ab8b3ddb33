//! Which axes a sweep has, when its file and its caller both name some.

use crate::error::{Error, Result};
use crate::scenario::{AxisSpec, Key, find_key};

/// Reads `KEY=VALUES`. `place` stands for it in messages.
pub fn parse(text: &str, place: String) -> Result<AxisSpec> {
    let (keys, values) = text.split_once('=').ok_or_else(|| {
        Error::new(format!("{place}: expected KEY=VALUES, as in nic.rx_ring=512,1024"))
    })?;
    Ok(AxisSpec { keys: keys.to_owned(), values: vec![values.to_owned()], place })
}

fn keys_of(axis: &AxisSpec) -> impl Iterator<Item = &'static Key> {
    axis.keys.split(',').filter_map(|name| find_key(name.trim()).ok())
}

pub fn varies(axis: &AxisSpec, key: &Key) -> bool {
    keys_of(axis).any(|own| own == key)
}

/// The file's axes and then the others. One that is `given` replaces the file's, and a key that is
/// `pinned` removes it.
pub fn join(of_file: &[AxisSpec], given: &[AxisSpec], pinned: &[&Key]) -> Vec<AxisSpec> {
    let overlap = |one: &AxisSpec, other: &AxisSpec| keys_of(one).any(|key| varies(other, key));
    let (mut axes, mut rest) = (Vec::new(), given.to_vec());
    for axis in of_file {
        match rest.iter().position(|other| overlap(other, axis)) {
            Some(at) => axes.push(rest.remove(at)),
            None if pinned.iter().any(|key| varies(axis, key)) => {}
            None if given.iter().any(|other| overlap(other, axis)) => {}
            None => axes.push(axis.clone()),
        }
    }
    axes.extend(rest);
    axes
}
