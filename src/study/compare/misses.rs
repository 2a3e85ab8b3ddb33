//! The model's known misses that bear on a comparison.

use std::sync::LazyLock;

use serde::Deserialize;

use super::Comparison;
use crate::scenario::builtin;
use crate::study::expr::{Expr, Reading};
use crate::study::judge::Figures;

#[derive(Deserialize)]
struct Known {
    miss: Vec<Miss>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Miss {
    differs: Vec<String>,
    r#where: String,
    text: String,
}

static KNOWN: LazyLock<Vec<Miss>> = LazyLock::new(|| {
    builtin::read_toml("cases/misses/known.toml").map_or(Vec::new(), |known: Known| known.miss)
});

impl Comparison {
    pub fn known_misses(&self) -> Vec<String> {
        let differs = |name: &String| self.settings.iter().any(|(key, _)| key == name);
        let holds = |condition: Expr| {
            let mut sides = self.sides.iter().filter_map(|side| side.prediction.as_deref());
            sides
                .any(|one| condition.holds(&Figures::of(&one.estimate, one.limit()), Reading::Mean))
        };
        let applies = |miss: &&Miss| {
            (miss.differs.is_empty() || miss.differs.iter().any(differs))
                && Expr::parse(&miss.r#where).is_ok_and(holds)
        };
        KNOWN.iter().filter(applies).map(|miss| miss.text.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::find_key;

    #[test]
    fn each_names_keys_that_exist() {
        assert!(!KNOWN.is_empty());
        for miss in KNOWN.iter() {
            assert!(Expr::parse(&miss.r#where).unwrap().is_about_keys());
            assert!(miss.differs.iter().all(|name| find_key(name).is_ok()));
        }
    }
}
