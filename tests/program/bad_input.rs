//! What holds for every command that takes a scenario.

use crate::site::{SCENARIO, Site, assert_has};

/// Each takes the scenario as its last argument, and writes a report.
const COMMANDS: [&str; 5] = [
    "run",
    "sweep",
    "explain",
    "compare --with nic.gro=hw",
    "plan --target throughput_gbps>=0 --minimize nic.rx_ring=512,1024",
];

#[test]
fn a_bad_scenario_or_folder_exits_2_with_its_cause() {
    let site = Site::new();
    site.write("binary.toml", [0x7f, b'E', b'L', b'F', 0, 0xff]);
    site.write("cycle.toml", "extends = 'cycle.toml'");
    site.write("large.toml", "#".repeat(2 << 20));
    for command in COMMANDS {
        for (rest, cause) in [
            ("binary.toml", "binary"),
            ("cycle.toml", "cycle"),
            ("large.toml", "limit of 1MiB"),
            ("missing.toml", "no file missing.toml"),
            ("host.toml --set nic.queues=0", "1 to 512"),
            ("host.toml --set link.rtt=NaN", "link.rtt"),
            ("host.toml --set run.duration=1e9s", "600s"),
            ("host.toml --out host.toml/inside", "cannot create the folder"),
        ] {
            site.refuses(&format!("{command} {rest}"), cause);
        }
    }
}

#[test]
fn a_refusal_passes_no_control_codes_to_the_terminal() {
    let site = Site::new();
    for command in COMMANDS {
        for rest in ["host.toml --set \x1b[2J=1", "host.toml --out host.toml/\x1b[2J"] {
            let message = site.run(&format!("{command} {rest}"), 2).err;
            assert!(message.contains("[2J") && !message.contains('\x1b'), "{message:?}");
        }
    }
}

#[test]
fn a_name_never_becomes_markup() {
    let site = Site::new();
    let markup = "'</text><img src=x>'";
    site.write("<img y>.toml", format!("name = {markup}\ndescription = {markup}\n{SCENARIO}"));
    for (at, command) in COMMANDS.iter().enumerate() {
        site.run(&format!("{command} '<img y>.toml' --out out-{at}"), 0);
        assert_has(&site.read(&format!("out-{at}/report.html")), "&lt;img");
        let files = site.files(&format!("out-{at}"));
        for file in files.iter().filter(|file| file.ends_with(".svg") || file.ends_with(".html")) {
            assert!(!site.read(&format!("out-{at}/{file}")).contains("<img"), "{command}: {file}");
        }
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let site = Site::new();
    for command in COMMANDS.iter().chain(&["show"]) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = site.command(&format!("{command} host.toml --json"));
        let errors = crate::site::expect(command.stdout(writer).output().unwrap(), 0).err;
        assert!(!errors.contains("error") && !errors.contains(['\r', '\x1b']), "{errors:?}");
    }
}
