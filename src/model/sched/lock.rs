//! A pool's producer lock: first come, first served, and a waiter burns its CPU.
//!
//! The lock's cache line moves once when another CPU held it last. A waiter spins on that line, so
//! the holder must fetch it back to let go. One that queues behind another waiter is also handed its
//! turn through a line of its own, as in `queued_spin_lock_slowpath`.
//!
//! A CPU announces a run of acquisitions and asks again when it could have finished at the earliest.
//! Requests are only ever served up to the present, so a CPU that joins later takes its proper turn.

use crate::model::counters::counters;
use crate::model::ids::CpuId;
use crate::scenario::choices::LockMode;
use crate::units::Time;

/// A run of acquisitions by one CPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Claim {
    pub cpu: CpuId,
    /// When it next asks for the lock; once `left` is 0, when it let go for the last time.
    pub next: Time,
    pub left: u64,
    pub hold: Time,
    /// The work between letting go and asking again.
    pub gap: Time,
    pub spin: Time,
    /// The remote costs that it paid for cache lines.
    pub paid_handoffs: u64,
}

counters! {
    /// What sharing the lock did. The pool counts the acquisitions themselves.
    #[derive(Copy, Default)]
    LockStats {
        contended: u64,
        handoffs: u64,
        wait: Time,
    }
}

/// One acquisition, for a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Acquisition {
    pub cpu: CpuId,
    pub requested: Time,
    pub granted: Time,
    pub released: Time,
    pub handoff: bool,
}

#[derive(Clone, Debug)]
pub struct SpinLock {
    waits: bool,
    /// Between the CPUs that take it; 0 if there is only one.
    distance: u32,
    /// What one remote cost adds to a hold; `None` if it is free.
    handoff: Option<Time>,
    owner: Option<CpuId>,
    granted_at: Time,
    free_at: Time,
    claims: Vec<Claim>,
    stats: LockStats,
    /// While this is set, acquisitions are served one at a time and recorded here.
    log: Option<Vec<Acquisition>>,
}

impl SpinLock {
    pub fn new(mode: &LockMode, handoff: Time, distance: u32) -> Self {
        Self {
            distance,
            granted_at: Time::ZERO,
            waits: *mode == LockMode::Spin,
            handoff: (*mode != LockMode::Free).then_some(handoff),
            owner: None,
            free_at: Time::ZERO,
            claims: Vec::new(),
            stats: LockStats::default(),
            log: None,
        }
    }

    #[inline]
    pub fn is_shared(&self) -> bool {
        self.distance > 0
    }

    pub fn stats(&self) -> LockStats {
        self.stats
    }

    /// A copy that has served every request made by `now`.
    pub fn at(&self, now: Time) -> Self {
        let mut copy = self.clone();
        copy.serve_until(now);
        copy
    }

    pub fn set_log(&mut self, on: bool) {
        self.log = on.then(Vec::new);
    }

    pub fn log(&self) -> &[Acquisition] {
        self.log.as_deref().unwrap_or_default()
    }

    pub fn clear_log(&mut self) {
        self.log.iter_mut().for_each(Vec::clear);
    }

    /// Announces a run whose first request is in the future. Returns its earliest end.
    #[inline]
    pub fn claim(&mut self, claim: Claim) -> Time {
        self.claims.push(claim);
        self.earliest_end(&claim)
    }

    /// The finished run of `cpu`, or else when to ask again.
    #[inline]
    pub fn finish(&mut self, cpu: CpuId, now: Time) -> Result<Claim, Time> {
        self.serve_until(now);
        let Some(index) = self.claims.iter().position(|claim| claim.cpu == cpu) else {
            return Ok(Claim::default());
        };
        match self.earliest_end(&self.claims[index]) {
            end if end > now => Err(end),
            _ => Ok(self.claims.swap_remove(index)),
        }
    }

    #[inline]
    fn earliest_end(&self, claim: &Claim) -> Time {
        if claim.left == 0 {
            return claim.next;
        }
        let start = if self.waits { claim.next.max(self.free_at) } else { claim.next };
        let fetch = self.handoff.filter(|_| self.is_remote(claim.cpu)).unwrap_or_default();
        start + fetch + (claim.hold + claim.gap) * claim.left - claim.gap
    }

    #[inline]
    fn is_remote(&self, cpu: CpuId) -> bool {
        self.owner.is_some_and(|owner| owner != cpu)
    }

    /// Serves every request made up to `now`, in the order of time and then of CPU.
    #[inline]
    fn serve_until(&mut self, now: Time) {
        // Most often a CPU is alone.
        if let ([claim], None) = (&self.claims[..], &self.log) {
            if claim.left > 0 && claim.next <= now {
                self.serve_one(0);
                self.serve_undisturbed(0, now);
            }
            return;
        }
        loop {
            let mut first = (Time::NEVER, CpuId::default(), 0);
            let mut rival = Time::NEVER;
            for (index, claim) in self.claims.iter().enumerate().filter(|(_, claim)| claim.left > 0)
            {
                let request = (claim.next, claim.cpu, index);
                rival = rival.min(request.max(first).0);
                first = first.min(request);
            }
            if first.0 > now {
                return;
            }
            self.serve_one(first.2);
            if self.log.is_none() {
                self.serve_undisturbed(first.2, now.min(rival.saturating_sub(Time(1))));
            }
        }
    }

    #[inline]
    fn serve_one(&mut self, index: usize) {
        let handoff = self.is_remote(self.claims[index].cpu);
        let claim = &mut self.claims[index];
        let requested = claim.next;
        let granted = if self.waits { requested.max(self.free_at) } else { requested };
        let lines = 1 + u64::from(granted > requested) + u64::from(self.granted_at > requested);
        let fetch = self.handoff.filter(|_| handoff);
        let paid = fetch.map_or(0, |_| lines * u64::from(self.distance));
        let released = granted + claim.hold + fetch.unwrap_or_default() * paid;
        claim.spin += granted - requested;
        claim.paid_handoffs += paid;
        claim.left -= 1;
        claim.next = if claim.left == 0 { released } else { released + claim.gap };
        self.owner = Some(claim.cpu);
        (self.granted_at, self.free_at) = (granted, released);
        self.stats.contended += u64::from(granted > requested);
        self.stats.handoffs += u64::from(handoff);
        self.stats.wait += granted - requested;
        if let Some(log) = &mut self.log {
            log.push(Acquisition { cpu: claim.cpu, requested, granted, released, handoff });
        }
    }

    /// Serves in one step the requests that the last holder makes up to `limit`.
    #[inline]
    fn serve_undisturbed(&mut self, index: usize, limit: Time) {
        let claim = &mut self.claims[index];
        if claim.left == 0 || claim.next > limit {
            return;
        }
        let period = claim.hold + claim.gap;
        let count = match claim.next + period * (claim.left - 1) <= limit {
            true => claim.left,
            false => (limit - claim.next).0 / period.0 + 1,
        };
        self.free_at = claim.next + period * count - claim.gap;
        claim.left -= count;
        claim.next = if claim.left == 0 { self.free_at } else { self.free_at + claim.gap };
    }
}
