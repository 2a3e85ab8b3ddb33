//! `rxsim list`.

use super::common::{self, Status};
use crate::error::Result;
use crate::report::reference::list::Listing;

/// List the built-in scenarios and drivers
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Print one JSON object in place of the tables
    #[arg(long)]
    json: bool,
}

const EXAMPLES: &str = "\
Examples:
  rxsim list
  rxsim list --json";

pub fn main(args: Args) -> Result<Status> {
    let listing = Listing::load()?;
    if args.json {
        common::print_json(&listing.json())?;
    } else {
        common::print(listing)?;
    }
    Ok(Status::Done)
}
