//! The question that `--review` asks about each change.

use std::io::{self, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use alight_lit_runner::Runner;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Yes,
    No,
    /// Yes, to this and all the rest.
    All,
    /// No, to this and all the rest.
    Quit,
}

/// Asks until it understands. The end of input, or Ctrl-C, is [`Answer::Quit`].
pub fn ask(question: &str, runner: &Runner) -> Answer {
    loop {
        let mut out = io::stdout();
        write!(out, "{question} [y]es, [n]o, [a]ll, [q]uit: ").and_then(|()| out.flush()).ok();
        let Some(reply) = read_line(runner) else { return Answer::Quit };
        match reply.trim().to_ascii_lowercase().as_str() {
            "y" | "yes" => return Answer::Yes,
            "n" | "no" => return Answer::No,
            "a" | "all" => return Answer::All,
            "q" | "quit" => return Answer::Quit,
            _ => {}
        }
    }
}

/// Reads on another thread, because the runner's signal handler does not cut a read short.
fn read_line(runner: &Runner) -> Option<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(io::stdin().lines().next()));
    while !runner.is_interrupted() {
        match receiver.recv_timeout(Duration::from_millis(100)) {
            Err(RecvTimeoutError::Timeout) => {}
            line => return line.ok()??.ok(),
        }
    }
    None
}
