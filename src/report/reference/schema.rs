//! A JSON Schema for scenario files, with which an editor can complete and check them.
//!
//! It describes the usual spellings. The loader takes more, and checks what a schema cannot.

use serde_json::{Map, Value as Json, json};

use super::keys::paid_for;
use crate::scenario::costs::{COSTS, Op};
use crate::scenario::{COST_KIND, FORMAT_VERSION, Key, Kind, builtin, sections};

const NUMBER: &str = r"^ *\+?[0-9._]+([eE][-+]?[0-9]+)? *";

pub fn schema() -> Json {
    let mut properties = Map::new();
    let mut add = |name: &str, schema: Json| properties.insert(name.to_owned(), schema);
    add("version", json!({"description": "The version of the format.", "const": FORMAT_VERSION}));
    add(
        "extends",
        json!({
            "description": "A built-in scenario, or a path relative to this file. Of a list, the last wins.",
            "anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}],
            "default": builtin::ROOT,
            "examples": builtin::scenarios(),
        }),
    );
    add("name", json!({"description": "What reports call the scenario.", "type": "string"}));
    add("description", json!({"description": "One line about it.", "type": "string"}));
    for (section, keys) in sections() {
        add(section, table(keys.iter().map(|key| (key.field(), key_schema(key)))));
    }
    add("costs", costs());
    add("extra", extras());
    add(
        "uncertain",
        json!({
            "description": "What is not known: keys or families of costs, each with a range such as \"50us..200us\" or \"±10%\".",
            "type": "object",
        }),
    );
    add(
        "sweep",
        json!({
            "description": "The keys to vary, each with an array or a range such as \"512..4096:x2\".",
            "type": "object",
        }),
    );
    add("check", json!({"type": "array", "items": check()}));
    let texts = |description| json!({"description": description, "type": ["string", "array"], "items": {"type": "string"}});
    add(
        "plan",
        table([
            ("target", texts("What `rxsim plan` must meet, as in \"step.p99_us <= 1ms\".")),
            ("minimize", texts("The keys to keep small, the most important first.")),
        ]),
    );
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "rxsim scenario",
        "type": "object",
        "additionalProperties": false,
        "properties": properties,
    })
}

/// An object with these properties and no others.
fn table<'a>(properties: impl IntoIterator<Item = (&'a str, Json)>) -> Json {
    let properties: Map<_, _> =
        properties.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect();
    json!({"type": "object", "additionalProperties": false, "properties": properties})
}

fn key_schema(key: &Key) -> Json {
    let mut forms = forms(key.kind);
    if key.takes_bare_microseconds() {
        forms.push(json!({"type": "number", "minimum": 0}));
    }
    if key.name.ends_with("_per_s") {
        forms.push(json!({"type": "string", "pattern": format!("{NUMBER}[kKM](/s)? *$")}));
    }
    if !key.words.is_empty() {
        forms.insert(0, json!({"enum": key.words}));
    }
    let default = match key.kind {
        Kind::Size(..) => Some(key.default.into()),
        _ => key.parse(key.default).ok().map(|value| value.to_json()),
    };
    json!({
        "description": format!("{} It takes {}.", key.meaning, key.accepts()),
        "default": default,
        "anyOf": forms,
    })
}

/// The ways in which a value of this kind is written.
fn forms(kind: Kind) -> Vec<Json> {
    let quantity = |unit: &str| json!({"type": "string", "pattern": format!("{NUMBER}{unit} *$")});
    let integer = |min: u64, max: u64| json!({"type": "integer", "minimum": min, "maximum": max});
    match kind {
        Kind::Flag => vec![json!({"type": "boolean"}), json!({"enum": ["on", "off", "yes", "no"]})],
        Kind::Count(min, max) => vec![integer(min, max), quantity("([kKmMgG]i?)?")],
        Kind::Number(min, max) => {
            vec![json!({"type": "number", "minimum": min, "maximum": max}), quantity("%?")]
        }
        Kind::Size(min, max) => vec![integer(min.0, max.0), quantity("([kKmMgGtT][iI]?)?[bB]?")],
        Kind::Time(..) => vec![quantity("[pnuµμmPNUM]?[sS](ecs?)?"), json!({"const": 0})],
        Kind::Rate(..) => vec![quantity("([kKmMgGtT]|[kKmMgGtT]?b(it)?(ps|/s)?)")],
        Kind::Clock(..) => vec![quantity("([kKmMgG]|[kKmMgG]?[hH][zZ])")],
        Kind::Choice => Vec::new(),
        Kind::Text | Kind::Histogram(_) => vec![json!({"type": "string", "minLength": 1})],
        Kind::List(max) | Kind::Counts(max) => vec![
            json!({"type": "array", "minItems": 1, "items": integer(0, max)}),
            json!({"type": "string", "pattern": "^[0-9][-0-9, ]*$"}),
            integer(0, max),
        ],
    }
}

fn costs() -> Json {
    let cycles = json!({"anyOf": forms(COST_KIND)});
    table(COSTS.iter().map(|cost| {
        let full = table([
            ("per", json!({"const": cost.unit})),
            ("cycles", cycles.clone()),
            ("remote", cycles.clone()),
            ("source", json!({"type": "string"})),
        ]);
        let description = format!("Cycles per {}, paid for {}.", cost.unit, paid_for(cost));
        (cost.name, json!({"description": description, "anyOf": [cycles, full]}))
    }))
}

fn extras() -> Json {
    let cycles = json!({"anyOf": forms(COST_KIND)});
    let name = json!({"type": "string"});
    let full = table([("cycles", cycles.clone()), ("remote", cycles.clone()), ("name", name)]);
    let names = Vec::from_iter(Op::ALL.iter().map(|op| op.name()));
    table(names.iter().zip(Op::ALL).map(|(name, op)| {
        let description = format!("Cycles of your own for {}.", op.meaning());
        (name.as_str(), json!({"description": description, "anyOf": [cycles, full]}))
    }))
}

fn check() -> Json {
    let expression = |description| json!({"description": description, "type": "string"});
    let mut check = table([
        ("expect", expression("What must hold, as in \"throughput_gbps >= 100\".")),
        ("where", expression("The points that it applies to, as in \"nic.rx_ring >= 2048\".")),
    ]);
    check["required"] = json!(["expect"]);
    check
}
