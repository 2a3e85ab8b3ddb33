"""What is changed in Linux 7.3 for the live bench. A patch that is measured goes in before this."""

from ..source import SHARED_EDITS, Edit

# Files of kernel-bench/, and where they go in the tree.
ADDED = {
    "uml/barriers.h": "arch/x86/um/asm/smp_barriers.h",
    "uml/host.c": "arch/um/os-Linux/host.c",
    "uml/polled.c": "arch/um/os-Linux/polled.c",
    "uml/polled.h": "arch/um/include/shared/polled.h",
    "driver/live/probes.h": "include/linux/rxbench_probes.h",
}


def before(name: str, pattern: str, code: str) -> Edit:
    return (name, f"(?={pattern})", code)


def after(name: str, pattern: str, code: str) -> Edit:
    return (name, pattern, rf"\g<0>{code}")


def include(name: str, header: str) -> Edit:
    """Adds it after the file's first #include."""
    return after(name, r"(?s)\A.*?\n#include [^\n]*\n", f"#include <{header}>\n")


def returns(name: str, function: str, value: str) -> Edit:
    """Replaces a function's body."""
    return (name, rf"(?s)(\n\w[\w ]* {function}\([^)]*\)\n{{\n).*?\n}}\n", rf"\1\t{value};\n}}\n")


SMP, TIME, PROCESS = "arch/um/os-Linux/smp.c", "arch/um/os-Linux/time.c", "arch/um/kernel/process.c"
POLLED, IRQFLAGS = "shared/polled.h", "arch/um/include/asm/irqflags.h"

COPY = """\
\tfrom += progress;
\tasm volatile("rep movsb" : "+D"(iter_to), "+S"(from), "+c"(len) : : "memory");
\tum_poll_sometimes();"""

# These bring the cost of user-mode Linux's primitives down to about x86's.
NATIVE: list[Edit] = [
    # Direct calls, an inlined memcpy(), and a prefetchw() that asks for the right to write.
    ("arch/um/Makefile", "-mcmodel=large", "-mcmodel=small"),
    ("arch/x86/Makefile.um", "-fno-builtin -m64", "-m64 -mprfchw -falign-jumps=1 -falign-loops=1"),
    before(
        "arch/x86/um/asm/barrier.h",
        "#include <asm-generic/barrier.h>",
        "#include <asm/smp_barriers.h>\n",
    ),
    # The instruction with which x86 copies to user space. The reader's buffer is the kernel's.
    include("lib/iov_iter.c", POLLED),
    (
        "lib/iov_iter.c",
        r"\tmemcpy\(iter_to, from \+ progress, len\);",
        COPY,
    ),
    # `current` and the CPU's number without a call.
    include("arch/um/include/asm/current.h", POLLED),
    (
        "arch/um/include/asm/current.h",
        r"cpu_tasks\[uml_curr_cpu\(\)\]",
        "um_local_read_stable(struct task_struct *, um_current)",
    ),
    include("arch/um/include/asm/smp.h", POLLED),
    ("arch/um/include/asm/smp.h", r"uml_curr_cpu\(\)", "um_local_read(int, um_cpu_number)"),
    (SMP, "static __thread int __curr_cpu", "extern __thread int um_cpu_number"),
    (SMP, r"\b__curr_cpu\b", "um_cpu_number"),
    after(PROCESS, r"->cpu\] = task;\n", "\tum_local_write(um_current, task);\n"),
    after(
        "arch/um/kernel/smp.c",
        r"idle = cpu_tasks\[cpu\];\n",
        "\tum_local_write(um_current, idle);\n",
    ),
    # IPIs and timers are polled, so turning interrupts off masks no signal.
    before("arch/um/os-Linux/Makefile", r"USER_OBJS :=", "obj-y += host.o polled.o\n"),
    after("arch/um/os-Linux/Makefile", r"USER_OBJS :=", " host.o polled.o"),
    ("arch/um/os-Linux/signal.c", r"\tos_local_ipi_(en|dis)able\(\);\n", ""),
    ("arch/um/os-Linux/signal.c", r"static (__thread unsigned int signals_pending)", r"\1"),
    before(IRQFLAGS, r"int um_get_signals\(void\);", f"#include <{POLLED}>\n"),
    returns(IRQFLAGS, "arch_local_save_flags", "return um_local_read(int, signals_enabled)"),
    returns(IRQFLAGS, "arch_local_irq_restore", "um_set_interrupts(flags, unblock_signals)"),
    returns(IRQFLAGS, "arch_local_irq_enable", "um_set_interrupts(1, unblock_signals)"),
    returns(IRQFLAGS, "arch_local_irq_disable", "um_set_interrupts(0, unblock_signals)"),
    # On x86 each is one instruction. No interrupt comes between two polls, so these are as safe.
    ("net/core/page_pool.c", r"\bthis_cpu_(inc|add)\(", r"raw_cpu_\1("),
    include(SMP, "polled.h"),
    returns(SMP, "os_send_ipi", "return um_polled_ipi(cpu, vector)"),
    include(TIME, "polled.h"),
    returns(TIME, "os_timer_set_interval", "return um_polled_timer(cpu, nsecs, nsecs)"),
    returns(TIME, "os_timer_one_shot", "return um_polled_timer(cpu, nsecs, 0)"),
    returns(TIME, "os_timer_disable", "um_polled_timer(cpu, 0, 0)"),
    returns(PROCESS, "arch_cpu_idle", "um_polled_idle()"),
    before("kernel/softirq.c", r"\t__preempt_count_sub\(cnt - 1\);", "\tum_poll_sometimes();\n"),
    # It makes a system call at each interrupt, to stop user code, and none runs.
    returns("arch/um/os-Linux/process.c", "os_alarm_process", "return"),
]

TCP, SKBUFF, DEV, POOL = (
    "net/ipv4/tcp.c",
    "net/core/skbuff.c",
    "net/core/dev.c",
    "net/core/page_pool.c",
)
TCP_INPUT, ZCRX, QSPINLOCK = (
    "net/ipv4/tcp_input.c",
    "io_uring/zcrx.c",
    "include/asm-generic/qspinlock.h",
)

PROBES: list[Edit] = [
    *(
        include(name, "linux/rxbench_probes.h")
        for name in (TCP, TCP_INPUT, SKBUFF, DEV, POOL, ZCRX, "kernel/softirq.c")
    ),
    ("kernel/softirq.c", r"h->action\(\);", "rxbench_run_softirq(h->action);"),
    after(TCP_INPUT, r"\nvoid tcp_rcv_established\([^)]*\)\n{\n", "\trxbench_count(tcp_skbs);\n"),
    after(TCP, r"\nstatic void tcp_eat_recv_skb\([^)]*\)\n{\n", "\trxbench_count(skbs_read);\n"),
    # A profile of x86 has it as a function of its own.
    (TCP, "static int tcp_recvmsg_dmabuf", "static noinline int tcp_recvmsg_dmabuf"),
    before(TCP, r"atomic_long_inc\(&niov->desc.pp_ref_count\)", "rxbench_frag_work(); "),
    before(ZCRX, r"page_pool_ref_netmem\(net_iov_to_netmem\(niov\)\)", "rxbench_frag_work(); "),
    after(
        ZCRX,
        r"page_pool_unref_netmem\(netmem, refs\) != 0\)\n\t+return false;\n",
        "\trxbench_count(last_refill);\n",
    ),
    before(SKBUFF, r"\t(__)?llist_add\(&skb->ll_node", "\trxbench_deferred(skb);\n"),
    after(DEV, r"\nvoid kick_defer_list_purge\([^)]*\)\n{\n", "\trxbench_count(defer_kicks);\n"),
    before(
        DEV, r"\tllist_for_each_entry_safe\(skb, next, free_list", "\trxbench_count(flushes);\n"
    ),
    after(DEV, r"free_list, ll_node\) {\n", "\t\trxbench_flushed(skb);\n"),
    (POOL, "static bool page_pool_producer_lock", "static inline bool page_pool_producer_lock"),
    after(
        POOL,
        r"spin_lock_bh\(&pool->ring.producer_lock\);\n",
        "\trxbench_producer_locked(pool);\n",
    ),
    after(
        "include/linux/ptr_ring.h",
        r"\tspinlock_t producer_lock;\n",
        "\tint producer_cpu;\n\tu64 producer_takes, producer_handoffs;\n",
    ),
    (QSPINLOCK, r"\tqueued_spin_lock_slowpath\(lock", "\trxbench_lock_wait(lock"),
    before(
        QSPINLOCK,
        "extern void queued_spin_lock_slowpath",
        "void rxbench_lock_wait(struct qspinlock *lock, u32 value);\n",
    ),
]

EDITS = [*SHARED_EDITS, *NATIVE, *PROBES]
