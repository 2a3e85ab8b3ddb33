//! Predicts the talk's host at several ring sizes: `cargo run --release --example ring_size`.

use rxsim::{Error, Scenario, predict};

fn main() -> Result<(), Error> {
    let host = Scenario::load("talk/devmem-2cpu-hwgro")?;
    for ring in ["256", "1024", "4096"] {
        let prediction = predict(&host.with("nic.rx_ring", ring)?);
        let interval = prediction.ci95("throughput_gbps").unwrap_or_default();
        println!("ring {ring}: {:.1} ± {interval:.1} Gbit/s", prediction.throughput_gbps());
        println!("  {}", prediction.reason());
    }
    Ok(())
}
