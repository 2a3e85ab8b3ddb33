#!/usr/bin/env bash
# Runs random short scenarios against the audit and the laws. A failure prints the seed that replays it.
#
# One in 500 is a whole host, whose answers are held against each other.
#
# Usage: scripts/stress.sh [COUNT [FIRST_SEED]]
set -euo pipefail
cd "$(dirname "$0")/.."

export RXSIM_CASES=${1:-100000} RXSIM_FIRST=${2:-0}
[[ $RXSIM_CASES$RXSIM_FIRST =~ ^[0-9]+$ ]] || { echo "usage: $0 [COUNT [FIRST_SEED]]" >&2; exit 2; }
# Optimised, but with the model's own assertions and with overflow checks.
cargo test --profile stress --no-default-features --lib stress::random_scenarios -- --nocapture
cargo build --release --locked
RXSIM=$(realpath "${CARGO_TARGET_DIR:-target}/release/rxsim") scripts/check_laws.py $((RXSIM_CASES / 500)) $((RXSIM_FIRST / 500))
echo "$RXSIM_CASES scenarios passed, from seed $RXSIM_FIRST on"
