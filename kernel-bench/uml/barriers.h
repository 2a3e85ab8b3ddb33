/* SPDX-License-Identifier: GPL-2.0 */
/*
 * x86 keeps loads and stores in order, except for a store before a load. User-mode Linux falls
 * back on fences, which would put an mfence into every unlock.
 */
#define __smp_mb() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#define __smp_rmb() barrier()
#define __smp_wmb() barrier()
#define __dma_rmb() barrier()
#define __dma_wmb() barrier()
#define __smp_mb__before_atomic() barrier()
#define __smp_mb__after_atomic() barrier()
#define __smp_store_release(place, value) ({ barrier(); WRITE_ONCE(*(place), value); })
#define __smp_load_acquire(place) ({ __auto_type loaded__ = READ_ONCE(*(place)); barrier(); loaded__; })
