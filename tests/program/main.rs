//! The program as a user runs it. One crate, since each more would be linked anew.

mod bad_input;
mod calibrate;
mod compare;
mod diagnose;
mod docs;
mod evidence;
mod explain;
mod files;
mod import;
mod judge;
mod measure;
mod plan;
mod plan_margins;
mod ranges;
mod run;
mod scenario_commands;
mod servers;
mod site;
mod sweep_checks;
mod sweep_cluster;
mod sweep_gates;
mod sweep_results;
mod sweep_resume;
mod traps;
mod upgrade;
mod verdicts;
