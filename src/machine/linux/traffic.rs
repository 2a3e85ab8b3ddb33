//! The two applications of a trial. Each is one thread that serves all connections through epoll.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddrV4, TcpListener, TcpStream};
use std::os::fd::AsRawFd;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::libc::linger;
use nix::sys::epoll::{Epoll, EpollCreateFlags, EpollEvent, EpollFlags};
use nix::sys::socket::{
    self, AddressFamily, SockFlag, SockType, SockaddrIn, setsockopt, socket, sockopt,
};
use nix::sys::timerfd::{ClockId, Expiration, TimerFd, TimerFlags, TimerSetTimeFlags};

use super::meter::Meter;
use super::pair::{End, Pair};
use super::threads::{Doing, THIS_THREAD, both, pin};
use crate::engine::Stream;
use crate::error::Result;
use crate::machine::{Counts, Layout, Length, Sample, Trial};
use crate::units::Time;

const CONNECT_MAX: Duration = Duration::from_secs(5);
/// The longest that `epoll_wait` sleeps, in milliseconds.
const SLEEP_MAX: u8 = 20;
/// A reader that drains turns to the next socket after this many reads.
const DRAIN_MAX: u32 = 64;
const TIMER: u64 = u64::MAX;

/// The cores of the sender, the reader and a NAPI thread that runs apart from the reader.
#[derive(Clone, Copy, Debug)]
pub struct Cores {
    pub sender: usize,
    pub reader: usize,
    pub napi: usize,
}

pub fn run(pair: &Pair, cores: Cores, trial: &Trial, length: Length) -> Result<Sample> {
    let napi = if trial.layout == Layout::Same { cores.reader } else { cores.napi };
    pair.sender.set_up(trial.mtu, trial.gro_max_size, cores.sender)?;
    pair.receiver.set_up(trial.mtu, trial.gro_max_size, napi)?;
    let (clients, servers) = connect(pair, trial)?;
    let start = Instant::now();
    let app = |end, core, sockets| App::new(end, core, sockets, Meter::new(end, start, length));
    let ((sender, mut waits), receiver) = both(
        || app(&pair.sender, cores.sender, &clients)?.send(trial),
        || app(&pair.receiver, cores.reader, &servers)?.receive(trial),
    )?;
    waits.sort_unstable();
    let wait =
        |share: f64| waits.get((share * waits.len() as f64) as usize).map(Duration::as_secs_f64);
    Ok(Sample { receiver, sender, p50: wait(0.5).unwrap_or(0.0), p99: wait(0.99).unwrap_or(0.0) })
}

fn connect(
    Pair { sender, receiver }: &Pair,
    trial: &Trial,
) -> Result<(Vec<TcpStream>, Vec<TcpStream>)> {
    let listener = receiver.inside(|| TcpListener::bind((receiver.address, 0)).doing("listen"))?;
    let prepare = |socket: TcpStream| -> io::Result<TcpStream> {
        // What is still queued at the end must not be sent during the next trial.
        setsockopt(&socket, sockopt::Linger, &linger { l_onoff: 1, l_linger: 0 })?;
        socket.set_nodelay(true).and(socket.set_nonblocking(true)).map(|()| socket)
    };
    let connection = |port| {
        let client = TcpStream::from(socket(
            AddressFamily::Inet,
            SockType::Stream,
            SockFlag::SOCK_CLOEXEC,
            None,
        )?);
        client.set_write_timeout(Some(CONNECT_MAX))?;
        if trial.is_cubic {
            // It must come first, since a socket that has begun with BBR stays paced.
            // Where the kernel lacks it, any other will do for costs.
            _ = setsockopt(&client, sockopt::TcpCongestion, &OsString::from("cubic"));
        }
        socket::connect(
            client.as_raw_fd(),
            &SockaddrIn::from(SocketAddrV4::new(receiver.address, port)),
        )?;
        Ok((prepare(client)?, prepare(listener.accept()?.0)?))
    };
    sender.inside(|| {
        let all: io::Result<_> =
            (0..trial.flows).map(|_| connection(listener.local_addr()?.port())).collect();
        all.doing("connect across the veth pair")
    })
}

/// The bytes that a call moved, which are none if it would have had to wait.
fn moved(call: io::Result<usize>) -> Result<usize> {
    match call {
        Err(cause) if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
            Ok(0)
        }
        other => other.doing("carry traffic across the veth pair"),
    }
}

/// What a connection has yet to write, and how much it has read of the next message.
#[derive(Clone, Default)]
struct Connection {
    unwritten: usize,
    read: usize,
    wants_room: bool,
    /// When its unanswered requests were due. Only the first has been written.
    due: VecDeque<Instant>,
}

struct App<'a> {
    sockets: &'a [TcpStream],
    connections: Vec<Connection>,
    epoll: Epoll,
    events: Vec<EpollEvent>,
    buffer: Vec<u8>,
    meter: Meter<'a>,
}

impl<'a> App<'a> {
    fn new(end: &End, core: usize, sockets: &'a [TcpStream], meter: Meter<'a>) -> Result<Self> {
        end.enter().and(pin(THIS_THREAD, core))?;
        let epoll = Epoll::new(EpollCreateFlags::EPOLL_CLOEXEC).doing("make an epoll set")?;
        for (socket, flow) in sockets.iter().zip(0..) {
            epoll
                .add(socket, EpollEvent::new(EpollFlags::EPOLLIN, flow))
                .doing("watch a socket")?;
        }
        let connections = vec![Connection::default(); sockets.len()];
        let events = vec![EpollEvent::empty(); sockets.len() + 1];
        Ok(Self { sockets, connections, epoll, events, buffer: Vec::new(), meter })
    }

    /// How many of `events` there are.
    fn wait(&mut self) -> Result<usize> {
        self.meter.own.waits += 1.0;
        match self.epoll.wait(&mut self.events, SLEEP_MAX) {
            Err(Errno::EINTR) => Ok(0),
            ready => ready
                .doing("wait for a socket")
                .inspect(|&ready| self.meter.own.events += ready as f64),
        }
    }

    /// Up to so many reads, while they come back full. Returns how many messages of `message` bytes they completed.
    fn read(&mut self, flow: usize, times: u32, most: u32, message: u32) -> Result<usize> {
        let (mut bytes, most) = (0, most as usize);
        for done in 0..times as usize {
            if bytes < done * most {
                break;
            }
            bytes += moved((&self.sockets[flow]).read(&mut self.buffer[..most]))?;
            self.meter.own.reads += 1.0;
        }
        self.meter.own.bytes_read += bytes as f64;
        let read = self.connections[flow].read + bytes;
        self.connections[flow].read = read % message as usize;
        Ok(read / message as usize)
    }

    /// One write of up to `most`, once there are `more` bytes to send. The rest waits for room.
    fn write(&mut self, flow: usize, more: usize, most: u32) -> Result<()> {
        let (mut socket, connection) = (&self.sockets[flow], &mut self.connections[flow]);
        connection.unwritten += more;
        if connection.unwritten > 0 {
            let length = connection.unwritten.min(most as usize);
            connection.unwritten -= moved(socket.write(&self.buffer[..length]))?;
            self.meter.own.writes += 1.0;
        }
        if connection.wants_room != (connection.unwritten > 0) {
            connection.wants_room ^= true;
            let mut flags = EpollFlags::EPOLLIN;
            flags.set(EpollFlags::EPOLLOUT, connection.wants_room);
            let mut event = EpollEvent::new(flags, flow as u64);
            self.epoll.modify(socket, &mut event).doing("watch a socket")?;
        }
        Ok(())
    }

    /// Reads from each socket that is ready, and answers the requests that this completes.
    fn receive(mut self, trial: &Trial) -> Result<Counts> {
        self.buffer = vec![1; trial.read_size.max(trial.response_size) as usize];
        let times = if trial.drains { DRAIN_MAX } else { 1 };
        loop {
            for at in 0..self.wait()? {
                let (flow, flags) = (self.events[at].data() as usize, self.events[at].events());
                let has_data = flags.contains(EpollFlags::EPOLLIN);
                let requests = if has_data {
                    self.read(flow, times, trial.read_size, trial.write_size)?
                } else {
                    0
                };
                self.write(flow, requests * trial.response_size as usize, trial.response_size)?;
            }
            if let Some(counts) = self.meter.poll(Instant::now())? {
                return Ok(counts);
            }
        }
    }

    /// A message or a request has become due on a connection.
    fn offer(&mut self, flow: usize, due: Instant, trial: &Trial) -> Result<()> {
        let waiting = &mut self.connections[flow].due;
        if trial.response_size > 0 {
            waiting.push_back(due);
        }
        if waiting.len() > 1 {
            return Ok(());
        }
        let is_endless = trial.response_size == 0 && trial.rate == 0;
        let bytes = if is_endless { usize::MAX } else { trial.write_size as usize };
        self.write(flow, bytes, trial.write_size)
    }

    /// Also returns how long each request took.
    fn send(mut self, trial: &Trial) -> Result<(Counts, Vec<Duration>)> {
        self.buffer = vec![1; trial.write_size.max(trial.response_size) as usize];
        let (mut random, mut next, mut waits) = (Stream::new(&[0]), Instant::now(), Vec::new());
        let timer = TimerFd::new(ClockId::CLOCK_MONOTONIC, TimerFlags::TFD_CLOEXEC)
            .doing("make a timer")?;
        self.epoll
            .add(&timer, EpollEvent::new(EpollFlags::EPOLLIN, TIMER))
            .doing("watch a timer")?;
        if trial.rate == 0 {
            (0..self.sockets.len()).try_for_each(|flow| self.offer(flow, next, trial))?;
        }
        let mut timer_for = None;
        loop {
            let now = Instant::now();
            if let Some(counts) = self.meter.poll(now)? {
                return Ok((counts, waits));
            }
            while trial.rate > 0 && next <= now {
                self.offer(random.below(trial.flows.into()) as usize, next, trial)?;
                let interval = Time(Time::from_secs(1).0 / u64::from(trial.rate));
                next += Duration::from_secs_f64(random.exponential(interval).secs());
            }
            if trial.rate > 0 && timer_for.replace(next) != Some(next) {
                // A time of zero would stop the timer.
                let left = (next - Instant::now().min(next)).max(Duration::from_nanos(1));
                let expiration = Expiration::OneShot(left.into());
                timer.set(expiration, TimerSetTimeFlags::empty()).doing("set a timer")?;
            }
            for at in 0..self.wait()? {
                let (flow, flags) = (self.events[at].data(), self.events[at].events());
                if flow == TIMER {
                    continue;
                }
                let (flow, mut more) = (flow as usize, 0);
                if flags.contains(EpollFlags::EPOLLIN)
                    && self.read(flow, 1, trial.response_size, trial.response_size)? > 0
                {
                    let (now, due) = (Instant::now(), &mut self.connections[flow].due);
                    waits.extend(
                        due.pop_front().filter(|_| self.meter.is_measuring()).map(|due| now - due),
                    );
                    due.extend((trial.rate == 0).then_some(now));
                    more = if due.is_empty() { 0 } else { trial.write_size as usize };
                }
                self.write(flow, more, trial.write_size)?;
            }
        }
    }
}
