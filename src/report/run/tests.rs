use serde_json::Value;

use super::*;
use crate::model::{
    Context, CoreUse, FlowUse, LockSpan, PoolKind, PoolLevel, ProfileRow, QueueUse, StepSpan, Trace,
};
use crate::scenario::Scenario;

/// One second at 3.73 GHz in which `cores` were busy for one and a half seconds in all.
fn prediction(cores: Vec<CoreUse>) -> Prediction {
    let row = |context, symbol: &str, percent| ProfileRow {
        context,
        symbol: symbol.to_owned(),
        percent,
        cycles_per_page: 1.0,
    };
    let mut outcome = Outcome {
        queues: vec![QueueUse::default(); cores.len()],
        flows: vec![FlowUse::default(); cores.len()],
        cores,
        profile: vec![
            row(Context::App, "napi_pp_put_page", 50.0),
            row(Context::Softirq, "napi_pp_put_page", 30.0),
            row(Context::Softirq, "poll;\n", 20.0),
        ],
        window: Window { warmup: Time::ZERO, duration: Time::from_secs(1) },
        ..Outcome::default()
    };
    outcome.metrics[Metric::CpuTotal] = 150.0;
    let scenario = Scenario::from_toml("host.clock = '3.73GHz'\nrun.duration = '1s'").unwrap();
    Prediction::new(&Default::default(), &scenario, vec![outcome])
}

fn core(core: u64, queues: usize, apps: usize) -> CoreUse {
    CoreUse { core, queues, apps, ..CoreUse::default() }
}

#[test]
fn perf_text_names_threads_as_perf_would() {
    let apart = profile::perf_report(&prediction(vec![core(0, 1, 0), core(1, 0, 1)]));
    assert!(
        apart.contains("# Samples: 6K of event 'cycles'\n# Event count (approx.): 5595000000\n")
    );
    assert!(apart.contains("\n    50.00%  app      [kernel.kallsyms]  [k] napi_pp_put_page\n"));
    assert!(apart.contains("\n    30.00%  swapper  [kernel.kallsyms]  [k] napi_pp_put_page\n"));

    let shared = profile::perf_report(&prediction(vec![core(0, 1, 1)]));
    assert!(shared.contains("\n    80.00%  app      [kernel.kallsyms]  [k] napi_pp_put_page\n"));
}

#[test]
fn folded_stacks_count_cycles_with_one_stack_on_a_line() {
    assert_eq!(
        profile::folded(&prediction(Vec::new())),
        "app;napi_pp_put_page 2797500000\nsoftirq;napi_pp_put_page 1678500000\nsoftirq;poll:  1119000000\n"
    );
}

#[test]
fn a_large_host_fits_the_screen_with_its_busiest_core() {
    let mut cores: Vec<CoreUse> = (0..512).map(|number| core(number, 100, 1000)).collect();
    cores[300].busy_pct = [16.0; Context::ALL.len()];
    let screen = answer(&prediction(cores), None, false, true).screen();
    assert!(screen.contains("core 300") && screen.contains("of 512 cores"), "{screen}");
    assert!(screen.lines().count() <= 50, "{screen}");
    assert!(screen.lines().all(|line| line.chars().count() < 100), "{screen}");
}

#[test]
fn a_chrome_trace_has_steps_waits_holds_and_levels() {
    let (queue, pool, core) = (0, PoolKind::Header, 3);
    let [start, requested, granted, released, end] =
        [1000, 1100, 1250, 1300, 2000].map(Time::from_nanos);
    let trace = Trace {
        steps: vec![StepSpan { core, context: Context::App, label: "recvmsg", start, end }],
        locks: vec![LockSpan { queue, pool, core, requested, granted, released, handoff: true }],
        levels: vec![PoolLevel { time: end, queue, pool, cache: 7, ring: 9 }],
        truncated: false,
    };
    let file: Value = serde_json::from_str(&chrome::trace(&trace)).unwrap();
    let events = file["traceEvents"].as_array().unwrap();
    let named = |name: &str| events.iter().find(|event| event["name"] == name).unwrap();
    let span = |name| ["ts", "dur"].map(|field| named(name)[field].as_f64().unwrap());
    let track = |name| {
        let same = |one: &&Value| one["name"] == "thread_name" && one["tid"] == named(name)["tid"];
        events.iter().find(same).unwrap()["args"]["name"].clone()
    };
    assert_eq!((span("recvmsg"), track("recvmsg")), ([1.0, 1.0], "CPU 3".into()));
    let spin = "spin on header lock";
    assert_eq!((span(spin), track(spin)), ([1.1, 0.15], "CPU 3".into()));
    assert_eq!((span("CPU 3"), track("CPU 3")), ([1.25, 0.05], "queue 0 header lock".into()));
    assert_eq!(named("queue 0 header pool")["args"]["ring"], 9);
}
