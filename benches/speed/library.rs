//! The time of each function of the library, on a small host and a large one.

use std::hint::black_box;

use rxsim::{Scenario, compare, explain, plan, predict, sweep};

use crate::packets::{cpu_seconds, scenario};

pub fn functions() {
    println!("Library functions, as CPU against `predict` of the same host");
    for changes in ["", "nic.queues=64 traffic.flows=256 host.cores=512"] {
        println!("  hosts/spr-idpf {changes}");
        let host = scenario("hosts/spr-idpf", changes);
        let base = predict(&host);
        let calls: [(&str, &dyn Fn()); 8] = [
            ("Scenario::load", &|| _ = black_box(Scenario::load("hosts/spr-idpf").unwrap())),
            ("Scenario::with", &|| _ = black_box(host.with("nic.gro", "hw").unwrap())),
            ("bottleneck", &|| _ = black_box(base.clone().bottleneck())),
            ("with_range", &|| _ = black_box(base.clone().with_range())),
            ("compare", &|| _ = black_box(compare(&base, &base))),
            ("sweep of 4", &|| {
                black_box(sweep(&host, &["nic.rx_ring=512..4096:x2"]).unwrap().count());
            }),
            ("plan", &|| {
                black_box(plan(&host, &["throughput_gbps>=40"], &["nic.rx_ring"]).unwrap());
            }),
            ("explain", &|| _ = black_box(explain(&host).unwrap())),
        ];
        let unit = cpu_seconds(|| _ = black_box(predict(&host)));
        for (name, call) in calls {
            let seconds = cpu_seconds(call);
            println!("  {:>6.1} x {seconds:>6.2} s  {name}", seconds / unit);
        }
    }
}
