//! Which LLVM's spelling a module has, and what tells the newer from the older.

use super::{AttrKind, DebugRecordKind, MemoryKind, RmwOp};

/// LLVM 22 reads all that LLVM 19 writes, but spells some of it differently.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Dialect {
    #[default]
    Llvm19,
    Llvm22,
}

impl Dialect {
    fn newer_if(is_new: bool) -> Self {
        if is_new { Self::Llvm22 } else { Self::Llvm19 }
    }
}

impl From<AttrKind> for Dialect {
    fn from(kind: AttrKind) -> Self {
        use AttrKind::*;
        Self::newer_if(
            matches!(kind, Captures | CoroElideSafe | DeadOnReturn | NoCreateUndefOrPoison | NoExt)
                || matches!(kind, NoDivergenceSource | SanitizeAllocToken | SanitizeType)
                || matches!(kind, SanitizeRealtime | SanitizeRealtimeBlocking),
        )
    }
}

impl From<MemoryKind> for Dialect {
    fn from(kind: MemoryKind) -> Self {
        Self::newer_if(matches!(
            kind,
            MemoryKind::Errno | MemoryKind::Target0 | MemoryKind::Target1
        ))
    }
}

impl From<RmwOp> for Dialect {
    fn from(op: RmwOp) -> Self {
        Self::newer_if(matches!(
            op,
            RmwOp::USubCond | RmwOp::USubSat | RmwOp::FMaximum | RmwOp::FMinimum
        ))
    }
}

impl From<DebugRecordKind> for Dialect {
    fn from(kind: DebugRecordKind) -> Self {
        Self::newer_if(kind == DebugRecordKind::DeclareValue)
    }
}
