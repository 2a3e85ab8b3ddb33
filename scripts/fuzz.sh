#!/usr/bin/env bash
# Fuzzes each parser with cargo-fuzz. What breaks one is saved under fuzz/artifacts/.
#
# Usage: scripts/fuzz.sh [SECONDS_EACH [TARGET...]]
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=${1:-60}
targets=("${@:2}")
[ ${#targets[@]} -gt 0 ] || targets=(scenario unit range expression import histogram results journal)
cargo fuzz --version >/dev/null 2>&1 || cargo install --locked cargo-fuzz

# Writes each argument as a seed. A leading \xNN picks the key, where a target needs one.
seed() {
    local folder=fuzz/corpus/$1 index=0
    mkdir -p "$folder"
    for text in "${@:2}"; do
        printf '%b' "$text" >"$folder/seed-$((index++))"
    done
}
seed unit '\x003.73GHz' '\x011.5 MiB' '\x07200 Gbit/s' '\x084k' '\x0a163.84ns' '\x040-3,8'
seed range '\x081024..9000:128' '\x0116MiB..256MiB:x2' '\x0a1us,10us..1ms:x10' '\x04[0,1],[2-3]'
seed expression 'throughput_gbps >= 100 and bottleneck != stall' '(memory.size < 64MiB or nic.gro == hw)'
seed histogram 'size,count\n64B,10\n1KiB,5\n' 'from;to;share\n0;1,5ms;40%\n1,5ms;3ms;60%\n' 'hold_us\tcdf\n10\t0.5\n90\t1\n'
seed results 'nic.rx_ring,bottleneck,throughput_gbps,throughput_gbps_ci95,replications,status\n512,link,1.5,0.1,2,ok\n'
seed journal '{"version":1,"model_version":1,"metrics":["a"],"settings":{}}\n{"id":"0123456789abcdef0123456789abcdef","sum":"0123456789abcdef"}\n'
mkdir -p fuzz/corpus/{scenario,import}
cp scenarios/talk/*.toml scenarios/drivers/*.toml scenarios/capacity.toml fuzz/corpus/scenario/
cp tests/fixtures/{import,pastes}/*.* fuzz/corpus/import/

# The crate forbids unsafe code, so no sanitizer is needed, and with it no nightly compiler.
for target in "${targets[@]}"; do
    cargo fuzz run --sanitizer none --debug-assertions --codegen-units 16 "$target" -- \
        -max_total_time="$seconds" -timeout=10 -rss_limit_mb=1024 -max_len=4096 -verbosity=0 -print_final_stats=1
done
