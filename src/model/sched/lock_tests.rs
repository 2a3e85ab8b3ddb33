//! The lock against a reference that knows every request and takes them one at a time.

use super::lock::{Claim, LockStats, SpinLock};
use crate::engine::Stream;
use crate::model::ids::{CpuId, Id};
use crate::scenario::choices::LockMode;
use crate::units::Time;

/// A CPU's runs, each with `next` counted from the end of the one before.
type Script = Vec<Claim>;

/// The finished runs of each CPU, and the lock's counters.
type Finished = (Vec<Vec<Claim>>, LockStats);

fn reference(mode: &LockMode, fetch: Time, scripts: &[Script]) -> Finished {
    let mut runs = scripts.to_vec();
    let mut position = vec![0; runs.len()];
    let (mut stats, mut owner, mut free_at) = (LockStats::default(), None, Time::ZERO);
    let mut last_grant = Time::ZERO;
    loop {
        let requests =
            (0..runs.len()).filter_map(|cpu| Some((runs[cpu].get(position[cpu])?.next, cpu)));
        let Some((asked, cpu)) = requests.min() else { return (runs, stats) };
        let run = &mut runs[cpu][position[cpu]];
        let mut time = asked;
        if *mode == LockMode::Spin && free_at > asked {
            stats.contended += 1;
            stats.wait += free_at - asked;
            run.spin += free_at - asked;
            time = free_at;
        }
        let moves = match (time > asked, std::mem::replace(&mut last_grant, time) > asked) {
            (false, _) => 1,
            (true, false) => 2,
            (true, true) => 3,
        };
        if owner.replace(cpu).is_some_and(|last| last != cpu) {
            stats.handoffs += 1;
            if *mode != LockMode::Free {
                run.paid_handoffs += moves;
                time += fetch * moves;
            }
        }
        free_at = time + run.hold;
        run.left -= 1;
        run.next = if run.left > 0 { free_at + run.gap } else { free_at };
        if run.left == 0 {
            position[cpu] += 1;
            runs[cpu].get_mut(position[cpu]).into_iter().for_each(|next| next.next += free_at);
        }
    }
}

/// Drives the lock as CPUs do: each announces a run only when its last one has ended.
fn drive(mut lock: SpinLock, scripts: &[Script]) -> Finished {
    let mut done = vec![Vec::new(); scripts.len()];
    let mut timers: Vec<Time> = scripts.iter().map(|script| lock.claim(script[0])).collect();
    while let Some((now, cpu)) =
        timers.iter().copied().zip(0..).min().filter(|first| first.0 < Time::NEVER)
    {
        timers[cpu] = lock.finish(CpuId::new(cpu), now).map_or_else(
            |again| again,
            |run| {
                assert_eq!(run.next, now, "the CPU learnt late that it was done");
                done[cpu].push(run);
                let next = scripts[cpu].get(done[cpu].len());
                next.map_or(Time::NEVER, |run| lock.claim(Claim { next: now + run.next, ..*run }))
            },
        );
    }
    (done, lock.stats())
}

#[test]
fn runs_settle_as_single_acquisitions_do() {
    let mut contended = 0;
    for seed in 0..1000 {
        let mut random = Stream::new(&[seed]);
        // Small ranges make ties, and large ones make long undisturbed runs.
        let [hold, gap, pause, fetch] = [6, 7, 12, 7].map(|bits| 1 << random.below(bits));
        let fetch = Time(random.below(fetch));
        let scripts: Vec<Script> = (0..=random.below(4) as usize)
            .map(|cpu| {
                let run = |_| Claim {
                    cpu: CpuId::new(cpu),
                    next: Time(1 + random.below(pause)),
                    left: 1 + random.below(40),
                    hold: Time(random.below(hold)),
                    gap: Time(1 + random.below(gap)),
                    ..Claim::default()
                };
                (0..6).map(run).collect()
            })
            .collect();
        for mode in [LockMode::Spin, LockMode::NoWait, LockMode::Free] {
            let expected = reference(&mode, fetch, &scripts);
            contended += expected.1.contended;
            for log in [false, true] {
                let mut lock = SpinLock::new(&mode, fetch, 1);
                lock.set_log(log);
                assert_eq!(drive(lock, &scripts), expected, "seed {seed}, {mode:?}");
            }
        }
    }
    assert!(contended > 10_000);
}
