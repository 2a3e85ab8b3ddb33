#!/usr/bin/env bash
# Builds the wheel, and installs it into .venv with the program.
#
# Usage: scripts/python.sh [check]
# With `check` it also lints the module, and tests it outside the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD

[ -x .venv/bin/pip ] || python3 -m venv .venv
export PATH=$root/.venv/bin:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

pip install --quiet maturin pandas
maturin build --quiet --release --out "$scratch"
pip install --quiet --force-reinstall --no-deps "$scratch"/rxsim-*-abi3-*.whl
[ "${1:-}" = check ] || exit 0

pip install --quiet ruff mypy pandas-stubs pytest
ruff check python
ruff format --check python
mypy --strict python/rxsim
cd "$scratch"
python -m mypy.stubtest rxsim._rxsim
cp "$root"/python/tests/*.py .
RXSIM_CHECKOUT=$root pytest --quiet
