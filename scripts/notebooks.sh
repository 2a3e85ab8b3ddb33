#!/usr/bin/env bash
# Installs the Python module into .venv, and opens the notebooks in JupyterLab.
#
# Usage: scripts/notebooks.sh [check]
# With `check` it lints and runs them instead, and leaves the results in output/notebooks/.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/python.sh "$@"
export PATH=$PWD/.venv/bin:$PATH

if [ "${1:-}" != check ]; then
    pip install --quiet -r notebooks/requirements.txt jupyterlab
    exec jupyter lab notebooks
fi

pip install --quiet -r notebooks/requirements.txt nbconvert
ruff check notebooks
ruff format --check notebooks
jupyter nbconvert --to notebook --execute --output-dir output/notebooks notebooks/*.ipynb
