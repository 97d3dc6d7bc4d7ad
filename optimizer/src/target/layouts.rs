//! The data layout that each triple implies.

use super::triple::{Arch, starts_with_any};

const X86_POINTERS: &str = "p270:32:32-p271:32:32-p272:64:64";
const GPU_VECTORS: &str =
    "v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048";

/// The layout of a module that has this triple and no `target datalayout`.
pub(crate) fn default_data_layout(triple: &str) -> Option<String> {
    let mentions = |names: &[&str]| triple.split('-').skip(1).any(|it| starts_with_any(it, names));
    let apple = mentions(&["darwin", "macos", "ios", "tvos", "watchos"]);
    let windows = mentions(&["windows", "win32", "mingw", "cygwin"]);
    let mangling = if apple {
        'o'
    } else if windows {
        'w'
    } else {
        'e'
    };
    let name = triple.split('-').next()?;
    let endian = if name.ends_with("_be") || name.contains("eb") { 'E' } else { 'e' };
    let x86 = |mangling, pointer, rest| format!("e-m:{mangling}{pointer}-{X86_POINTERS}-{rest}");
    Some(match Arch::of_triple(triple) {
        Arch::X86_64 => {
            let pointer = if triple.ends_with("x32") { "-p:32:32" } else { "" };
            x86(mangling, pointer, "i64:64-i128:128-f80:128-n8:16:32:64-S128".to_owned())
        }
        Arch::X86 if windows => {
            let long_double = if mentions(&["gnu", "mingw", "cyg"]) { 32 } else { 128 };
            x86('x', "-p:32:32", format!("i64:64-i128:128-f80:{long_double}-n8:16:32-a:0:32-S32"))
        }
        Arch::X86 => {
            let long_double = if apple { 128 } else { 32 };
            x86(mangling, "-p:32:32", format!("i128:128-f64:32:64-f80:{long_double}-n8:16:32-S128"))
        }
        Arch::AArch64 => {
            let small = if apple {
                ""
            } else if windows {
                "-p:64:64-i32:32"
            } else {
                "-i8:8:32-i16:16:32"
            };
            format!("{endian}-m:{mangling}{small}-i64:64-i128:128-n32:64-S128-Fn32")
        }
        Arch::Arm if apple => {
            "e-m:o-p:32:32-Fi8-f64:32:64-v64:32:64-v128:32:128-a:0:32-n32-S32".into()
        }
        Arch::Arm => format!("{endian}-m:{mangling}-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"),
        Arch::RiscV32 => "e-m:e-p:32:32-i64:64-n32-S128".into(),
        Arch::RiscV64 => "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128".into(),
        Arch::Other => return other_layout(name, mentions(&["aix"])),
    })
}

fn other_layout(arch: &str, aix: bool) -> Option<String> {
    let power = |start: &str| format!("{start}-i64:64-n32:64-S128-v256:256:256-v512:512:512");
    Some(match arch {
        "powerpc64le" | "ppc64le" => power("e-m:e-Fn32"),
        "powerpc64" | "ppc64" => power(if aix { "E-m:a-Fi64" } else { "E-m:e-Fi64" }),
        "powerpc" | "ppc" if aix => "E-m:a-p:32:32-Fi32-i64:64-n32".into(),
        "powerpc" | "ppc" => "E-m:e-p:32:32-Fn32-i64:64-n32".into(),
        "s390x" | "systemz" => "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64".into(),
        "amdgcn" => format!(
            "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-\
             p8:128:128-p9:192:256:256:32-i64:64-{GPU_VECTORS}-n32:64-S32-A5-G1-ni:7:8:9"
        ),
        "r600" => format!("e-p:32:32-i64:64-{GPU_VECTORS}-n32:64-S32-A5-G1"),
        "nvptx" => "e-p:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64".into(),
        "nvptx64" => "e-i64:64-i128:128-v16:16-v32:32-n16:32:64".into(),
        "wasm32" => "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-n32:64-S128-ni:1:10:20".into(),
        "wasm64" => "e-m:e-p:64:64-p10:8:8-p20:8:8-i64:64-n32:64-S128-ni:1:10:20".into(),
        "mips" => "E-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64".into(),
        "mipsel" => "e-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64".into(),
        "mips64" => "E-m:e-i8:8:32-i16:16:32-i64:64-n32:64-S128".into(),
        "mips64el" => "e-m:e-i8:8:32-i16:16:32-i64:64-n32:64-S128".into(),
        "bpf" | "bpfel" | "loongarch64" => "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128".into(),
        "sparc" => "E-m:e-p:32:32-i64:64-f128:64-n32-S64".into(),
        "sparcv9" | "sparc64" => "E-m:e-i64:64-n32:64-S128".into(),
        "avr" => "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8-a:8".into(),
        "msp430" => "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16".into(),
        _ => return None,
    })
}
