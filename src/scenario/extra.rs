//! Costs of a user's own: `[extra]` adds cycles to any operation, as a patch or a BPF hook would.

use std::sync::LazyLock;

use super::costs::{Amount, COSTS, Cost, Op};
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
    /// The factors on a cost's local and remote cycles.
    pub fn scales(&self, cost: &Cost) -> [f64; 2] {
        let is_kernel_code = cost.unit != "byte" && !cost.is_senders();
        [if is_kernel_code { self.kernel.overhead } else { 1.0 }, self.remote_scale()]
    }

    /// Each cost and each of the user's own, as this host pays it: its symbol, its operations and its amount.
    pub fn paid_costs(&self) -> impl Iterator<Item = (&str, &[Op], Amount)> {
        let costs = COSTS.iter().zip(&self.costs.0).map(|(cost, amount)| {
            (cost.symbol_on(&self.driver.poll_symbol), cost.ops, amount.scaled(self.scales(cost)))
        });
        costs.chain(self.extras.iter().map(|Extra { op, symbol, amount }| {
            (symbol.as_str(), std::slice::from_ref(op), amount.scaled([1.0, self.remote_scale()]))
        }))
    }

    /// The cost of each operation: the sum of those that it pays.
    pub fn op_costs(&self) -> [Amount; Op::COUNT] {
        let mut op_costs = [Amount::default(); Op::COUNT];
        for (_, ops, amount) in self.paid_costs() {
            for &op in ops {
                op_costs[op as usize].cycles.0 += amount.cycles.0;
                op_costs[op as usize].remote.0 += amount.remote.0;
            }
        }
        op_costs
    }

    /// The cycles that the user adds to each `op`.
    pub fn extra_cycles(&self, op: Op) -> Cycles {
        self.extras.iter().find(|one| one.op == op).map_or(Cycles(0.0), |one| one.amount.cycles)
    }
}
