//! Who gets a CPU, and for how long.

use super::{After, Event, Pick, Scheduler, Sleep, Task, Turn};
use crate::model::ids::{CpuId, Id, ThreadId};
use crate::model::outcome::Context;
use crate::model::tests::Rig;
use crate::scenario::costs::Op;
use crate::units::Time;

fn cpu() -> CpuId {
    CpuId::default()
}

/// A scheduler whose threads all sleep, with no timer set.
fn sleeping(settings: &str, sleep: Sleep) -> Scheduler {
    let mut rig = Rig::new(&format!("app.placement=same {settings}"));
    rig.topology.threads.ids().for_each(|thread| rig.sched.put_to_sleep(thread, sleep));
    rig.sched.set_timer(Event::Link(Default::default()), Time::NEVER);
    rig.sched
}

fn next_turn(sched: &mut Scheduler) -> Turn {
    assert_eq!(sched.next_event(Time::from_secs(1)), Some(Event::Cpu(cpu())));
    assert!(sched.finish_step(cpu()));
    sched.next_turn(cpu())
}

#[test]
fn an_interrupt_comes_first_and_its_softirq_before_any_task() {
    let sched = &mut sleeping("", Sleep::Plain);
    sched.wake_thread(ThreadId::default());
    sched.interrupt(cpu());
    assert_eq!(next_turn(sched), Turn::Interrupt);
    sched.raise_softirq(cpu());
    sched.irq_exit();
    sched.start_step();

    assert_eq!(next_turn(sched), Turn::Softirq);
    // Leaving idle took 1000 cycles at 3 GHz.
    assert_eq!(sched.now(), Time(333_333));
    assert!(sched.enter_softirq(Context::Softirq));
    assert!(!sched.restart_softirq());
    sched.start_step();
    assert_eq!(next_turn(sched), Turn::Task);
}

#[test]
fn a_softirq_that_stays_pending_goes_to_ksoftirqd_after_ten_passes() {
    let sched = &mut sleeping("", Sleep::Plain);
    sched.next_turn(cpu());
    sched.enter_softirq(Context::Softirq);
    let restarts = std::iter::from_fn(|| {
        sched.raise_softirq(cpu());
        sched.restart_softirq().then_some(())
    });
    assert_eq!(restarts.count(), 9);
    assert_eq!([sched.pick_task(), sched.pick_task()], [Pick::Taken, Pick::Run(Task::Ksoftirqd)]);
}

#[test]
fn busy_threads_take_turns_of_one_slice() {
    let sched =
        &mut sleeping("traffic.flows=2 kernel.sched_slice=100us costs.schedule=0", Sleep::Plain);
    (0..2).for_each(|flow| sched.wake_thread(ThreadId::new(flow)));
    let mut order = Vec::new();
    while order.len() < 12 {
        next_turn(sched);
        if let Pick::Run(Task::App(flow)) = sched.pick_task() {
            order.push(flow.index());
            sched.work(Time::from_micros(25));
            sched.after_task(After::User);
        }
        sched.start_step();
    }
    assert_eq!(order, [0, 0, 0, 0, 1, 1, 1, 1, 0, 0, 0, 0]);
}

#[test]
fn idle_time_is_iowait_only_while_a_thread_sleeps_for_io() {
    for (sleep, expected) in [(Sleep::Io, Time::from_millis(3)), (Sleep::Plain, Time::ZERO)] {
        let sched = &mut sleeping("", sleep);
        assert_eq!(sched.next_event(Time::from_millis(3)), None);
        sched.wake_thread(ThreadId::default());
        next_turn(sched);
        sched.work(Time::from_millis(1));
        sched.start_step();
        next_turn(sched);
        assert_eq!(sched.stats().cpus[cpu()].iowait, expected);
    }
}

#[test]
fn a_long_system_call_passes_in_slices_that_add_up() {
    let sched = &mut sleeping("costs.recvmsg=3000", Sleep::Plain);
    sched.next_turn(cpu());
    sched.enter(Context::App, "");
    sched.charge(Op::ReadCall, 32);
    let mut postponed = sched.postpone_excess();
    let mut ends = Vec::new();
    loop {
        sched.start_step();
        next_turn(sched);
        ends.push(sched.now().micros());
        if postponed.left() == Time::ZERO {
            break;
        }
        sched.resume(&mut postponed);
    }
    assert_eq!(ends, [10.0, 15.0, 20.0, 25.0, 30.0, 32.0]);
}
