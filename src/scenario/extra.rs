//! Costs of a user's own: `[extra]` adds cycles to any operation, as a patch or a BPF hook would.

use std::sync::LazyLock;

use super::costs::{Amount, Op};
use super::{COST_KIND, Key, Kind, Settings, Value};
use crate::units::Cycles;

/// The `name` of a cost that has none of its own.
const UNNAMED: &str = "auto";

static TEXTS: LazyLock<Vec<[(String, String); 3]>> = LazyLock::new(|| {
    let texts = |op: &Op| {
        let (name, meaning) = (op.name(), op.meaning());
        [
            (format!("extra.{name}.cycles"), format!("Cycles of your own for {meaning}.")),
            (format!("extra.{name}.remote"), "Cycles on top when it is remote.".to_owned()),
            (format!("extra.{name}.name"), "What a profile calls those cycles.".to_owned()),
        ]
    };
    Op::ALL.iter().map(texts).collect()
});

/// The `cycles`, `remote` and `name` of each operation.
pub(super) static KEYS: LazyLock<Vec<[Key; 3]>> = LazyLock::new(|| {
    let key = |(name, meaning): &'static (String, String), kind, default| Key {
        name,
        kind,
        words: &[],
        default,
        meaning,
    };
    let keys = |[cycles, remote, name]: &'static [_; 3]| {
        [key(cycles, COST_KIND, "0"), key(remote, COST_KIND, "0"), key(name, Kind::Text, UNNAMED)]
    };
    TEXTS.iter().map(keys).collect()
});

#[derive(Clone, Debug, PartialEq)]
pub struct Extra {
    pub op: Op,
    /// Its name in a profile.
    pub symbol: String,
    pub amount: Amount,
}

impl Extra {
    /// From the values of an operation's three keys, unless it is free.
    pub(super) fn new(op: Op, [cycles, remote, name]: [&Value; 3]) -> Option<Self> {
        let [cycles, remote] = [cycles, remote].map(|one| Cycles(one.number().unwrap_or(0.0)));
        let amount = Amount { cycles, remote };
        (amount != Amount::default()).then(|| match name.to_string() {
            name if name == UNNAMED => Self { op, symbol: format!("extra.{}", op.name()), amount },
            symbol => Self { op, symbol, amount },
        })
    }
}

impl Settings {
    /// The cost of each operation: the sum of the costs that it pays, and the user's own.
    pub fn op_costs(&self) -> [Amount; Op::COUNT] {
        let mut op_costs = self.costs.by_op();
        for Extra { op, amount, .. } in &self.extras {
            op_costs[*op as usize].cycles.0 += amount.cycles.0;
            op_costs[*op as usize].remote.0 += amount.remote.0;
        }
        let scale = self.remote_scale();
        op_costs.map(|amount| Amount { remote: Cycles(amount.remote.0 * scale), ..amount })
    }

    /// The cycles that the user adds to each `op`.
    pub fn extra_cycles(&self, op: Op) -> Cycles {
        self.extras.iter().find(|one| one.op == op).map_or(Cycles(0.0), |one| one.amount.cycles)
    }
}
