//! `count N`: succeeds when its input has N lines.

use super::Invocation;

pub(super) fn expected(args: &[String]) -> Option<usize> {
    match args {
        [_, count] => count.parse().ok(),
        _ => None,
    }
}

pub(super) fn run(call: &mut Invocation) -> Result<i32, String> {
    let Some(expected) = expected(call.args) else {
        return match call.args {
            [_, count] => call.fail(2, format_args!("count: invalid count argument '{count}'")),
            _ => call.fail(2, "usage: count <expected line count>"),
        };
    };
    match call.read_stdin().map(|input| memchr::memchr_iter(b'\n', &input).count()) {
        Ok(lines) if lines == expected => Ok(0),
        Ok(lines) => call.fail(1, format_args!("Expected {expected} lines, got {lines}.")),
        Err(_) => call.fail(3, "count: error reading stdin"),
    }
}
