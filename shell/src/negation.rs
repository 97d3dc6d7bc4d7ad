//! `!`, `not` and `not --crash`, which change only how a command's ending is judged.

use alight_process::Status;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Negation {
    /// Any failure, even a crash, is a success.
    Bang,
    /// lit's own `not`: a crash stays a failure.
    Not,
    /// LLVM's `not` program, which also takes the exit codes of an unstartable command as a crash.
    NotProgram,
    NotCrash,
}

impl Negation {
    /// Set to 1 under `not --crash`, so that LLVM's tools spend no time on a report.
    pub const QUIET_CRASH_VARIABLES: [&str; 2] =
        ["LLVM_DISABLE_CRASH_REPORT", "LLVM_DISABLE_SYMBOLIZATION"];

    pub fn is_program(self) -> bool {
        matches!(self, Self::NotProgram | Self::NotCrash)
    }

    pub fn apply(self, status: Status) -> Status {
        let crashed = match status {
            Status::Signalled(_) => true,
            // `abort` exits with 3 there, which LLVM's `not` takes for a crash only if it expects one.
            Status::Exited(code) if cfg!(windows) => {
                (self == Self::NotCrash && code == 3) || (self.is_program() && code == 126)
            }
            Status::Exited(code) => self.is_program() && matches!(code, 126 | 127),
        };
        let failed = status != Status::Exited(0);
        let succeeds = match self {
            Self::Bang => failed,
            Self::Not | Self::NotProgram => failed && !crashed,
            Self::NotCrash => crashed,
        };
        Status::Exited(i32::from(!succeeds))
    }
}

/// lit's `not` minds a crash only when it stands alone, and beside `--crash` it is LLVM's program.
pub(crate) fn combine_as_lit(negations: &mut [Negation]) {
    let replacement =
        if negations.contains(&Negation::NotCrash) { Negation::NotProgram } else { Negation::Bang };
    if negations.iter().filter(|negation| **negation != Negation::NotProgram).count() > 1 {
        negations
            .iter_mut()
            .filter(|negation| **negation == Negation::Not)
            .for_each(|negation| *negation = replacement);
    }
}
