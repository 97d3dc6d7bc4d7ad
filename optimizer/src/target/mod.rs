//! What passes know of the machine that a function is compiled for.

pub(crate) mod costs;
mod extensions;
mod layouts;
mod triple;
mod x86;

pub(crate) use extensions::Extensions;
pub(crate) use layouts::default_data_layout;
pub(crate) use triple::{Arch, normalize_triple};
pub(crate) use x86::X86Level;

use crate::ir::{Function, Module};

/// The module's triple, with one function's `target-cpu` and `target-features`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub(crate) arch: Arch,
    /// `X86Level::None` on other architectures.
    pub(crate) x86: X86Level,
    /// The widest vector that is worth using, in bits; 0 if no vector registers are known.
    pub(crate) vector_bits: u32,
    /// Its vector unit is much slower than others of its level.
    pub(crate) is_silvermont: bool,
}

impl Target {
    pub(crate) fn of(module: &Module, func: &Function) -> Self {
        let attrs = &module.attrs_of(func).function;
        let cpu = attrs.string("target-cpu").unwrap_or_default();
        let features = attrs.string("target-features").unwrap_or_default();
        let arch = Arch::of_triple(&module.triple);
        let neon = features.rsplit(',').find_map(|it| it.strip_suffix("neon"));
        let (x86, vector_bits) = match arch {
            Arch::X86 | Arch::X86_64 => {
                let level = X86Level::of(arch, cpu, features);
                let preferred = attrs.string("prefer-vector-width").and_then(|it| it.parse().ok());
                (
                    level,
                    level
                        .vector_bits()
                        .min(preferred.unwrap_or(x86::preferred_bits(cpu, features))),
                )
            }
            Arch::AArch64 if neon != Some("-") => (X86Level::None, 128),
            _ => (X86Level::None, 0),
        };
        Self { arch, x86, vector_bits, is_silvermont: matches!(cpu, "slm" | "silvermont") }
    }
}
