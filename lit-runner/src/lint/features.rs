//! Feature names that are one slip away from a known one.

use std::sync::LazyLock;

use alight_test_text::conditions::{Condition, Features};
use alight_test_text::heads::Head;
use alight_test_text::misreadings::meant_feature;

use super::spelling::{Slip, nearest};
use super::{Remark, Rule};

/// Features that LLVM's configurations define on some machine, if not on this one.
static COMMON: LazyLock<Features> = LazyLock::new(|| {
    let plain = "true asserts shell zlib zstd libxml2 native plugins examples curl httplib backtrace \
        asan hwasan msan tsan lsan ubsan default_triple object-emission thread_support \
        expensive_checks abi_breaking_checks reverse_iteration can-execute long_tests non-root-user";
    let systems = "aix cygwin darwin freebsd linux netbsd openbsd solaris windows zos";
    let targets = "aarch64 amdgpu arc arm avr bpf csky directx hexagon lanai loongarch m68k mips \
        msp430 nvptx powerpc riscv sparc spirv systemz ve webassembly x86 xcore xtensa";
    let systems = systems.split(' ').map(|system| format!("system-{system}"));
    let targets = targets.split(' ').map(|target| format!("{target}-registered-target"));
    plain.split(' ').map(str::to_owned).chain(systems).chain(targets).collect()
});

/// Shorter names that differ in one letter are usually different features.
const SHORTEST_WITH_A_WRONG_LETTER: usize = 7;

fn is_known(name: &str, known: &Features) -> bool {
    known.contains(name) || COMMON.contains(name)
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', '\t', ',', '(', ')', '!', '&', '|', '\\']).filter(|name| !name.is_empty())
}

/// Whether `text` could follow `REQUIRES:`, and names a feature that exists unless `any_name` will do.
pub(super) fn is_condition(text: &str, known: &Features, any_name: bool) -> bool {
    let is_feature = |name: &str| any_name || name.starts_with("target=") || is_known(name, known);
    text == "*"
        || (text.split(',').all(|part| Condition::parse(part).is_ok())
            && names(text).any(is_feature))
}

/// The misspelt names in the conditions of a REQUIRES, UNSUPPORTED or XFAIL line, or in a `%if`.
pub(super) fn misspelt(head: &Head, known: &Features, matches_triple: bool) -> Vec<Remark> {
    let line = str::from_utf8(head.after).unwrap_or_default();
    let conditions: Vec<&str> = match head.word() {
        "REQUIRES" | "UNSUPPORTED" | "XFAIL" => line.get(1..).into_iter().collect(),
        _ => line.split("%if ").skip(1).filter_map(|rest| Some(rest.split_once("%{")?.0)).collect(),
    };
    let unknown = conditions.into_iter().flat_map(names).filter(|name| !is_known(name, known));
    let judge = |name: &str| {
        let message = format!("nothing defines the feature `{name}`, so it is always false");
        // To lit 15, any part of the triple is a feature in these two.
        let is_in_triple = matches!(head.word(), "XFAIL" | "UNSUPPORTED") && matches_triple;
        if let Some(meant) = meant_feature(name, known).filter(|_| !is_in_triple) {
            return Some(
                Remark::new(head, Rule::MisspeltFeature, message)
                    .advise(format!("write `{meant}`")),
            );
        }
        let (meant, how, is_alone) = nearest(name, known.iter().chain(&*COMMON).map(|f| &**f))?;
        let shortest = if how == Slip::Substitution { SHORTEST_WITH_A_WRONG_LETTER } else { 4 };
        let start = head.end() + (name.as_ptr().addr() - line.as_ptr().addr());
        (how == Slip::Cosmetic || meant.len() >= shortest).then(|| {
            Remark::new(head, Rule::MisspeltFeature, message)
                .advise(format!("write `{meant}`"))
                .edit_if(is_alone && how <= Slip::Swap, start..start + name.len(), meant)
        })
    };
    unknown.filter_map(judge).collect()
}
