//! What each target's instructions make of integer extensions and truncations.

use super::{Arch, Target, X86Level};
use crate::ir::{Module, Type};

/// Widths are in bits.
pub(crate) struct Extensions {
    /// The widths that arithmetic has instructions for.
    registers: &'static [u32],
    /// The widths that a load can sign- or zero-extend.
    extending_loads: &'static [u32],
    /// The zero extension that writing the narrower register does by itself.
    free_zext: Option<(u32, u32)>,
    /// Whether every truncation is free, or only that from a pair of registers to one of them.
    any_truncation_is_free: bool,
    /// Whether moving an extension up through arithmetic to a load tends to pay.
    pub(crate) promotes: bool,
    /// The widest vector that a load can extend to, lane by lane.
    vector_loads: u32,
}

const fn table(registers: &'static [u32], extending_loads: &'static [u32]) -> Extensions {
    let (free_zext, any_truncation_is_free, promotes) = (None, false, false);
    Extensions {
        registers,
        extending_loads,
        free_zext,
        any_truncation_is_free,
        promotes,
        vector_loads: 0,
    }
}

const X86: Extensions =
    Extensions { any_truncation_is_free: true, promotes: true, ..table(&[8, 16, 32], &[8, 16]) };
const X86_64: Extensions = Extensions {
    registers: &[8, 16, 32, 64],
    extending_loads: &[8, 16, 32],
    free_zext: Some((32, 64)),
    ..X86
};
const AARCH64: Extensions = Extensions { registers: &[32, 64], ..X86_64 };

impl Target {
    pub(crate) fn extensions(&self) -> Extensions {
        let vector_loads = match self.x86 {
            level if level >= X86Level::Avx512F => 512,
            level if level >= X86Level::Avx2 => 256,
            level if level >= X86Level::Sse41 => 128,
            _ => 0,
        };
        match self.arch {
            Arch::X86 => Extensions { vector_loads, ..X86 },
            Arch::X86_64 => Extensions { vector_loads, ..X86_64 },
            Arch::AArch64 => AARCH64,
            Arch::Arm | Arch::RiscV32 => table(&[32], &[8, 16]),
            Arch::RiscV64 => table(&[64], &[8, 16, 32]),
            Arch::Other => table(&[], &[]),
        }
    }
}

impl Extensions {
    pub(crate) fn is_register(&self, width: u32) -> bool {
        self.registers.contains(&width)
    }

    /// Whether an integer of this width takes several registers.
    pub(crate) fn is_split(&self, width: u32) -> bool {
        self.registers.last().is_none_or(|&widest| width > widest)
    }

    pub(crate) fn is_free_zext(&self, from: u32, to: u32) -> bool {
        self.free_zext == Some((from, to))
    }

    pub(crate) fn is_free_truncation(&self, from: u32, to: u32) -> bool {
        self.any_truncation_is_free || self.is_split(from) && self.is_register(to)
    }

    pub(crate) fn has_extending_load(&self, module: &Module, from: Type, to: Type) -> bool {
        let Some((narrow, wide)) = module.int_width(from).zip(module.int_width(to)) else {
            return false;
        };
        if !module.is_vector(to) {
            return self.extending_loads.contains(&narrow) && wide.is_power_of_two();
        }
        let bits = module.size_in_bits(to).unwrap_or(0);
        matches!((narrow, wide), (8 | 16 | 32, 16 | 32 | 64))
            && bits.is_power_of_two()
            && (128..=self.vector_loads.into()).contains(&bits)
    }
}
