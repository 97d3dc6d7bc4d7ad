//! Moves bytes for one pipeline and waits for its processes, all on the test's own thread.

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::time::Duration;

use super::capture::Capture;
use crate::limits;
use crate::os::{self, Group, Growth, Launch, Process, Readiness, Status, Stop, Warmth, Watch};

/// How often to look at a process that has no descriptor to wait on.
const PROCESS_TICK: Duration = Duration::from_millis(2);
/// More than a pipe holds, so reading this much gets all that an ended command wrote.
const PIPE_CAPACITY: usize = 1 << 20;
const CHUNK: usize = 32 << 10;

#[derive(Clone, Copy)]
pub(crate) struct LogId(usize);
#[derive(Clone, Copy)]
pub(super) struct InputId(usize);
#[derive(Clone, Copy)]
pub(crate) struct ChildId(usize);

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

struct Writer {
    file: File,
    bytes: Vec<u8>,
    written: usize,
}

struct Child {
    process: Option<Process>,
    status: Option<Status>,
    /// Where to say that the child died of a signal, as the `not` program does.
    obituary: Option<OwnedFd>,
}

pub(crate) struct Pump<'a> {
    pub watch: &'a Watch<'a>,
    pub warmth: Option<Warmth<'a>>,
    pub warm_commands: usize,
    group: &'a mut Group,
    logs: Vec<Option<Capture<'a>>>,
    readers: Vec<Reader>,
    writers: Vec<Writer>,
    children: Vec<Child>,
    growth: Growth,
}

impl<'a> Pump<'a> {
    pub fn new(watch: &'a Watch<'a>, group: &'a mut Group) -> Self {
        let (logs, readers, writers, children) = Default::default();
        Self {
            watch,
            warmth: None,
            warm_commands: 0,
            group,
            logs,
            readers,
            writers,
            children,
            growth: Growth::new(),
        }
    }

    pub fn add_log(&mut self, capture: Capture<'a>) -> LogId {
        self.logs.push(Some(capture));
        LogId(self.logs.len() - 1)
    }

    pub fn log(&mut self, log: LogId, bytes: &[u8]) -> Result<(), Stop> {
        let Some(capture) = &mut self.logs[log.0] else { return Ok(()) };
        capture.push(bytes);
        // What a log drops costs only time, which a deadline already bounds.
        if capture.total() > limits::ENDLESS_OUTPUT && !self.watch.has_deadline() {
            return Err(limits::endless_output());
        }
        Ok(())
    }

    pub fn take_log(&mut self, log: LogId) -> String {
        self.logs[log.0].take().map(Capture::into_text).unwrap_or_default()
    }

    /// Copies `pipe` into `log`, starting once the child `after` has ended.
    pub fn read_into_log(&mut self, pipe: OwnedFd, log: LogId, after: Option<ChildId>) {
        self.readers.push(Reader {
            pipe: Some(pipe.into()),
            destination: Destination::Log(log),
            after,
        });
    }

    pub(super) fn collect(&mut self, pipe: OwnedFd) -> InputId {
        self.readers.push(Reader {
            pipe: Some(pipe.into()),
            destination: Destination::Input(Vec::new()),
            after: None,
        });
        InputId(self.readers.len() - 1)
    }

    /// Everything written to a collected pipe. Stopping before its end could pass a CHECK-NOT.
    pub(super) fn read_to_end(&mut self, input: InputId) -> Result<Vec<u8>, Stop> {
        while self.readers[input.0].pipe.is_some() {
            self.step()?;
        }
        match &mut self.readers[input.0].destination {
            Destination::Input(bytes) => Ok(std::mem::take(bytes)),
            Destination::Log(_) => Ok(Vec::new()),
        }
    }

    /// Sends whatever a built-in command left unread to `log`, so that the writer is not cut off.
    pub(super) fn abandon(&mut self, input: InputId, log: LogId) -> Result<(), Stop> {
        match std::mem::replace(&mut self.readers[input.0].destination, Destination::Log(log)) {
            Destination::Input(bytes) => self.log(log, &bytes),
            Destination::Log(_) => Ok(()),
        }
    }

    /// Writes `bytes` to a pipe as its reader makes room, then closes it.
    pub(super) fn feed(&mut self, pipe: OwnedFd, bytes: Vec<u8>) -> Result<(), Stop> {
        os::set_nonblocking(&pipe, true)?;
        self.writers.push(Writer { file: pipe.into(), bytes, written: 0 });
        Ok(())
    }

    pub fn spawn(
        &mut self,
        launch: &Launch,
        obituary: Option<OwnedFd>,
    ) -> std::io::Result<ChildId> {
        let fork = self.warmth.and_then(|warmth| self.group.fork(launch, warmth));
        self.warm_commands += usize::from(fork.is_some());
        let process = Some(fork.map_or_else(|| self.group.spawn(launch), Ok)?);
        self.children.push(Child { process, status: None, obituary });
        Ok(ChildId(self.children.len() - 1))
    }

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
    pub(super) fn into_open_pipes(self) -> impl Iterator<Item = File> + use<> {
        self.readers.into_iter().filter_map(|reader| reader.pipe)
    }

    fn step(&mut self) -> Result<(), Stop> {
        let must_ask = self
            .children
            .iter()
            .flat_map(|child| &child.process)
            .any(|process| process.exit_descriptor().is_none());
        self.transfer(if must_ask { PROCESS_TICK } else { Growth::INTERVAL })?;
        if self.growth.look(self.group)? {
            return Err(limits::endless_output());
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
            Some((Waiter::Reader(index), (pipe.as_fd(), Readiness::Readable)))
        });
        let writers = self.writers.iter().enumerate().rev();
        let writers = writers.map(|(index, writer)| {
            (Waiter::Writer(index), (writer.file.as_fd(), Readiness::Writable))
        });
        let children = self.children.iter().enumerate().filter_map(|(index, child)| {
            Some((
                Waiter::Child(index),
                (child.process.as_ref()?.exit_descriptor()?, Readiness::Readable),
            ))
        });
        let (waiters, descriptors): (Vec<_>, Vec<_>) =
            readers.chain(writers).chain(children).unzip();
        if waiters.is_empty() && at_most.is_zero() {
            return Ok(false);
        }
        let ready = self.watch.wait(&descriptors, Some(at_most))?;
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
            Destination::Input(all) => limits::extend_piped_input(all, bytes)?,
            &mut Destination::Log(log) => self.log(log, bytes)?,
        }
        Ok(())
    }

    fn write(&mut self, index: usize) {
        let writer = &mut self.writers[index];
        writer.written += match writer.file.write(&writer.bytes[writer.written..]) {
            Ok(count) => count,
            Err(error)
                if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) =>
            {
                0
            }
            // The reader has gone, and wants no more.
            Err(_) => writer.bytes.len() - writer.written,
        };
        if writer.written == writer.bytes.len() {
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
        match (child.obituary.take(), status.signal_description()) {
            (Some(stream), Some(signal)) => {
                self.feed(stream, format!("error: {signal}\n").into_bytes())
            }
            _ => Ok(()),
        }
    }
}
