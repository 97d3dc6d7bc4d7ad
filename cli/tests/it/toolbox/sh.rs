//! Enough of `sh` for one-line tools: lists, pipes, redirections and parameters. It panics at anything else.

use std::fs::File;
use std::io::Seek;

use alight_test_text::command::{Command, Dialect, Join, parse, shell_quoted};

use super::utilities::{self, Streams};

/// `parameters` start with `$0`.
pub fn run(script: &str, parameters: &[String], streams: &Streams) -> i32 {
    // The one loop that the tests use.
    if let Some((before, rest)) = script.split_once("until ") {
        let (condition, after) = rest.split_once("; do sleep 0.01; done").unwrap();
        run(&format!("{before}:"), parameters, streams);
        while run(condition, parameters, streams) != 0 {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        return run(&format!(":{after}"), parameters, streams);
    }
    let line = parse(&expanded(script, parameters), Dialect::Bash)
        .unwrap_or_else(|cause| panic!("{script}: {cause}"));
    let mut status = 0;
    for (join, commands) in &line.pipelines {
        if *join == if status == 0 { Join::OnFailure } else { Join::OnSuccess } {
            continue;
        }
        let mut input = copy(&streams[0]);
        for (index, command) in commands.iter().enumerate() {
            let is_last = index + 1 == commands.len();
            let mut output =
                if is_last { copy(&streams[1]) } else { tempfile::tempfile().unwrap() };
            status = run_command(command, [input, copy(&output), copy(&streams[2])]);
            if !is_last {
                output.rewind().unwrap();
            }
            input = output;
        }
    }
    status
}

pub fn copy(file: &File) -> File {
    file.try_clone().unwrap()
}

fn run_command(command: &Command, mut streams: Streams) -> i32 {
    for redirect in &command.redirects {
        let target = redirect.target.text.replace("/dev/null", "NUL");
        let number = redirect.descriptor.unwrap_or((redirect.operator != "<").into());
        streams[number as usize] = match redirect.operator {
            "<" => File::open(target).unwrap(),
            ">" if target == "NUL" => File::options().write(true).open(target).unwrap(),
            ">" => File::create(target).unwrap(),
            ">>" => File::options().append(true).create(true).open(target).unwrap(),
            _ => copy(&streams[target.parse::<usize>().unwrap()]),
        };
    }
    utilities::run(&Vec::from_iter(command.words.iter().map(|word| word.text.clone())), &streams)
}

/// `script` on one line, with each parameter's value in its place.
fn expanded(script: &str, parameters: &[String]) -> String {
    let all = Vec::from_iter(parameters.iter().skip(1).map(|word| shell_quoted(word))).join(" ");
    let lines = Vec::from_iter(script.lines().skip_while(|line| line.starts_with('#'))).join("\n");
    let (mut text, mut quote, mut rest) = (String::new(), None, lines.trim());
    while let Some(c) = rest.chars().next() {
        if let (None, Some(after)) = (quote, rest.strip_prefix("\"$@\"")) {
            (text, rest) = (text + &all, after);
            continue;
        }
        rest = &rest[c.len_utf8()..];
        match (quote, c) {
            (None, '\n') => text.push(';'),
            (Some('"'), '\n') => text.push_str("\"'\n'\""),
            (None | Some('"'), '$') => {
                let (value, mark) =
                    (take_parameter(&mut rest, parameters), String::from_iter(quote));
                text.extend([&*mark, &shell_quoted(&value), &mark]);
            }
            _ => text.push(c),
        }
        if matches!(c, '"' | '\'') && quote.is_none_or(|open| open == c) {
            quote = quote.xor(Some(c));
        }
    }
    text
}

fn take_parameter(rest: &mut &str, parameters: &[String]) -> String {
    if let Some((product, after)) = rest.strip_prefix("((").and_then(|rest| rest.split_once("))")) {
        *rest = after;
        return product
            .split('*')
            .map(|factor| factor.trim().parse::<i64>().unwrap())
            .product::<i64>()
            .to_string();
    }
    let name;
    (name, *rest) =
        rest.split_at(rest.find(|c: char| !c.is_ascii_uppercase()).unwrap_or(rest.len()).max(1));
    match name.parse::<usize>() {
        Ok(index) => parameters.get(index).cloned().unwrap_or_default(),
        Err(_) if name == "$" => std::process::id().to_string(),
        Err(_) => std::env::var(name).unwrap_or_else(|_| panic!("${name} is not set")),
    }
}
