//! `rxsim merge`.

use std::path::PathBuf;

use super::common::{Options, Status};
use super::sweep::conduct::{self, Gates};
use crate::error::{Error, Result};
use crate::study::sweep::Parts;

const EXAMPLES: &str = "\
Examples:
  rxsim sweep capacity --shard 0/2 --out part-0
  rxsim sweep capacity --shard 1/2 --out part-1
  rxsim merge part-0 part-1 --out capacity
  rxsim merge part-* --baseline output/before --out output/after";

/// Join the parts that `sweep --shard` made, and apply the sweep's checks
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The folder of each shard, in any order
    #[arg(value_name = "DIR", required = true)]
    parts: Vec<PathBuf>,
    #[command(flatten)]
    gates: Gates,
    #[command(flatten)]
    options: Options,
}

pub fn main(Args { parts, gates, options }: Args) -> Result<Status> {
    options.start_threads()?;
    let (parts, mut sweep) = Parts::open(&parts)?;
    sweep.checks.extend(gates.checks()?);
    let folder = conduct::folder(&options, &sweep);
    if parts.include(&folder) {
        let name = folder.display();
        return Err(Error::new(format!("{name} is one of the parts; give another --out")));
    }
    let gates = gates.open(&sweep, &folder)?;
    conduct::conduct(sweep, gates, Some(parts), &folder, &options)
}
