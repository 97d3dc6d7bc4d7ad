//! Keeps the start and end of a stream in memory, and the whole of a long one in a file.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use alight_process::{ENDLESS_OUTPUT, Log, SAVED_OUTPUT, Stop};

use crate::Job;

pub(crate) struct Capture<'a> {
    job: &'a Job<'a>,
    /// The command's number and the stream's name, which tell its file from the job's others.
    stream: (usize, &'static str),
    head: Vec<u8>,
    tail: VecDeque<u8>,
    total: u64,
    saved: Option<Saved>,
}

struct Saved {
    path: PathBuf,
    /// Gone once it is full or cannot be written.
    file: Option<File>,
    bytes: u64,
}

impl<'a> Capture<'a> {
    pub fn new(job: &'a Job, command: usize, stream: &'static str) -> Self {
        let (head, tail, total, saved) = Default::default();
        Self { job, stream: (command, stream), head, tail, total, saved }
    }

    fn save(&mut self, bytes: &[u8]) {
        let saved = self.saved.get_or_insert_with(|| {
            let ((command, stream), retry) = (self.stream, self.job.retry);
            let retry = if retry > 0 { format!(".retry{retry}") } else { String::new() };
            let path = self.job.output_path(&format!("{retry}.{command}.{stream}"));
            let mut saved = Saved { file: File::create(&path).ok(), path, bytes: 0 };
            saved.write(&self.head);
            saved.write(self.tail.make_contiguous());
            saved
        });
        saved.write(bytes);
    }

    /// The stream as text, with a line in place of any middle part that was left out.
    pub fn into_text(mut self) -> String {
        let Some(saved) = self.saved else {
            self.head.extend(self.tail);
            return String::from_utf8_lossy(&self.head).into_owned();
        };
        let place = match saved.bytes {
            0 => "it could not be saved to".to_owned(),
            bytes if bytes == self.total => "the whole output is in".to_owned(),
            bytes => format!("the first {bytes} bytes are in"),
        };
        with_gap(
            &self.head,
            self.tail.make_contiguous(),
            self.total,
            &format!("{place} {}", saved.path.display()),
        )
    }
}

impl Log for Capture<'_> {
    fn push(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        self.total += bytes.len() as u64;
        if self.total > self.job.shown_output as u64 {
            self.save(bytes);
        }
        let head_size = self.job.shown_output / 2;
        let (head, tail) = bytes.split_at(bytes.len().min(head_size - self.head.len()));
        self.head.extend_from_slice(head);
        let tail_size = self.job.shown_output - head_size;
        self.tail.extend(&tail[tail.len().saturating_sub(tail_size)..]);
        self.tail.drain(..self.tail.len().saturating_sub(tail_size));
        // What a log drops costs only time, which a deadline already bounds.
        let is_endless = self.total > ENDLESS_OUTPUT && self.job.timeout.is_none();
        if is_endless { Err(Stop::endless_output()) } else { Ok(()) }
    }
}

impl Saved {
    fn write(&mut self, bytes: &[u8]) {
        let fits = self.bytes + bytes.len() as u64 <= SAVED_OUTPUT;
        match self.file.as_mut().filter(|_| fits).map(|file| file.write_all(bytes)) {
            Some(Ok(())) => self.bytes += bytes.len() as u64,
            _ => self.file = None,
        }
    }
}

/// The two ends of a stream of `total` bytes, around a line that says where the rest is.
pub(crate) fn with_gap(head: &[u8], tail: &[u8], total: u64, whereabouts: &str) -> String {
    let omitted = total.saturating_sub((head.len() + tail.len()) as u64);
    let (head, tail) = (String::from_utf8_lossy(head), String::from_utf8_lossy(tail));
    format!(
        "{}\n... {omitted} bytes left out; {whereabouts} ...\n{tail}",
        head.trim_end_matches('\n')
    )
}
