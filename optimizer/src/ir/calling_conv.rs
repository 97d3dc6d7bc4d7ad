//! Calling conventions and their keywords.

/// A calling convention by LLVM's number for it; the default is C's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct CallingConv(pub(crate) u32);

#[rustfmt::skip]
const KEYWORDS: &[(u32, &str)] = &[
    (0, "ccc"), (8, "fastcc"), (9, "coldcc"), (10, "ghccc"), (13, "anyregcc"),
    (14, "preserve_mostcc"), (15, "preserve_allcc"), (16, "swiftcc"), (17, "cxx_fast_tlscc"),
    (18, "tailcc"), (19, "cfguard_checkcc"), (20, "swifttailcc"), (21, "preserve_nonecc"),
    (64, "x86_stdcallcc"), (65, "x86_fastcallcc"), (66, "arm_apcscc"), (67, "arm_aapcscc"),
    (68, "arm_aapcs_vfpcc"), (69, "msp430_intrcc"), (70, "x86_thiscallcc"), (71, "ptx_kernel"),
    (72, "ptx_device"), (75, "spir_func"), (76, "spir_kernel"), (77, "intel_ocl_bicc"),
    (78, "x86_64_sysvcc"), (79, "win64cc"), (80, "x86_vectorcallcc"), (81, "hhvmcc"),
    (82, "hhvm_ccc"), (83, "x86_intrcc"), (84, "avr_intrcc"), (85, "avr_signalcc"),
    (87, "amdgpu_vs"), (88, "amdgpu_gs"), (89, "amdgpu_ps"), (90, "amdgpu_cs"),
    (91, "amdgpu_kernel"), (92, "x86_regcallcc"), (93, "amdgpu_hs"), (95, "amdgpu_ls"),
    (96, "amdgpu_es"), (97, "aarch64_vector_pcs"), (98, "aarch64_sve_vector_pcs"),
    (100, "amdgpu_gfx"), (102, "aarch64_sme_preservemost_from_x0"),
    (103, "aarch64_sme_preservemost_from_x2"), (104, "amdgpu_cs_chain"),
    (105, "amdgpu_cs_chain_preserve"), (106, "m68k_rtdcc"), (107, "graalcc"),
    (110, "riscv_vector_cc"), (111, "aarch64_sme_preservemost_from_x1"),
];

/// LLVM 22's names for conventions that LLVM 19 prints as numbers.
#[rustfmt::skip]
const NEWER_KEYWORDS: &[(u32, &str)] = &[
    (124, "amdgpu_gfx_whole_wave"), (125, "cheriot_compartmentcallcc"),
    (126, "cheriot_compartmentcalleecc"), (127, "cheriot_librarycallcc"),
];

/// The numbers of `riscv_vls_cc(32)` to `riscv_vls_cc(65536)`.
const RISCV_VLS: std::ops::RangeInclusive<u32> = 112..=123;

impl CallingConv {
    pub(crate) fn from_keyword(word: &str) -> Option<Self> {
        let named = KEYWORDS.iter().find(|known| known.1 == word).map(|known| known.0);
        named.or_else(|| word.strip_prefix("cc")?.parse().ok()).map(Self)
    }

    pub(crate) fn from_newer_keyword(word: &str) -> Option<Self> {
        NEWER_KEYWORDS.iter().find(|known| known.1 == word).map(|known| Self(known.0))
    }

    pub(crate) fn riscv_vls(bits: u32) -> Option<Self> {
        let number = RISCV_VLS.start() + bits.trailing_zeros() - 5;
        (bits.is_power_of_two() && RISCV_VLS.contains(&number)).then_some(Self(number))
    }

    pub(crate) fn newer_keyword(self) -> Option<String> {
        if RISCV_VLS.contains(&self.0) {
            return Some(format!("riscv_vls_cc({})", 32 << (self.0 - RISCV_VLS.start())));
        }
        NEWER_KEYWORDS.iter().find(|known| known.0 == self.0).map(|known| known.1.into())
    }
}

impl std::fmt::Display for CallingConv {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match KEYWORDS.iter().find(|known| known.0 == self.0) {
            Some((_, keyword)) => f.write_str(keyword),
            None => write!(f, "cc{}", self.0),
        }
    }
}
