//! The applications: threads that receive through one of the APIs, each from one flow or from many.

mod copy;
mod devmem;
mod epoll;
mod holdings;
mod misses;
mod read;
mod reader;
mod steps;
#[cfg(test)]
mod tests;
mod thread;
mod zcrx;

pub use reader::{AppStats, Reader};
pub use steps::{StepStats, Steps};

use super::driver::Driver;
use super::geometry::Geometry;
use super::ids::{Id, PerFlow, PerThread, ThreadId};
use super::latency::Latency;
use super::memory::{Backing, Memory};
use super::sched::{After, Scheduler, Sleep};
use super::stack::{Env, Socket, Stack};
use super::topology::{Route, Topology};
use super::wire::Wire;
use super::{Role, Seed};
use crate::engine::Stream;
use crate::scenario::Settings;
use crate::scenario::choices::{Api, Pattern};
use crate::units::{Bytes, Time};
use holdings::Holdings;
use read::{Piece, Read};
use thread::Thread;

#[derive(Clone, Copy, Debug)]
struct Traits {
    backing: Backing,
    sleep: Sleep,
    /// Whether autotuning looks at each skb, as in `recvmsg`, or only at the end, as in `tcp_read_sock`.
    adjusts_per_skb: bool,
}

/// All in which the receive APIs differ. What has a default is for those that lend buffers.
trait Receive {
    const TRAITS: Traits;

    fn new(settings: &Settings, route: Route, random: Stream) -> Self;

    /// Charges the call, and says how much it may take.
    fn start_read(&mut self, sched: &mut Scheduler) -> Read;

    /// Hands the application a piece of the first skb.
    fn take(&mut self, piece: &mut Piece<'_>, memory: &mut Memory, sched: &mut Scheduler);

    /// With the socket released: whether the same call reads again.
    fn goes_on(&mut self, _: &mut Read, _: &Socket, _: &mut AppStats, _: &mut Scheduler) -> bool {
        false
    }

    /// Charges what it takes to find the socket empty, and to wait.
    fn wait(&mut self, sched: &mut Scheduler);

    /// Why the thread can never read again.
    fn failure(&self) -> Option<&str> {
        None
    }

    fn holdings(&self) -> Option<&Holdings> {
        None
    }

    /// Decides whether to return buffers now.
    fn plan_release(&mut self, _: &Memory, _now: Time) -> bool {
        false
    }

    /// When a sleeping thread must look at its buffers again.
    fn next_release(&self, _now: Time) -> Time {
        Time::NEVER
    }

    /// Returns some buffers, and says whether that was all for now.
    fn release_step(&mut self, _: &mut Memory, _: &mut Scheduler) -> (bool, After) {
        (true, After::User)
    }
}

/// Declares `Receiver`, with a variant for each value of `app.api`.
macro_rules! receivers {
    ($($api:ident($type:ty),)*) => {
        #[derive(Clone, Debug)]
        enum Receiver {
            $($api($type),)*
        }

        impl Receiver {
            fn new(settings: &Settings, route: Route, random: Stream) -> Self {
                match settings.app.api {
                    $(Api::$api => Self::$api(<$type>::new(settings, route, random)),)*
                }
            }

            fn traits(api: &Api) -> Traits {
                match api {
                    $(Api::$api => <$type>::TRAITS,)*
                }
            }
        }

        /// Calls a method of `Receive` on a `Receiver`.
        macro_rules! dispatch {
            ($receiver:expr, $method:ident $arguments:tt) => {
                match $receiver {
                    $($crate::model::api::Receiver::$api(api) => api.$method $arguments,)*
                }
            };
        }

        use dispatch;
    };
}

receivers! {
    Copy(copy::Copying),
    Devmem(devmem::Devmem),
    Zcrx(zcrx::Zcrx),
}

/// What the threads have in common.
#[derive(Clone, Debug)]
struct Shared {
    readers: PerFlow<Reader>,
    /// From the wire to the application.
    latency: Latency,
    copied: Bytes,
    steps: Option<Box<Steps>>,
}

#[derive(Clone, Debug)]
pub struct Apps {
    threads: PerThread<Thread>,
    shared: Shared,
}

impl Apps {
    pub fn backing(settings: &Settings) -> Backing {
        Receiver::traits(&settings.app.api).backing
    }

    /// Every thread starts asleep on its sockets.
    pub fn new(
        settings: &Settings,
        geometry: &Geometry,
        topology: &Topology,
        seed: Seed,
        stack: &mut Stack,
        sched: &mut Scheduler,
    ) -> Self {
        let readers = topology.routes.map(|flow, &route| {
            stack.socket_mut(flow).set_sleeper(true);
            Reader::new(Receiver::new(settings, route, seed.stream(Role::App, flow.index())))
        });
        let threads = topology.threads.map(|id, place| {
            let random = seed.stream(Role::Service, id.index());
            Thread::new(settings, geometry, id, *place, random, sched)
        });
        let latency = Latency::new(Time::NEVER);
        let steps = (settings.traffic.pattern == Pattern::Collective)
            .then(|| Box::new(Steps::new(settings, topology, seed.stream(Role::Step, 0), sched)));
        Self { threads, shared: Shared { readers, latency, copied: Bytes::ZERO, steps } }
    }

    /// `None` unless the traffic is a collective.
    pub fn steps(&self) -> Option<&Steps> {
        self.shared.steps.as_deref()
    }

    pub fn start_step(&mut self, wire: &mut Wire, sched: &mut Scheduler) {
        self.shared.steps.iter_mut().for_each(|steps| steps.start(wire, sched));
    }

    pub fn readers(&self) -> &PerFlow<Reader> {
        &self.shared.readers
    }

    /// All bytes that have been read.
    pub fn copied(&self) -> Bytes {
        self.shared.copied
    }

    /// Each thread pauses once it has finished what it is doing.
    pub fn pause(&mut self, until: Time) {
        self.threads.iter_mut().for_each(|thread| thread.paused_until = until);
    }

    pub fn restart_latency(&mut self, now: Time) {
        self.shared.latency = Latency::new(now);
        self.shared.steps.iter_mut().for_each(|steps| steps.forget_lengths());
    }

    pub fn latency(&self) -> &Latency {
        &self.shared.latency
    }

    #[inline]
    pub fn step(
        &mut self,
        id: ThreadId,
        driver: &mut Driver,
        stack: &mut Stack,
        env: &mut Env<'_>,
    ) -> After {
        self.threads[id].step(&mut self.shared, driver, stack, env)
    }

    pub fn on_timer(
        &mut self,
        id: ThreadId,
        stack: &mut Stack,
        memory: &Memory,
        sched: &mut Scheduler,
    ) {
        self.threads[id].on_timer(&mut self.shared.readers, stack, memory, sched);
    }

    /// The thread does not sleep on the flow's work. Returns its time that has yet to pass.
    #[cfg(test)]
    pub fn audit(&self, socket: &Socket, flow: super::ids::FlowId, sched: &Scheduler) -> Time {
        self.threads[socket.route().thread].audit(&self.shared.readers[flow], socket, sched)
    }
}
