//! Which pass is blamed, given what two tools print after each of theirs.

use alight_test_text::pass_dumps::{Comparison, Dumps};

/// `steps` are like `pass=result`, with `|` between them.
fn printed(steps: &str) -> String {
    let dump = |when, pass, body| {
        format!("*** IR Dump {when} Title ({pass}) ***\ndefine i8 @f() {{\n  {body}\n}}\n")
    };
    let after = steps
        .split('|')
        .filter_map(|step| step.split_once('='))
        .map(|(pass, body)| dump("After", pass, body));
    dump("Before", "first", "start") + &String::from_iter(after)
}

#[test]
fn the_pass_after_the_last_agreement_is_blamed() {
    for (good, bad, expected) in [
        ("a=1|b=2|c=3", "a=1|b=2|c=3", None),
        ("a=1|b=2|c=3", "a=1|b=5|c=6", Some("b")),
        // A difference that is undone, and a pass that was renamed.
        ("a=1|b=2|c=3", "a=7|b=2|c=4", Some("c")),
        ("a=1|old=2|c=3", "a=1|new=2|c=4", Some("c")),
        // Passes that only one tool has.
        ("a=1|b=2|c=3", "a=1|c=4", Some("b")),
        ("a=1|c=3", "a=1|idle=1|b=2|c=4", Some("b")),
        ("a=1|loop-simplify=2|b=3|c=4", "a=1|c=5", Some("b")),
        ("a=1|loop-simplify=2|b=2|c=4", "a=1|c=5", Some("loop-simplify")),
        // Details count only if nothing else differs.
        ("a=add %x|b=2", "a=add nuw %y|b=3", Some("b")),
        ("a=add %x|b=add %x", "a=add %x|b=add nuw %x", Some("b")),
    ] {
        let texts = [good, bad].map(printed);
        let blamed = match Dumps::read(&texts[1]).compare(&Dumps::read(&texts[0]), &["f"]) {
            Comparison::Diverges(found) => Some(found.pass),
            _ => None,
        };
        assert_eq!(blamed.as_deref(), expected, "{good} against {bad}");
    }
}
