//! When tools start warm, and the checks that keep a verdict from depending on it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use crate::os::{WarmTools, Warmth};
use crate::shell::{Mode, Setting, Trace};
use crate::{RunLine, Runner, Test};

/// Whether tools are loaded once and forked for each command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Warm {
    /// Every command starts cold.
    Off,
    /// LLVM's tools once a run is long enough to gain, and the tools that were asked for.
    #[default]
    On,
    /// Each test that starts a tool warm also runs cold, and any difference is reported.
    Verify,
}

#[derive(Default)]
pub(crate) struct WarmState {
    tools: WarmTools,
    commands: AtomicUsize,
}

impl Runner {
    /// How many commands have been started warm.
    pub fn warm_commands(&self) -> usize {
        self.warm.commands.load(Ordering::Relaxed)
    }

    /// Executes as `setting` says, warm where that is allowed.
    pub(crate) fn execute_warm<'a>(&'a self, mut setting: Setting<'a>, lines: &[RunLine]) -> Trace {
        // Going on after failures is for finding their cause, which needs each tool to run once, as it is.
        if self.options().warm == Warm::Off || setting.mode == Mode::KeepGoing {
            return setting.execute(lines);
        }
        let warmth = self.warmth(setting.test);
        let mut attempt = |warmth| {
            setting.warmth = warmth;
            setting.execute(lines)
        };
        let start = Instant::now();
        let warm = attempt(Some(warmth));
        let count = warm.warm_commands;
        self.warm.commands.fetch_add(count, Ordering::Relaxed);
        // A program cannot be overwritten in place while it is held.
        let was_in_the_way =
            !warm.passed() && met_busy_program(&warm) && self.warm.tools.close(start);
        let is_doubted = was_in_the_way
            || (count > 0 && (!warm.passed() || self.options().warm == Warm::Verify));
        if !is_doubted || self.is_interrupted() {
            return warm;
        }
        let cold = attempt(None);
        let mut trace = match (warm.passed(), cold.passed()) {
            _ if self.is_interrupted() => cold,
            (_, true) if was_in_the_way && met_busy_program(&cold) => {
                noted(warm, "failed, but passed when run again cold")
            }
            (_, true) if was_in_the_way => {
                noted(cold, "met a busy program, and passed once the warm tools had been stopped")
            }
            _ if was_in_the_way => cold,
            (true, true) if same_statuses(&warm, &cold) => cold,
            (true, true) => noted(cold, "passes warm and cold, but its commands end differently"),
            (true, false) => noted(cold, "passed with warm tools, then failed cold"),
            // What the first attempt left behind may have stopped the second sooner.
            (false, false) if cold.lines.len() < warm.lines.len() => warm,
            (false, false) => cold,
            // A test that passes on any second run must not pass because it was given one.
            (false, true) if attempt(Some(warmth)).passed() => {
                noted(warm, "failed, but passed when run again, both cold and warm")
            }
            (false, true) => {
                noted(cold, "fails with warm tools but passes cold; the cold verdict stands")
            }
        };
        trace.warm_commands = count;
        trace
    }

    fn warmth<'a>(&'a self, test: &'a Test) -> Warmth<'a> {
        let options = self.options();
        Warmth {
            tools: &self.warm.tools,
            chosen: [&options.warm_tools, &test.config.warm_tools],
            is_eager: options.warm == Warm::Verify,
        }
    }
}

fn met_busy_program(trace: &Trace) -> bool {
    trace.commands().any(|command| command.stderr.contains("Text file busy"))
}

fn same_statuses(left: &Trace, right: &Trace) -> bool {
    let statuses = |trace: &Trace| {
        trace.commands().map(|command| (command.exit_code, command.signal)).collect::<Vec<_>>()
    };
    statuses(left) == statuses(right)
}

fn noted(mut trace: Trace, note: &str) -> Trace {
    trace.notes.push(note.to_owned());
    trace
}
