//! The changes that LLVM makes to a module as it loads it.

mod debug_info;
mod dialect;
mod intrinsics;
mod metadata;
mod old_intrinsics;

pub(super) use debug_info::debug_info;
pub(super) use dialect::dialect;
pub(super) use intrinsics::{Undeclared, declare_from_calls, intrinsics};
pub(super) use metadata::{flag_behaviours, tbaa_tags};
