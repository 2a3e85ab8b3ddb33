//! Small loops that time one thing each. All results are in seconds.

use std::fs::File;
use std::hint::black_box;
use std::io::{Read, Write};
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use nix::sys::memfd::{MFdFlags, memfd_create};

use super::threads::{Doing, THIS_THREAD, apart, both, cpu_time, pin};
use crate::error::Result;
use crate::machine::Wakeup;

/// What one call of a copy moves. It is small enough to stay in the core's own cache.
const PIECE: usize = 64 << 10;

/// The median time of `work`, so that an interruption does not count.
fn typical(times: usize, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut once = |_| {
        let start = Instant::now();
        work().map(|()| start.elapsed())
    };
    let mut all: Vec<Duration> = (0..times).map(&mut once).collect::<Result<_>>()?;
    Ok(all.select_nth_unstable(times / 2).1.as_secs_f64())
}

fn on<T: Send>(core: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    apart(|| pin(THIS_THREAD, core).and_then(|()| work()))
}

/// A chain of instructions, each of which takes a cycle and needs the result of the one before.
pub fn cycle(core: usize) -> Result<f64> {
    const TURNS: u32 = 20_000;
    let chain = || {
        let [mut value, mask, step] = black_box([1u64, 3, 5]);
        let mut left = TURNS;
        while left > 0 {
            value = ((value ^ mask).wrapping_add(step) ^ mask).wrapping_add(step);
            value = ((value ^ mask).wrapping_add(step) ^ mask).wrapping_add(step);
            left -= 1;
        }
        black_box(value);
        Ok(())
    };
    Ok(on(core, || typical(21, chain))? / f64::from(8 * TURNS))
}

/// A cache line's way from one core to the other and back.
pub fn round_trip(one: usize, other: usize) -> Result<f64> {
    const TRIPS: u64 = 100;
    const STOP: u64 = u64::MAX;
    #[repr(align(128))]
    struct Line(AtomicU64);
    let Line(line) = &Line(AtomicU64::new(0));
    let serve = || {
        let time = pin(THIS_THREAD, one).and_then(|()| {
            typical(41, || {
                for _ in 0..TRIPS {
                    let sent = line.fetch_add(1, Ordering::AcqRel) + 1;
                    while line.load(Ordering::Acquire) == sent {}
                }
                Ok(())
            })
        });
        line.store(STOP, Ordering::Release);
        time
    };
    let answer = || {
        // It answers from any core, since the other thread would wait for ever.
        let pinned = pin(THIS_THREAD, other);
        loop {
            match line.load(Ordering::Acquire) {
                STOP => return pinned,
                odd if odd % 2 == 1 => line.store(odd + 1, Ordering::Release),
                _ => {}
            }
        }
    };
    Ok(both(serve, answer)?.0 / TRIPS as f64)
}

/// A call that does nothing in the kernel.
pub fn system_call(core: usize) -> Result<f64> {
    let calls = || {
        (0..100).for_each(|_| _ = nix::unistd::getppid());
        Ok(())
    };
    Ok(on(core, || typical(41, calls))? / 100.0)
}

/// Pages in the kernel, which `read` copies out as it does a socket's.
pub struct Pages {
    file: File,
    size: usize,
    next: usize,
}

impl Pages {
    pub fn new(size: usize) -> Result<Self> {
        let mut file =
            File::from(memfd_create("rxsim", MFdFlags::MFD_CLOEXEC).doing("make a memfd")?);
        let (size, piece) = (size.next_multiple_of(PIECE), vec![1; PIECE]);
        (0..size / PIECE).try_for_each(|_| file.write_all(&piece)).doing("fill a memfd")?;
        Ok(Self { file, size, next: 0 })
    }

    /// The time for a byte, in a loop over all pages.
    pub fn copy(&mut self, core: usize) -> Result<f64> {
        let mut piece = vec![0; PIECE];
        let mut copy = || {
            self.next = (self.next + PIECE) % self.size;
            self.file.read_exact_at(&mut piece, self.next as u64).doing("read a memfd")
        };
        Ok(on(core, || typical(1023, &mut copy))? / PIECE as f64)
    }
}

/// The waker spins for `pause` before each, which is how long the sleeper's core has been idle.
pub fn wakeup(waker: usize, sleeper: usize, pause: Duration, times: usize) -> Result<Wakeup> {
    let (mut from, mut to) = std::io::pipe().doing("make a pipe")?;
    let start = Instant::now();
    let wake = move || {
        pin(THIS_THREAD, waker)?;
        let once = |_| {
            let since = Instant::now();
            while since.elapsed() < pause {}
            let sent = start.elapsed();
            to.write_all(&[0]).doing("write to a pipe").map(|()| (sent, start.elapsed() - sent))
        };
        (0..times).map(once).collect::<Result<(Vec<_>, Vec<_>)>>()
    };
    let sleep = move || {
        pin(THIS_THREAD, sleeper)?;
        let before = cpu_time();
        let once = |_| from.read_exact(&mut [0]).doing("read a pipe").map(|()| start.elapsed());
        Ok(((0..times).map(once).collect::<Result<Vec<_>>>()?, cpu_time() - before))
    };
    let ((sent, writes), (woken, busy)) = both(wake, sleep)?;
    let delays = woken.iter().zip(&sent).map(|(woken, sent)| woken.saturating_sub(*sent)).collect();
    let median = |mut all: Vec<Duration>| all.select_nth_unstable(times / 2).1.as_secs_f64();
    Ok(Wakeup { delay: median(delays), waker: median(writes), sleeper: busy / times as f64 })
}

/// The time for one of two threads on a core to wake the other through a pipe, and to sleep.
pub fn handover(core: usize) -> Result<f64> {
    const TURNS: usize = 1001;
    let [there, back] = [(); 2].map(|()| std::io::pipe().doing("make a pipe"));
    let ((mut hear, mut ask), (mut listen, mut answer)) = (there?, back?);
    let first = move || {
        pin(THIS_THREAD, core)?;
        typical(TURNS, || {
            ask.write_all(&[0]).and_then(|()| listen.read_exact(&mut [0])).doing("use a pipe")
        })
    };
    let second = move || {
        pin(THIS_THREAD, core)?;
        let turn = |_| hear.read_exact(&mut [0]).and_then(|()| answer.write_all(&[0]));
        (0..TURNS).try_for_each(turn).doing("use a pipe")
    };
    Ok(both(first, second)?.0 / 2.0)
}

/// A loop that reads the clock meets at least four ticks in 40 ms, and seldom as many longer pauses.
pub fn tick(core: usize) -> Result<f64> {
    on(core, || {
        let (start, mut longest) = (Instant::now(), [Duration::ZERO; 4]);
        let mut last = start;
        while last - start < Duration::from_millis(40) {
            let now = Instant::now();
            if now - last > longest[0] {
                longest[0] = now - last;
                longest.sort_unstable();
            }
            last = now;
        }
        Ok(longest[0].as_secs_f64())
    })
}
