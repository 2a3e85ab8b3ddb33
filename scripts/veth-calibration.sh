#!/bin/sh
# Holds `rxsim calibrate` against the running kernel: it calibrates on iperf3 with one read size,
# predicts another, measures that too, and prints the error. Run it as root, with two CPUs or more:
#
#   sh scripts/veth-calibration.sh [FOLDER]      # FOLDER keeps the recordings and scenarios
#
# Traffic stays on a veth pair between two network namespaces that it makes and removes.
# For about 20 s it takes most of two CPUs from other work.
# RXSIM names the program; FIRST and SECOND are the read sizes, and LENGTH the seconds of each run.
set -eu
export LC_ALL=C

root=$(cd "$(dirname "$0")/.." && pwd)
first=${FIRST:-32K} second=${SECOND:-8K} length=${LENGTH:-5}
tx=rxsim-tx-$$ rx=rxsim-rx-$$ device=rxsim$$
sender_cpu=0 receiver_cpu=1
# Other work on these CPUs would otherwise set the throughput.
priority=-15
server='' client=''

fail() {
    echo "$0: $*" >&2
    exit 2
}

clean_up() {
    for pid in $server $client; do kill "$pid" 2> /dev/null || true; done
    wait
    ip netns delete "$tx" 2> /dev/null || true
    ip netns delete "$rx" 2> /dev/null || true
    rm -rf "$scratch"
}

install_tools() {
    missing=''
    for pair in perf:linux-perf iperf3:iperf3 ip:iproute2 ethtool:ethtool mpstat:sysstat jq:jq \
        pgrep:procps; do
        command -v "${pair%:*}" > /dev/null || missing="$missing ${pair#*:}"
    done
    [ -n "$missing" ] || return 0
    timeout 120 apt-get update -qq
    # shellcheck disable=SC2086 # a list of packages
    DEBIAN_FRONTEND=noninteractive timeout 300 apt-get install -y -qq $missing > /dev/null
}

# The sender gets one CPU, and NAPI and the reader share the other. Left alone, veth would run the
# receiver's NAPI inside the sender's write(), which no real NIC does.
connect() {
    for name in "$tx" "$rx"; do
        ip netns add "$name" || fail "a network namespace was refused"
    done
    ip -n "$tx" link add "$device" numrxqueues 1 numtxqueues 1 mtu 4148 type veth \
        peer name "$device" netns "$rx" numrxqueues 1 numtxqueues 1 mtu 4148
    ip -n "$tx" address add 192.0.2.1/24 dev "$device"
    ip -n "$rx" address add 192.0.2.2/24 dev "$device"
    # Without TSO, packets of the MTU cross the pair, and GRO has work to do.
    ip netns exec "$tx" ethtool -K "$device" tso off > /dev/null
    ip netns exec "$rx" ethtool -K "$device" gro on > /dev/null
    ip -n "$tx" link set "$device" up
    ip -n "$rx" link set "$device" up
    ip netns exec "$rx" sh -c "echo 1 > /sys/class/net/$device/threaded"
    thread=$(pgrep "^napi/$device") || fail "cannot find the NAPI thread of $device"
    taskset -cp "$receiver_cpu" "$thread" > /dev/null
    renice "$priority" -p "$thread" > /dev/null
}

# Runs a command in namespace $1 on CPU $2, ahead of other work. It gets a session of its own,
# because the scheduler weighs sessions first and niceness only within each.
favoured() {
    namespace=$1 cpu=$2
    shift 2
    # shellcheck disable=SC2016 # for the inner shell
    exec ip netns exec "$namespace" timeout $((length + 120)) taskset -c "$cpu" nice -n "$priority" \
        setsid sh -c '{ echo "$0" > /proc/self/autogroup; } 2> /dev/null; exec "$@"' "$priority" "$@"
}

# Records iperf3 with read size $1 into the folder $2.
measure() {
    mkdir -p "$2"
    favoured "$rx" "$receiver_cpu" iperf3 --server --one-off --bind 192.0.2.2 > /dev/null &
    server=$!
    sleep 1
    favoured "$tx" "$sender_cpu" \
        iperf3 --client 192.0.2.2 --time $((length + 3)) --length "$1" --json > "$2/iperf3.json" &
    client=$!
    sleep 1
    (favoured "$rx" "$sender_cpu" sh "$root/scripts/gather.sh" -t "$length" -c "$receiver_cpu" \
        "$device") > "$2/host.txt" 2> "$scratch/gather.log" || fail "$(cat "$scratch/gather.log")"
    wait "$client" || fail "iperf3 failed: $(jq -r .error "$2/iperf3.json")"
    wait "$server" || true
    server='' client=''
    grep -q 'Event count' "$2/host.txt" || fail "perf recorded nothing: $(tail -n 5 "$2/host.txt")"
}

# rxsim's command $1, with what the tools cannot know. veth reports 10 Gbit/s and enforces no rate.
described() {
    "$RXSIM" "$@" --set "host.clock=${mhz}MHz" --set link.rate=200G --set link.rtt=10us \
        --set sender.api=copy --set app.placement=same --set nic.header_buffers=copy
}

[ "$(id -u)" -eq 0 ] || fail "it needs root, for network namespaces and perf"
[ "$(nproc)" -ge 2 ] || fail "it needs two CPUs"
mhz=${MHZ:-$(awk -F': *' '/^cpu MHz/ { print $2; exit }' /proc/cpuinfo)}
[ -n "$mhz" ] || fail "/proc/cpuinfo has no clock; give it as in MHZ=3000"
if [ -z "${RXSIM:-}" ]; then
    cargo build --quiet --manifest-path "$root/Cargo.toml"
    RXSIM=${CARGO_TARGET_DIR:-$root/target}/debug/rxsim
fi
install_tools
scratch=$(mktemp -d)
trap clean_up EXIT
trap 'exit 130' INT TERM
work=${1:-$scratch}

connect
measure "$first" "$work/first"
measure "$second" "$work/second"

"$RXSIM" import "$work/first/host.txt" "$work/first/iperf3.json" --out "$work/host.toml"
described calibrate "$work/host.toml" "$work/first" --out "$work/calibrated.toml"
described run "$work/host.toml" --set "app.read_size=$second" --json > "$work/uncalibrated.json"
"$RXSIM" run "$work/calibrated.toml" --set "app.read_size=$second" --json > "$work/predicted.json"
# Only for its reading of the second profile: what that run measured.
described calibrate "$work/host.toml" "$work/second" --json > "$work/measured.json" 2> /dev/null

echo
echo "Calibrated on reads of $first; predicting reads of $second:"
jq -rs '. as [$measured, $old, $new] | $measured.runs[0].errors[]
    | select(.metric == "throughput_gbps" or .metric == "cycles_per_page")
    | [.metric, .measured, $new.metrics[.metric], $old.metrics[.metric]] | @tsv' \
    "$work/measured.json" "$work/uncalibrated.json" "$work/predicted.json" |
    awk '{ printf "  %-16s measured %.2f, predicted %.2f, error %+.1f%% (%+.1f%% uncalibrated)\n",
        $1, $2, $3, 100 * ($3 / $2 - 1), 100 * ($4 / $2 - 1) }'
