//! Asks what hardware GRO changes: `cargo run --release --example compare`.

use rxsim::{Error, Scenario, compare, predict};

fn main() -> Result<(), Error> {
    let host = Scenario::load("talk/devmem-2cpu-swgro")?;
    let comparison = compare(&predict(&host), &predict(&host.with("nic.gro", "hw")?));
    for metric in ["throughput_gbps", "cpu.total_pct"] {
        match comparison.difference(metric).filter(|change| change.is_significant()) {
            Some(change) => println!("{metric}: {:+.1}", change.mean()),
            None => println!("{metric}: within the noise"),
        }
    }
    Ok(())
}
