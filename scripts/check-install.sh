#!/usr/bin/env bash
# Installs rxsim from its package, and from its git URL with cargo and with pip. It runs each in an empty folder.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# Sharing the build folder spares building the dependencies again.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}

cargo package --quiet --no-verify --locked
tar -xzf "$(ls -t "$CARGO_TARGET_DIR"/package/rxsim-*.crate | head -n 1)" -C "$scratch"
cargo install --quiet --locked --path "$scratch"/rxsim-* --root "$scratch/from-package"
cargo install --quiet --locked --git "file://$PWD" --rev "$(git rev-parse HEAD)" rxsim --root "$scratch/from-git"
python3 -m venv "$scratch/from-pip"
"$scratch/from-pip/bin/pip" install --quiet "git+file://$PWD@$(git rev-parse HEAD)"

for root in "$scratch"/from-*; do
    mkdir "$root/empty"
    cd "$root/empty"
    if find "$root" -path '*/bin/rxsim' -size +1M -o -name '_rxsim*.so' | xargs ldd | grep -vE 'linux-vdso|ld-linux|libc\.so|libm\.so|libgcc_s'; then
        echo "error: rxsim needs the system libraries above" >&2
        exit 1
    fi
    "$root/bin/rxsim" sweep capacity-mlx5 --quiet >/dev/null
    "$root/bin/rxsim" reproduce --quiet >/dev/null
    ls output/sweep-capacity-mlx5/{results.csv,report.html} output/sweep-capacity-mlx5/*.png output/reproduce/report.html >/dev/null
    echo "ok: installed $(basename "$root")"
done
