//! `cat [-v] [FILE...]`.

use super::Invocation;
use super::options::Arguments;

const SHOW_NONPRINTING: [&str; 2] = ["-v", "--show-nonprinting"];

pub(super) fn run(call: &mut Invocation) -> Result<i32, String> {
    let mut arguments = match Arguments::parse(call.args, &SHOW_NONPRINTING) {
        Ok(arguments) => arguments,
        Err(cause) => return call.fail(1, format_args!("Unsupported: 'cat':  {cause}")),
    };
    if arguments.operands.is_empty() {
        arguments.operands.push("-".to_owned());
    }
    for name in &arguments.operands {
        match call.read_operand(name) {
            Ok(bytes) if arguments.has(&SHOW_NONPRINTING) => {
                bytes.iter().for_each(|byte| push_visibly(&mut call.stdout, *byte))
            }
            Ok(bytes) if call.stdout.is_empty() => call.stdout = bytes,
            Ok(bytes) => call.stdout.extend(bytes),
            Err(error) => {
                return call.fail(1, format_args!("{}: '{name}'", super::describe(&error)));
            }
        }
    }
    Ok(0)
}

fn push_visibly(output: &mut Vec<u8>, byte: u8) {
    if byte == b'\t' || byte == b'\n' {
        return output.push(byte);
    }
    if !byte.is_ascii() {
        output.extend(b"M-");
    }
    match byte & 0x7f {
        control if control.is_ascii_control() => output.extend([b'^', control ^ 0x40]),
        printable => output.push(printable),
    }
}
