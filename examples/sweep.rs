//! Sweeps the udmabuf's size: `cargo run --release --example sweep`.

use rxsim::{Error, Scenario, sweep};

fn main() -> Result<(), Error> {
    let host = Scenario::load("talk/devmem-2cpu-swgro")?.with("app.hold", "1ms")?;
    for point in sweep(&host, &["memory.size=16MiB..64MiB:x2"])? {
        let (size, prediction) = (&point.settings()[0].1, point.prediction()?);
        let limit = prediction.bottleneck().name();
        println!("{size}: {:.1} Gbit/s, limited by {limit}", prediction.throughput_gbps());
    }
    Ok(())
}
