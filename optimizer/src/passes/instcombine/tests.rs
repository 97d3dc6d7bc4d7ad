//! The work that long chains take, counted in rewrites.

use crate::passes::PassContext;
use crate::reader;

/// How many rewrites a chain of `count` links takes. A link makes `%next` from `%last`.
fn rewrites(ty: &str, link: &str, count: usize) -> usize {
    let numbered = |index: usize| {
        let link = link.replace("%last", &format!("%v{index}"));
        link.replace("%next", &format!("%v{}", index + 1))
    };
    let body = (0..count).map(numbered).collect::<Vec<_>>().join("\n");
    let text = format!("define {ty} @f({ty} %v0, {ty} %y) {{\n{body}\nret {ty} %v{count}\n}}");
    let mut module = reader::read(text.as_bytes(), "test").unwrap();
    let mut func = module.take_body(module.global_named("f").unwrap()).unwrap();
    let mut context = PassContext { rule_log: Some(Vec::new()), ..PassContext::default() };
    super::run(&mut module, &mut func, &mut context);
    context.rule_log.unwrap().len()
}

#[test]
fn what_moves_up_a_chain_takes_linear_work() {
    for (ty, link) in [
        ("float", "%next.a = fmul float %last, %y  %next = fneg float %next.a"),
        (
            "i32",
            "%next.a = mul nsw i32 %last, 3  %next.b = xor i32 %next.a, 5  %next = freeze i32 %next.b",
        ),
    ] {
        let (short, long) = (rewrites(ty, link, 25), rewrites(ty, link, 75));
        assert!(short > 0 && long <= 4 * short, "{link}: {short}, then {long}");
    }
}
