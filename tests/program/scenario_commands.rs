//! `list`, `show`, `keys`, `schema` and `completions`, as a user runs them.

use assert_cmd::Command;
use regex_lite::Regex;
use serde_json::{Value, json};

const FIXTURE: &str = "tests/fixtures/scenario-v1.toml";

fn rxsim(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rxsim"));
    command.args(args);
    command
}

fn stdout(args: &[&str]) -> String {
    String::from_utf8(rxsim(args).assert().success().get_output().stdout.clone()).unwrap()
}

fn stdout_json(args: &[&str]) -> Value {
    serde_json::from_str(&stdout(args)).unwrap()
}

fn refusal(args: &[&str]) -> String {
    String::from_utf8(rxsim(args).assert().code(2).stdout("").get_output().stderr.clone()).unwrap()
}

#[track_caller]
fn assert_matches(text: &str, pattern: &str) {
    assert!(Regex::new(pattern).unwrap().is_match(text), "/{pattern}/ is not in:\n{text}");
}

#[test]
fn a_file_of_version_1_opens() {
    let shown = stdout_json(&["show", FIXTURE, "--json"]);
    let expected = json!({
        "link.rate": "100Gbps", "nic.irq_cores": [2, 3], "nic.gro_max_size": 131_072,
        "nic.hw_gro_timeout": "12500ns", "memory.size": 64 << 20, "driver.packing": "stride",
        "driver.refill_unit": 32, "pool.size": "auto", "nic.header_split": true,
        "costs.put_cmsg.cycles": 70.0, "costs.tcp_recvmsg_dmabuf.remote": 250.0,
        "costs.skb_release_data.cycles": 120.0,
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&shown["scenario"][key], value, "{key}");
    }
    assert_eq!(shown["origins"]["link.mtu"], format!("{FIXTURE}:12"));
    assert_eq!(shown["cost_sources"]["tcp_recvmsg_dmabuf"], "a profile");
    assert_eq!(shown["sweep"][1]["values"], json!(["1", "128"]));
    assert_eq!(shown["checks"][0]["where"], "nic.rx_ring >= 2048");
    // Its mlx5 binds devmem on 6.14, which only a patched one can.
    assert_eq!(shown["warning_codes"], json!(["driver_lacks"]));
}

#[test]
fn show_gives_each_value_its_origin() {
    let text = stdout(&["show", FIXTURE, "--set", "link.mtu=1500"]);
    assert_matches(&text, r"link\.mtu +1500 +--set\n");
    assert_matches(&text, r"link\.rtt +50us +tests/fixtures/scenario-v1\.toml:13\n");
    assert_matches(&text, r"driver\.packing +stride +drivers/mlx5:\d+ \(driver\)\n");
    assert_matches(&text, r"app\.rearm +true +default\n");
    assert_matches(&text, r"costs\.tcp_recvmsg_dmabuf +frag +90\.5 +250 +\S+ +a profile\n");
}

#[cfg(unix)]
#[test]
fn what_show_saves_can_be_piped_back() {
    let saved = stdout(&["show", FIXTURE, "--toml"]);
    rxsim(&["show", "/dev/stdin", "--toml"]).write_stdin(saved.clone()).assert().stdout(saved);
}

#[test]
fn warnings_go_to_standard_error() {
    let run =
        rxsim(&["show", "talk/base", "--set", "nic.rx_ring=16k", "--json"]).assert().success();
    assert_matches(&String::from_utf8_lossy(&run.get_output().stderr), "^warning: .*8128");
}

#[test]
fn bad_input_exits_with_2_and_advice() {
    assert_matches(&refusal(&["show", "capasity"]), "^error: .*did you mean `capacity`");
    assert_matches(&refusal(&["show", "capacity", "--set", "nic.ring=1"]), "`nic.rx_ring`");
    assert_matches(&refusal(&["show", "capacity", "--set", "memory.size=64"]), "64MiB");
    assert_matches(&refusal(&["keys", "rx_rnig"]), "did you mean `rx_ring`");
}

#[test]
fn list_keeps_drivers_apart() {
    assert_matches(&stdout(&["list"]), r"(?s)talk/base +\w.*\nDrivers.*\n +mlx5 +\w");
    let listed = stdout_json(&["list", "--json"]);
    for scenario in listed["scenarios"].as_array().unwrap() {
        rxsim::Scenario::load(scenario["name"].as_str().unwrap()).unwrap();
    }
    assert!(listed["drivers"].as_array().unwrap().iter().any(|driver| driver["name"] == "idpf"));
}

#[test]
fn keys_can_be_searched() {
    let all = stdout(&["keys"]);
    assert_matches(&all, r"link\.rtt = 100us +a time from 1us to 1s\n +The round-trip");
    assert_matches(&all, r"(?s)costs\.put_cmsg +frag.*throughput_gbps +Gbit/s");
    let some = stdout(&["keys", "GRO"]);
    assert!(some.contains("nic.hw_gro_timeout") && !some.contains("link.rtt"));
    let one = stdout_json(&["keys", "link.mtu", "--json"]);
    assert_eq!((&one["keys"][0]["default"], &one["keys"][0]["min"]), (&json!(4148), &json!(576)));
}

/// Applies the few keywords that the schema uses.
fn fits(value: &Value, schema: &Value) -> bool {
    let number = |limit: &Value| value.as_f64().zip(limit.as_f64());
    let fields = || value.as_object().into_iter().flatten();
    schema.as_object().unwrap().iter().all(|(keyword, rule)| match keyword.as_str() {
        "type" => match rule.as_str().unwrap() {
            "object" => value.is_object(),
            "array" => value.is_array(),
            "string" => value.is_string(),
            "boolean" => value.is_boolean(),
            "integer" => value.is_i64(),
            _ => value.is_number(),
        },
        "const" => value == rule,
        "enum" => rule.as_array().unwrap().contains(value),
        "anyOf" => rule.as_array().unwrap().iter().any(|one| fits(value, one)),
        "minimum" => number(rule).is_none_or(|(value, min)| value >= min),
        "maximum" => number(rule).is_none_or(|(value, max)| value <= max),
        "pattern" => {
            Regex::new(rule.as_str().unwrap()).unwrap().is_match(value.as_str().unwrap_or(""))
        }
        "items" => value.as_array().into_iter().flatten().all(|item| fits(item, rule)),
        "properties" => {
            fields().all(|(name, one)| rule.get(name).is_some_and(|rule| fits(one, rule)))
        }
        _ => true,
    })
}

#[test]
fn the_schema_takes_good_files_and_refuses_bad_ones() {
    let schema = stdout_json(&["schema"]);
    let valid = |text: &str| fits(&toml::from_str(text).unwrap(), &schema);
    assert!(valid(&std::fs::read_to_string(FIXTURE).unwrap()));
    assert!(valid(&stdout(&["show", "talk/base", "--toml"])));
    for bad in ["nic.rx_rnig = 1", "nic.queues = 0", "nic.gro = 'lro'", "link.rate = '25GB/s'"] {
        assert!(!valid(bad), "{bad}");
    }
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert_matches(&stdout(&["completions", shell]), "reproduce");
    }
}

#[test]
fn each_help_has_examples() {
    let overview = stdout(&["--help"]);
    let listed = Regex::new(r"(?m)^  ([a-z]+)  ").unwrap();
    let commands: Vec<&str> =
        listed.captures_iter(&overview).map(|line| line.extract::<1>().1[0]).collect();
    assert!(commands.contains(&"plan"), "{overview}");
    for command in commands.into_iter().filter(|command| *command != "help") {
        assert_matches(&stdout(&[command, "--help"]), &format!("(?s)Examples:\n.*rxsim {command}"));
    }
}
