#!/bin/sh
# Prints what `rxsim import` and `rxsim diagnose` read. Run it as root on the receiver, while traffic flows:
#
#   sh gather.sh eth0 > host.txt
#
# It changes no setting and sends no packet. perf's recording goes to a temporary folder.
set -u
export LC_ALL=C

usage() {
    echo "usage: $0 [-t SECONDS] [-c CPUS] [-p PID] IFACE" >&2
    echo "  -t  how long to measure (10)" >&2
    echo "  -c  the CPUs of the interrupt and the application, as in 2,3 (all)" >&2
    echo "  -p  the receiving process, whose cycles give the clock" >&2
    exit 2
}

# Prints a command and its output, errors included, or says that the tool is missing.
show() {
    if command -v "$1" > /dev/null; then
        echo "\$ $*"
        "$@" 2>&1
    else
        echo "$1 is not installed; skipping: $*" >&2
    fi
}

counters() {
    date +%s.%N
    show ethtool -S "$iface"
    show ip -s -s link show "$iface"
    show ynl --family netdev --dump page-pool-stats-get
    show cat /proc/net/softnet_stat
    show cat /proc/interrupts
    show nstat -asz
    show ss -tminp
    show ss -uamn
    show ss -ltn
}

seconds=10 cpus='' pid=''
while getopts t:c:p: option; do
    case $option in
        t) seconds=$OPTARG ;;
        c) cpus=$OPTARG ;;
        p) pid=$OPTARG ;;
        *) usage ;;
    esac
done
shift $((OPTIND - 1))
[ $# -eq 1 ] || usage
case $seconds in '' | 0* | *[!0-9]*) usage ;; esac
iface=$1
net=/sys/class/net/$iface
[ -e "$net" ] || { echo "there is no interface $iface" >&2; exit 2; }
work=$(mktemp -d) || exit 2
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

for option in -i -g -l -k -c -a; do show ethtool "$option" "$iface"; done
show ethtool "$iface"
show lscpu
show ip -d link show "$iface"
show ynl --family netdev --dump page-pool-get
show sysctl -e net.ipv4.tcp_rmem net.ipv4.tcp_moderate_rcvbuf net.core.netdev_budget \
    net.core.netdev_budget_usecs net.core.skb_defer_max net.core.max_skb_frags \
    net.core.netdev_max_backlog net.core.busy_poll net.core.busy_read
grep -Hs . "$net/napi_defer_hard_irqs" "$net/gro_flush_timeout" "$net/threaded" \
    /sys/devices/system/cpu/cpu0/cache/index3/size
{ cat "/boot/config-$(uname -r)" || zcat /proc/config.gz; } 2> /dev/null |
    grep -E '^CONFIG_(HZ|MAX_SKB_FRAGS)='

counters
show mpstat -P "${cpus:-ALL}" "$seconds" 1 > "$work/mpstat.txt" &
show perf record -q -a ${cpus:+-C "$cpus"} -o "$work/perf.data" sleep "$seconds" > "$work/record.txt" &
{ echo '$ top -b -n 2'; top -b -n 2 -d "$seconds" | awk '/^top/ { n = 17 } n-- > 0'; } > "$work/top.txt" 2> /dev/null &
if [ -n "$pid" ]; then
    show perf stat -e task-clock,cycles -p "$pid" sleep "$seconds" > "$work/stat.txt" &
fi
sleep "$seconds"
counters
wait

cat "$work"/*.txt
echo '$ dmesg'
dmesg 2> /dev/null | grep -E 'table full|DMAR|IO_PAGE_FAULT|allocation failure|out of memory' | tail -n 20
if [ -s "$work/perf.data" ]; then
    show perf report -i "$work/perf.data" --stdio --header -n --sort comm,cpu,dso,sym |
        sed 's/ *$//; s/\.\{40,\}/..../'
fi
