//! Runs the program in an empty folder, on a scenario short enough to sweep.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_rxsim");
pub const SCENARIO: &str = r#"
version = 1
extends = "talk/devmem-2cpu-swgro"

[run]
warmup = "3ms"
duration = "5ms"
replications = 2
"#;

/// A folder that holds `host.toml`.
pub struct Site(tempfile::TempDir);

pub struct Printed {
    pub out: String,
    pub err: String,
}

pub fn expect(output: Output, code: i32) -> Printed {
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(code), "{out}{err}");
    Printed { out, err }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}

pub fn number(value: &serde_json::Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

pub fn warns(result: &serde_json::Value, code: &str) -> bool {
    result["warning_codes"].as_array().unwrap().iter().any(|one| one == code)
}

impl Site {
    pub fn new() -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        site.write("host.toml", SCENARIO);
        site
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn edit(&self, name: &str, from: &str, to: &str) {
        let text = self.read(name);
        assert_has(&text, from);
        self.write(name, text.replacen(from, to, 1));
    }

    /// `line` is split as a shell would.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command.args(shlex::split(line).unwrap()).current_dir(self.0.path());
        command
    }

    /// Runs a shell script in which `$0` is the program.
    pub fn shell(&self, script: &str, code: i32) -> Printed {
        let mut shell = Command::new("sh");
        expect(
            shell.args(["-c", script, PROGRAM]).current_dir(self.0.path()).output().unwrap(),
            code,
        )
    }

    /// Stands in for sbatch: runs the job, its last argument, at once for each of two tasks.
    /// Returns what must go before a command to use it.
    pub fn mock_sbatch(&self) -> &'static str {
        self.write(
            "sbatch",
            "#!/bin/sh\necho \"$*\" >>calls\nfor job; do :; done\n\
             for task in 0 1; do SLURM_ARRAY_TASK_ID=$task sh \"$job\" >&2; done\necho '41;cluster'\n",
        );
        "chmod +x sbatch; PATH=$PWD:$PATH"
    }

    pub fn run(&self, line: &str, code: i32) -> Printed {
        expect(self.command(line).output().unwrap(), code)
    }

    pub fn json(&self, line: &str, code: i32) -> serde_json::Value {
        serde_json::from_str(&self.run(&format!("{line} --json"), code).out).unwrap()
    }

    #[track_caller]
    pub fn refuses(&self, line: &str, cause: &str) {
        assert_has(&self.run(line, 2).err, cause);
    }

    pub fn results(&self, folder: &str) -> String {
        self.read(&format!("{folder}/results.csv"))
    }

    pub fn rows(&self, folder: &str) -> Vec<BTreeMap<String, String>> {
        let text = self.results(folder);
        csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
    }

    /// The names in a folder, in order.
    pub fn files(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<String> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}
