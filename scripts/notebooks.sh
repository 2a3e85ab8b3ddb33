#!/usr/bin/env bash
# Builds rxsim, sets up Python in .venv, and opens the notebooks in JupyterLab.
#
# Usage: scripts/notebooks.sh [check]
# RXSIM names a program to use in place of a new build.
# With `check` it lints and runs them instead, and leaves the results in output/notebooks/.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ -z "${RXSIM:-}" ]; then
    cargo build --release --locked
    export RXSIM=${CARGO_TARGET_DIR:-$PWD/target}/release/rxsim
fi
# The notebooks run in their own folder.
case $RXSIM in */*) RXSIM=$(realpath "$RXSIM") ;; esac
[ -x .venv/bin/pip ] || python3 -m venv .venv
export PATH=$PWD/.venv/bin:$PATH

if [ "${1:-}" != check ]; then
    pip install --quiet -r notebooks/requirements.txt jupyterlab
    exec jupyter lab notebooks
fi

pip install --quiet -r notebooks/requirements.txt ruff mypy nbconvert
ruff check notebooks
ruff format --check notebooks
mypy --strict notebooks/*.py
jupyter nbconvert --to notebook --execute --output-dir output/notebooks notebooks/*.ipynb
