//! Features that no configuration defines.

use crate::conditions::Features;

/// Each of LLVM's targets, and how the names of the architectures that it serves start.
const TARGETS: [(&str, &[&str]); 12] = [
    ("x86", &["x86", "i386", "i686", "amd64", "x64"]),
    ("aarch64", &["aarch64", "arm64"]),
    ("arm", &["armv", "armeb", "thumb"]),
    ("riscv", &["riscv"]),
    ("powerpc", &["powerpc", "ppc"]),
    ("mips", &["mips"]),
    ("sparc", &["sparc"]),
    ("systemz", &["s390"]),
    ("webassembly", &["wasm"]),
    ("amdgpu", &["amdgcn", "r600"]),
    ("nvptx", &["nvptx"]),
    ("loongarch", &["loongarch"]),
];

/// What to write in place of `name`, which is not among the `known` features, if it can never be true.
pub fn meant_feature(name: &str, known: &Features) -> Option<String> {
    if name.contains("{{") || name.contains("}}") {
        return None;
    }
    if let Some(architecture) = name.strip_suffix("-registered-target") {
        let (target, _) = TARGETS
            .iter()
            .find(|(_, starts)| starts.iter().any(|start| architecture.starts_with(start)))?;
        return (*target != architecture).then(|| format!("{target}-registered-target"));
    }
    // A triple is compared whole.
    let triple = known.iter().find_map(|feature| feature.strip_prefix("target="))?;
    let anywhere = |part: &str| match TARGETS
        .iter()
        .flat_map(|it| it.1)
        .any(|start| part.starts_with(start))
    {
        true => format!("target={{{{{part}.*}}}}"),
        false => format!("target={{{{.*{part}.*}}}}"),
    };
    match name.strip_prefix("target=") {
        Some(part) => (!part.contains('-') || part.starts_with('-') || part.ends_with('-'))
            .then(|| anywhere(part)),
        None if name.starts_with('-') || name.ends_with('-') => Some(anywhere(name)),
        // If it were ever defined, it would be here.
        None if known.contains(&*format!("system-{name}")) => Some(format!("system-{name}")),
        None => (triple == name || triple.split('-').next() == Some(name)).then(|| anywhere(name)),
    }
}
