//! Benchmarks, CPU use, profiles and traces give their right values.

use serde_json::json;

use super::{assert_warns, fixture, read, refusal};
use crate::import::symbol::function_name;

#[test]
fn iperf3_gives_the_receivers_figures() {
    let result = read(fixture("iperf3-json"));
    assert_eq!(
        result["measured"],
        json!({"throughput_gbps": 42.5, "cpu.app_pct": 88.25, "retransmits": 7.0, "sender.cpu_pct": 35.5})
    );
    assert_eq!(
        result["settings"],
        json!({"link.mtu": 9000, "link.ip": "ipv6", "link.rtt": "220us", "traffic.flows": 2,
            "app.read_size": 262144})
    );
    assert_eq!(result["runs"][0]["rtt_us"], 220.0);
}

#[test]
fn iperf3_keys_may_be_sorted() {
    let mut report: serde_json::Value = serde_json::from_str(fixture("iperf3-json")).unwrap();
    report.sort_all_objects();
    assert_eq!(read(report.to_string()), read(fixture("iperf3-json")));
}

#[test]
fn iperf3_knows_which_side_received() {
    let client = fixture("iperf3-json");
    let server = client.replace("connecting_to", "accepted_connection");
    let reverse = |text: &str| text.replace("\"reverse\": 0", "\"reverse\": 1");
    let receiver = |text: &str| read(text)["measured"]["cpu.app_pct"].clone();
    assert_eq!(receiver(&server), 35.5);
    assert_eq!(receiver(&reverse(client)), 35.5);
    assert_eq!(receiver(&reverse(&server)), 88.25);
    assert_eq!(receiver(&client.replace("88.25", "0")), json!(null));
}

#[test]
fn iperf3_survives_an_elision_that_took_brackets_with_it() {
    let text = fixture("iperf3-json");
    let (from, to) = (text.find("\"omitted\"").unwrap(), text.find("\"sum_sent\"").unwrap());
    let result = read(format!("{}\n...\n{}", &text[..from], &text[to..]));
    assert_eq!(result["measured"], read(text)["measured"]);
    assert!(refusal(&text[..from]).contains("no received rate"));
}

#[test]
fn a_long_iperf3_report_is_read_past_the_window() {
    let interval = "{\"sum\": {\"bits_per_second\": 1, \"omitted\": false}},\n".repeat(150_000);
    let text = fixture("iperf3-json");
    let result = read(text.replace("\"intervals\": [", &format!("\"intervals\": [{interval}")));
    assert_eq!(result["measured"], read(text)["measured"]);
}

#[test]
fn iperf3_failures_and_udp_are_named() {
    let failed = r#"{"start": {"connected": []}, "end": {}, "error": "the server is busy"}"#;
    assert!(refusal(failed).contains("iperf3 failed: the server is busy"));
    assert!(refusal(fixture("iperf3-json").replace("TCP", "UDP")).contains("not TCP"));
}

#[test]
fn iperf3_text_takes_the_sum_alone() {
    assert_eq!(
        read(fixture("iperf3"))["measured"],
        json!({"throughput_gbps": 18.4, "cpu.app_pct": 47.5, "retransmits": 5.0, "sender.cpu_pct": 21.0})
    );
}

#[test]
fn kperf_keeps_the_two_ends_apart() {
    let text = fixture("kperf");
    assert_eq!(
        read(text)["measured"],
        json!({"throughput_gbps": 104.25, "cpu.app_pct": 99.5, "cpu.softirq_pct": 64.0,
            "cpu.total_pct": 163.5, "cpu.iowait_pct": 0.0, "retransmits": 3.0, "sender.cpu_pct": 50.0})
    );
    let half = read(text.split("== Target").next().unwrap());
    assert_eq!(
        half["measured"],
        json!({"throughput_gbps": 104.5, "retransmits": 3.0, "sender.cpu_pct": 50.0})
    );
    assert_warns(&half, "sender's");
}

#[test]
fn kperf_sums_connections_and_not_their_shared_cpus() {
    let (connected, report) = fixture("kperf").split_once('\n').unwrap();
    let result = read(format!("{connected}\n{connected}\n{report}{report}"));
    assert_eq!(result["measured"]["throughput_gbps"], 208.5);
    assert_eq!(result["measured"]["cpu.total_pct"], 163.5);
}

#[test]
fn mpstat_takes_the_average_and_counts_iowait_as_idle() {
    let text = fixture("mpstat");
    let result = read(text);
    assert_eq!(
        result["measured"],
        json!({"cpu.app_pct": 32.0, "cpu.softirq_pct": 70.0, "cpu.total_pct": 102.0, "cpu.iowait_pct": 40.0})
    );
    assert_eq!(result["cpu_use"][0]["cpus"][1]["busy"], 32.0);
    assert_eq!(read(text.split("Average").next().unwrap()), result);
    assert_eq!(read(text.replace('.', ",")), result);
}

#[test]
fn runs_that_differ_are_not_merged() {
    let run = |rate, soft| {
        format!(
            "packets=9 (MB=51200), rps=3 (MB/s={rate})\nCPU %usr %sys %soft\n 2 1.00 4.00 {soft}\n"
        )
    };
    assert_eq!(read(run(1024, "20.00"))["measured"]["throughput_gbps"], 8.589934592);
    let result = read(run(1024, "20.00") + &run(2048, "35.00"));
    assert_eq!(result["measured"], json!({"cpu.app_pct": 5.0}));
    assert_eq!(result["cpu_use"][1]["cpus"][0]["busy"], 40.0);
    assert_warns(&result, "throughput_gbps (8.59, 17.18)");
}

#[test]
fn perf_report_gives_own_shares_and_skips_call_graphs() {
    let profile = &read(fixture("perf-report"))["profiles"][0];
    assert_eq!(profile["unit"], "cycles");
    assert_eq!(profile["event_count"], 31_000_000_000u64);
    assert_eq!((&profile["samples"], &profile["seconds"]), (&json!(40_000), &json!(5.00025)));
    assert_eq!(profile["listed_pct"], 45.5);
    assert_eq!(
        profile["rows"][1],
        json!({"symbol": "__pi_memcpy", "function": "memcpy", "command": "rx worker", "cpu": 5,
            "object": "[kernel.kallsyms]", "kernel": true, "self_pct": 33.1, "children_pct": 33.1})
    );
    assert_eq!(profile["rows"][4]["symbol"], "Sink::drain(int, char*)");
}

#[test]
fn perf_report_rows_need_no_header() {
    let text = fixture("perf-report");
    let bare = read(&text[text.find("    61.20%").unwrap()..]);
    assert_eq!(bare["profiles"][0]["rows"], read(text)["profiles"][0]["rows"]);
    assert_eq!(bare["profiles"][0].get("unit"), None);
}

#[test]
fn perf_report_layouts() {
    let row = |text: &str| read(text)["profiles"][0]["rows"][0].clone();
    let after = row("# Overhead Samples Symbol CPU\n 9.50% 77 [k] kfree 112\n");
    assert_eq!((&after["samples"], &after["cpu"]), (&json!(77), &json!(112)));
    let grouped =
        row("# Children Self Pid:Command Symbol\n 9.00% 8.00% 3.00% 2.00% 41:app [k] kfree\n");
    assert_eq!((&grouped["self_pct"], &grouped["thread"]), (&json!(3.0), &json!(41)));
    let verbose = row("# Overhead Command Symbol\n 2.00% app 0xffffffff81001000 k [k] kfree\n");
    assert_eq!(verbose["command"], "app");
    assert!(refusal(" 2.00% ,app ,[k] kfree\n").contains("without -t"));
    let filtered = row("# symbol: kfree\n# Overhead Command\n 0.70% app\n4 a;b;kfree\n2 a;kfree\n");
    assert_eq!((&filtered["symbol"], &filtered["stack_counts"]), (&json!("kfree"), &json!([4, 2])));
    assert!(refusal("# Overhead Command\n 70.00% app\n").contains("no Symbol column"));
}

#[test]
fn perf_top_is_read_from_the_screen_and_from_its_last_refresh() {
    let profile = &read(fixture("perf-top"))["profiles"][0];
    assert_eq!((&profile["unit"], &profile["listed_pct"]), (&json!("nanoseconds"), &json!(23.45)));
    let screen = |share| {
        format!(
            "PerfTop: 9 irqs/sec kernel:99.0% [4000Hz cycles:P], (all, 4 CPUs)\n {share}% [kernel] [k] kfree\n"
        )
    };
    let profiles = &read(screen(5) + &screen(8))["profiles"];
    assert_eq!((&profiles[0]["listed_pct"], &profiles[0]["unit"]), (&json!(8.0), &json!("cycles")));
    assert_eq!(profiles.get(1), None);
}

#[test]
fn folded_stacks_are_summed_by_leaf_and_context() {
    let rows = &read(fixture("folded"))["profiles"][0]["rows"];
    assert_eq!(
        (&rows[0]["function"], &rows[0]["self_pct"]),
        (&json!("rep_movs_alternative"), &json!(50.0))
    );
    assert_eq!(rows[1]["contexts"], json!({"softirq": 20, "receive": 5}));
    assert_eq!(
        (&rows[2]["command"], &rows[2]["contexts"]),
        (&json!("source"), &json!({"send": 25}))
    );
    let spaced = &read("rx worker;Map<int, int>::get;kfree 3\n")["profiles"][0]["rows"][0];
    assert_eq!((&spaced["command"], &spaced["samples"]), (&json!("rx worker"), &json!(3)));
    let count_first = &read("3 read;kfree\n9 read;memcpy\n")["profiles"][0]["rows"][0];
    assert_eq!((&count_first["symbol"], &count_first["samples"]), (&json!("memcpy"), &json!(9)));
}

#[test]
fn symbols_lose_their_decorations() {
    for symbol in [
        "kfree",
        "kfree.isra.0",
        "kfree.part.3.cold",
        "__pi_kfree",
        "kfree+0x1c/0x90",
        "kfree_[k]",
        "kfree [mod]",
    ] {
        assert_eq!(function_name(symbol), "kfree");
    }
    for symbol in ["[unknown]", "__pi_", "a::b(c.d)", ""] {
        assert_eq!(function_name(symbol), symbol);
    }
}

#[test]
fn perf_stat_in_any_locale() {
    let text = fixture("perf-stat");
    let result = read(text);
    assert_eq!(
        result["perf_stat"],
        json!([{"system_wide": false, "elapsed_seconds": 5.0, "cycles": 12.4e9, "task_clock_ms": 4000.0,
            "clock_ghz": 3.1, "events": {"cycles": 12.4e9, "napi:napi_poll": 250e3, "task-clock": 4000.0}}])
    );
    assert_eq!(result["settings"], json!({"host.clock": "3.1GHz"}));
    for group in [".", " ", "\u{202f}"] {
        assert_eq!(read(text.replace(',', "^").replace('.', ",").replace('^', group)), result);
    }
}

#[test]
fn idle_cpus_give_no_clock() {
    let result = read(fixture("perf-stat").replace("process id '3117'", "'system wide'"));
    assert_eq!(result["settings"], json!({}));
    assert_eq!(result["measured"], json!({"napi.polls": 50_000.0}));
}

#[test]
fn perf_stat_sums_intervals_and_cpus() {
    assert_eq!(
        read(fixture("perf-stat-csv"))["perf_stat"],
        json!([{"elapsed_seconds": 1.0003004, "task_clock_ms": 800.0,
            "events": {"skb:consume_skb": 2500.0, "task-clock": 800.0}}])
    );
    for text in [
        "CPU0 1,000 cycles\nCPU1 500 cycles\n",
        "# time counts unit events\n1.000000001 1000 cycles\n2.000000002 500 cycles\n",
        r#"{"counter-value" : "1500.000000", "unit" : "", "event" : "cycles"}"#,
    ] {
        assert_eq!(read(text)["perf_stat"][0]["cycles"], 1500.0, "{text}");
    }
}

#[test]
fn system_calls_stay_with_their_thread() {
    let threads = &read(fixture("perf-trace"))["syscalls"];
    assert_eq!(
        threads[0]["calls"]["recvmsg"],
        json!({"calls": 24000, "errors": 130, "total_ms": 3120.5})
    );
    assert_eq!(
        (&threads[1]["thread"], &threads[1]["calls"]["recvmsg"]["calls"]),
        (&json!(3118), &json!(22))
    );
}

#[test]
fn lock_waits_are_in_one_unit() {
    let rows = &read(fixture("perf-lock"))["lock_contention"];
    assert_eq!(rows[0]["wait_total_us"], 1.22e6);
    assert_eq!(
        (&rows[1]["function"], &rows[1]["wait_mean_us"]),
        (&json!("__xa_alloc"), &json!(0.78))
    );
}

#[test]
fn ftrace_times_lose_the_tracers_share() {
    let trace = &read(fixture("ftrace"))["ftrace"][0];
    // The quickest leaf takes 0.2, and the leanest caller 0.5 with two callees.
    assert_eq!(
        (&trace["overhead_inside_us"], &trace["overhead_outside_us"]),
        (&json!(0.2), &json!(0.15))
    );
    assert_eq!(
        trace["functions"]["gro_receive_skb"],
        json!({"calls": 1, "raw_us": 11.05, "self_raw_us": 10.35, "self_corrected_us": 10.0})
    );
    assert_eq!(trace["functions"]["page_pool_alloc_netmems"]["self_corrected_us"], 0.4);
    assert_eq!(trace["incomplete"], json!(["napi_poll_all"]));
}

#[test]
fn ftrace_gives_no_time_to_a_call_whose_end_was_left_out() {
    let line =
        |time: &str, body: &str| format!("app-7 [002] 1.5: funcgraph_entry: {time} |  {body}\n");
    let text = line("", "outer() {") + &line("", "  inner() {") + "...\n" + &line("9.000 us", "}");
    let result = read(text);
    assert_eq!(result["ftrace"][0]["functions"], json!({"outer": {"calls": 1, "raw_us": 9.0}}));
    assert_warns(&result, "not corrected");
}
