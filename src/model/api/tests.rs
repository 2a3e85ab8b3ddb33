//! Each API's reads and releases, on data that is put into its socket by hand.

use super::Apps;
use crate::model::driver::Driver;
use crate::model::ids::{FlowId, QueueId, ThreadId};
use crate::model::outcome::Context;
use crate::model::sched::After;
use crate::model::tests::{Rig, SEED};
use crate::scenario::costs::Op;
use crate::units::{PAGE_SIZE, Time};

/// Runs the thread until it sleeps.
fn run(rig: &mut Rig, apps: &mut Apps) {
    // Only a busy poll would use it.
    let other = &mut Rig::new("");
    let (settings, geometry, topology) =
        (rig.settings.clone(), other.geometry.clone(), other.topology.clone());
    let driver = &mut Driver::open(&settings, &geometry, &topology, SEED, &mut other.parts().1);
    loop {
        rig.step_on(0, Context::App);
        let (stack, env) = &mut rig.parts();
        if apps.step(ThreadId::default(), driver, stack, env) == After::Sleep {
            return;
        }
    }
}

/// A thread that has dealt with `pages` full segments.
fn after_reading(settings: &str, pages: u64) -> (Rig, Apps) {
    let mut rig = Rig::new(&format!("app.placement=same kernel.rcvbuf=64MiB {settings}"));
    let mut apps = Apps::new(
        &rig.settings,
        &rig.geometry,
        &rig.topology,
        SEED,
        &mut rig.stack,
        &mut rig.sched,
    );
    rig.wire.pretend_sent(pages);
    rig.receive(0, 0, pages, true);
    rig.flush();
    run(&mut rig, &mut apps);
    (rig, apps)
}

fn reads(apps: &Apps) -> (u64, u64) {
    let stats = apps.readers()[FlowId::default()].stats();
    (stats.read_calls, stats.read_frags)
}

#[test]
fn a_copy_frees_its_pages_and_counts_a_split_frag_twice() {
    let (rig, apps) = after_reading("app.read_size=6KiB", 3);
    assert_eq!(reads(&apps), (2, 4));
    assert_eq!(rig.count(Op::CopyByte), 3 * PAGE_SIZE.0);
    assert_eq!(rig.memory.ledger().in_use().0, 0);
}

#[test]
fn devmem_reads_as_many_frags_as_it_has_room_for_cmsgs() {
    assert_eq!(reads(&after_reading("app.api=devmem app.control_size=400B", 45).1), (5, 45));
}

#[test]
fn dontneed_takes_1024_tokens_in_128_ranges() {
    for (settings, per_read, per_call) in [
        ("app.release_max=4096", 64, 1024),
        ("app.release_max=4096", 4, 512),
        ("app.release_max=4096", 1, 128),
        ("app.token_ranges=single", 64, 128),
        ("app.release_max=200", 64, 200),
    ] {
        let batch =
            format!("app.api=devmem app.release_batch=4096 app.read_size={}KiB", 4 * per_read);
        let (rig, _) = after_reading(&format!("{batch} {settings}"), 4096);
        assert_eq!(rig.count(Op::ReleaseCall), 4096_u64.div_ceil(per_call), "{settings}");
    }
}

#[test]
fn held_pages_go_back_once_their_time_is_up_and_they_make_a_batch() {
    for (batch, left) in [(30, 0), (31, 30)] {
        let settings = format!("app.api=devmem app.hold=1ms app.release_batch={batch}");
        let (mut rig, mut apps) = after_reading(&settings, 30);
        assert_eq!(rig.memory.ledger().held(), PAGE_SIZE * 30);
        rig.skip_to(Time::from_millis(2));
        apps.on_timer(ThreadId::default(), &mut rig.stack, &rig.memory, &mut rig.sched);
        if !rig.sched.is_asleep(ThreadId::default()) {
            run(&mut rig, &mut apps);
        }
        assert_eq!(rig.memory.ledger().in_use(), PAGE_SIZE * left);
    }
}

#[test]
fn a_full_completion_queue_ends_a_zcrx_request_that_has_queued_itself_again() {
    let small = "app.api=zcrx app.cq_entries=16 app.rearm=false";
    for (version, ends) in [("6.14", false), ("7.3", true)] {
        let (_, apps) = after_reading(&format!("{small} kernel.version={version}"), 60);
        let thread = &apps.readers()[FlowId::default()];
        assert_eq!(thread.failure().is_some(), ends, "{version}");
        assert_eq!(thread.stats().read_frags == 60, !ends, "{version}");
    }
}

#[test]
fn zcrx_takes_21_skbs_a_pass_and_leaves_what_the_refill_ring_has_no_room_for() {
    let (rig, apps) =
        after_reading("app.api=zcrx app.read_size=64MiB app.refill_entries=256", 22 * 15);
    assert_eq!(reads(&apps), (2, 22 * 15));
    assert_eq!(rig.memory.refill_entries(QueueId::default()), 256);
    assert_eq!(rig.memory.ledger().held(), PAGE_SIZE * (22 * 15 - 256));
}
