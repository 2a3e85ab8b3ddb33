//! Writes the reference pages under `docs/`, and checks that they are current.

use std::fs;
use std::path::Path;

use super::keys::paid_for;
use crate::model::Metric;
use crate::scenario::costs::{COSTS, DRIVER_POLL, Op};
use crate::scenario::{COST_KIND, sections};
use crate::warning::WarningCode;

const BLESS: &str = "RXSIM_BLESS=1 cargo test --lib reference";

fn table<const N: usize>(headings: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let line = |cells: [String; N]| {
        format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
    };
    format!(
        "{}|{}\n{}",
        line(headings.map(str::to_owned)),
        "---|".repeat(N),
        rows.map(line).collect::<String>()
    )
}

fn code(text: &str) -> String {
    format!("`{text}`")
}

fn keys_page() -> String {
    let mut page = "# Keys\n\n\
        Every key of a [scenario](scenarios.md) except the [costs](costs.md). `rxsim keys WORD` searches them.\n\
        A driver or a host may replace a default, and `rxsim show SCENARIO` gives the values in force.\n\
        The bounds are rxsim's own limits: a host that [cannot exist](judging.md#the-host-can-exist) still runs.\n"
        .to_owned();
    for (section, keys) in sections() {
        let rows = keys
            .iter()
            .map(|key| [code(key.name), code(key.default), key.accepts(), key.meaning.to_owned()]);
        page += &format!("\n## {section}\n\n");
        page += &table(["Key", "Default", "Accepts", "Meaning"], rows);
    }
    page
}

fn metrics_page() -> String {
    let rows = Metric::ALL
        .iter()
        .map(|metric| [code(metric.name()), metric.unit().to_owned(), metric.meaning().to_owned()]);
    format!(
        "# Metrics\n\n\
         A metric has one name everywhere: in JSON, in `results.csv`, in checks and in targets.\n\
         It is the mean over the replications, and the `_ci95` column is the half-width of its 95% interval.\n\
         Counts are per simulated second, so they do not change with `run.duration`.\n\n{}",
        table(["Metric", "Unit", "Meaning"], rows)
    )
}

fn costs_page() -> String {
    let rows = COSTS
        .iter()
        .map(|cost| [code(cost.name), cost.unit.to_owned(), code(cost.symbol), paid_for(cost)]);
    format!(
        "# Costs\n\n\
         The model counts operations, and a host's [`[costs]` table](scenarios.md#costs) gives their cost in cycles.\n\
         Each cost has two keys, and each takes {COST_KIND}: `costs.NAME.cycles` is always paid, and\n\
         `costs.NAME.remote` is paid on top when the data comes from another CPU.\n\
         `rxsim show hosts/spr-idpf` prints the built-in host's values with their sources.\n\n\
         The symbol is the cost's name in a profile. `{DRIVER_POLL}` stands for `driver.poll_symbol`, and a symbol in\n\
         square brackets is no single kernel function.\n\n{}\n\
         ## Operations\n\n\
         An [`[extra]` table](scenarios.md#trying-a-patch) adds cycles of your own to any of these.\n\n{}",
        table(["Cost", "Per", "Symbol", "Paid for"], rows),
        table(
            ["Operation", "It is"],
            Op::ALL.iter().map(|op| [code(&op.name()), op.meaning().to_owned()])
        )
    )
}

fn warnings_page() -> String {
    let rows = WarningCode::ALL.iter().map(|one| [code(one.name()), one.meaning().to_owned()]);
    format!(
        "# Warnings\n\n\
         In JSON, `warnings` has the texts, and `warning_codes` has the code of each in the same order.\n\
         Test the code in a script: it keeps its meaning, while a text may change. A later release may add codes.\n\n{}",
        table(["Code", "Meaning"], rows)
    )
}

#[test]
fn the_reference_pages_are_current() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs");
    let pages = [
        ("keys.md", keys_page()),
        ("metrics.md", metrics_page()),
        ("costs.md", costs_page()),
        ("warnings.md", warnings_page()),
    ];
    for (name, page) in pages {
        let page = format!("<!-- Generated from the source by `{BLESS}`. -->\n\n{page}");
        let path = docs.join(name);
        if std::env::var_os("RXSIM_BLESS").is_some_and(|value| value == "1") {
            fs::write(&path, &page).unwrap();
        }
        let stored = fs::read_to_string(&path).unwrap_or_default().replace('\r', "");
        assert!(stored == page, "docs/{name} is stale; run `{BLESS}`");
    }
}
