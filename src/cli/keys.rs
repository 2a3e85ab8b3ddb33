//! `rxsim keys`.

use super::common::{self, Status};
use crate::error::Result;
use crate::report::reference::keys::Glossary;

/// List every key with its default, unit and meaning, and the costs and metrics
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Keep only those whose name or meaning has this word
    word: Option<String>,
    /// Print one JSON object in place of the text
    #[arg(long)]
    json: bool,
}

const EXAMPLES: &str = "\
Examples:
  rxsim keys
  rxsim keys gro
  rxsim keys metrics
  rxsim keys costs --json";

pub fn main(args: Args) -> Result<Status> {
    let glossary = Glossary::search(args.word.as_deref().unwrap_or(""))?;
    if args.json {
        common::print_json(&glossary.json())?;
    } else {
        common::print(glossary)?;
    }
    Ok(Status::Done)
}
