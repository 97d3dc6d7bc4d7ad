//! Moves bytes for one pipeline and waits for its processes, all on the test's own thread.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::time::Duration;

use crate::stop::extend_piped_input;
use crate::system::{self, Awaited, Feed, Growth};
use crate::{Group, Launch, Layouts, Process, Status, Stop, WarmTools, Watch};

/// How often to look at a process whose end cannot be waited for.
const PROCESS_TICK: Duration = Duration::from_millis(2);
/// More than a pipe holds, so reading this much gets all that an ended command wrote.
const PIPE_CAPACITY: usize = 1 << 20;
const CHUNK: usize = 32 << 10;

/// Where a stream's bytes go.
pub trait Log {
    /// Takes the next bytes.
    fn push(&mut self, bytes: &[u8]) -> Result<(), Stop>;
}

/// One of a pump's logs.
#[derive(Clone, Copy)]
pub struct LogId(usize);
/// A pipe that a pump collects in memory.
#[derive(Clone, Copy)]
pub struct InputId(usize);
/// One of a pump's processes.
#[derive(Clone, Copy)]
pub struct ChildId(usize);

struct Reader {
    pipe: Option<File>,
    destination: Destination,
    /// The pipe is this child's to read for as long as it runs.
    after: Option<ChildId>,
}

enum Destination {
    Log(LogId),
    /// Everything so far, for a built-in command.
    Input(Vec<u8>),
}

struct Child {
    process: Option<Process>,
    status: Option<Status>,
    crash_report: Option<File>,
}

/// The processes and pipes of one pipeline.
pub struct Pump<'a, L> {
    watch: &'a Watch<'a>,
    group: &'a mut Group,
    logs: Vec<Option<L>>,
    readers: Vec<Reader>,
    writers: Vec<Feed>,
    children: Vec<Child>,
    growth: Growth<'a>,
}

impl<'a, L: Log> Pump<'a, L> {
    /// A pump whose processes join `group`. The paths of their temporary files start with `output_base`.
    pub fn new(watch: &'a Watch<'a>, group: &'a mut Group, output_base: &'a Path) -> Self {
        let (logs, readers, writers, children) = Default::default();
        Self { watch, group, logs, readers, writers, children, growth: Growth::new(output_base) }
    }

    /// Keeps `log` until it is taken back.
    pub fn add_log(&mut self, log: L) -> LogId {
        self.logs.push(Some(log));
        LogId(self.logs.len() - 1)
    }

    /// Adds `bytes` to `log`.
    pub fn log(&mut self, log: LogId, bytes: &[u8]) -> Result<(), Stop> {
        self.logs[log.0].as_mut().map_or(Ok(()), |log| log.push(bytes))
    }

    /// Gives `log` back. What comes for it later is dropped.
    pub fn take_log(&mut self, log: LogId) -> Option<L> {
        self.logs[log.0].take()
    }

    /// Copies `pipe` into `log`, starting once the child `after` has ended.
    pub fn read_into_log(&mut self, pipe: File, log: LogId, after: Option<ChildId>) {
        self.readers.push(Reader { pipe: Some(pipe), destination: Destination::Log(log), after });
    }

    /// Keeps all that comes down `pipe`, for a built-in command.
    pub fn collect(&mut self, pipe: File) -> InputId {
        self.readers.push(Reader {
            pipe: Some(pipe),
            destination: Destination::Input(Vec::new()),
            after: None,
        });
        InputId(self.readers.len() - 1)
    }

    /// Everything written to a collected pipe. Stopping before its end could pass a CHECK-NOT.
    pub fn read_to_end(&mut self, input: InputId) -> Result<Vec<u8>, Stop> {
        while self.readers[input.0].pipe.is_some() {
            self.step()?;
        }
        match &mut self.readers[input.0].destination {
            Destination::Input(bytes) => Ok(std::mem::take(bytes)),
            Destination::Log(_) => Ok(Vec::new()),
        }
    }

    /// Sends whatever a built-in command left unread to `log`, so that the writer is not cut off.
    pub fn abandon(&mut self, input: InputId, log: LogId) -> Result<(), Stop> {
        match std::mem::replace(&mut self.readers[input.0].destination, Destination::Log(log)) {
            Destination::Input(bytes) => self.log(log, &bytes),
            Destination::Log(_) => Ok(()),
        }
    }

    /// Writes `bytes` to a pipe as its reader makes room, then closes it.
    pub fn feed(&mut self, pipe: File, bytes: Vec<u8>) -> Result<(), Stop> {
        self.writers.push(Feed::new(pipe, bytes)?);
        Ok(())
    }

    /// Starts `launch` afresh.
    pub fn spawn(&mut self, launch: &Launch) -> io::Result<ChildId> {
        self.growth.follow(launch);
        self.group.spawn(launch, self.watch).map(|process| self.add_child(process))
    }

    /// Starts `launch` as a fork of a held tool, if nothing could tell that from a fresh start.
    /// Unless it `is_eager`, a tool is held only once that would pay.
    pub fn fork(
        &mut self,
        launch: &Launch,
        tools: &WarmTools,
        layouts: &Layouts,
        is_eager: bool,
    ) -> Option<ChildId> {
        // A trial, or the start of a server, is not the test's doing.
        let fork = || system::fork_warm(self.group, launch, tools, layouts, is_eager);
        let process = self.watch.off_the_clock(fork)?;
        Some(self.add_child(process))
    }

    fn add_child(&mut self, process: Process) -> ChildId {
        self.children.push(Child { process: Some(process), status: None, crash_report: None });
        ChildId(self.children.len() - 1)
    }

    /// If `child` dies of a signal, says so on `stream`, as the `not` program does.
    pub fn report_crash(&mut self, child: ChildId, stream: File) {
        self.children[child.0].crash_report = Some(stream);
    }

    /// How `child` ended, if it has been seen to.
    pub fn status(&self, child: ChildId) -> Option<Status> {
        self.children[child.0].status
    }

    /// Waits for every process, but not for their children, which may keep a log's pipe open.
    pub fn finish(&mut self) -> Result<(), Stop> {
        while self.children.iter().any(|child| child.status.is_none()) {
            self.step()?;
        }
        for _ in 0..PIPE_CAPACITY / CHUNK {
            if !self.transfer(Duration::ZERO)? {
                break;
            }
        }
        Ok(())
    }

    /// The pipes that a child left running still holds. Closing them now would kill it at its next write.
    pub fn into_open_pipes(self) -> impl Iterator<Item = File> + use<L> {
        self.readers.into_iter().filter_map(|reader| reader.pipe)
    }

    fn step(&mut self) -> Result<(), Stop> {
        let must_ask = self
            .children
            .iter()
            .flat_map(|child| &child.process)
            .any(|process| process.awaited().is_none());
        self.transfer(if must_ask { PROCESS_TICK } else { Growth::INTERVAL })?;
        if self.growth.look(self.group)? {
            return Err(Stop::endless_output());
        }
        Ok(())
    }

    /// Serves whatever is ready, and says whether anything was.
    fn transfer(&mut self, at_most: Duration) -> Result<bool, Stop> {
        enum Waiter {
            Reader(usize),
            Writer(usize),
            Child(usize),
        }
        let readers = self.readers.iter().enumerate().filter_map(|(index, reader)| {
            let pipe = reader
                .pipe
                .as_ref()
                .filter(|_| reader.after.is_none_or(|child| self.status(child).is_some()))?;
            Some((Waiter::Reader(index), Awaited::input(pipe)))
        });
        let writers = self.writers.iter().enumerate().rev();
        let writers = writers.map(|(index, writer)| (Waiter::Writer(index), writer.awaited()));
        let children = self.children.iter().enumerate().filter_map(|(index, child)| {
            Some((Waiter::Child(index), child.process.as_ref()?.awaited()?))
        });
        let (waiters, awaited): (Vec<_>, Vec<_>) = readers.chain(writers).chain(children).unzip();
        if waiters.is_empty() && at_most.is_zero() {
            return Ok(false);
        }
        let ready = self.watch.wait(&awaited, Some(at_most))?;
        for (waiter, _) in waiters.iter().zip(&ready).filter(|(_, ready)| **ready) {
            match *waiter {
                Waiter::Reader(index) => self.read(index)?,
                Waiter::Writer(index) => self.write(index),
                Waiter::Child(index) => self.ask(index)?,
            }
        }
        if at_most == PROCESS_TICK {
            (0..self.children.len()).try_for_each(|index| self.ask(index))?;
        }
        Ok(ready.contains(&true))
    }

    fn read(&mut self, index: usize) -> Result<(), Stop> {
        let reader = &mut self.readers[index];
        let Some(pipe) = &mut reader.pipe else { return Ok(()) };
        let mut chunk = [0; CHUNK];
        let bytes = match pipe.read(&mut chunk) {
            Err(error)
                if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) =>
            {
                return Ok(());
            }
            result => &chunk[..result?],
        };
        match &mut reader.destination {
            _ if bytes.is_empty() => reader.pipe = None,
            Destination::Input(all) => extend_piped_input(all, bytes)?,
            &mut Destination::Log(log) => self.log(log, bytes)?,
        }
        Ok(())
    }

    fn write(&mut self, index: usize) {
        if self.writers[index].advance() {
            self.writers.remove(index);
        }
    }

    fn ask(&mut self, index: usize) -> Result<(), Stop> {
        let child = &mut self.children[index];
        let Some(status) = child.process.as_ref().map(Process::status).transpose()?.flatten()
        else {
            return Ok(());
        };
        child.status = Some(status);
        child.process.take().into_iter().for_each(|process| self.group.release(process));
        match (child.crash_report.take(), status.signal_description()) {
            (Some(stream), Some(signal)) => {
                self.feed(stream, format!("error: {signal}\n").into_bytes())
            }
            _ => Ok(()),
        }
    }
}
