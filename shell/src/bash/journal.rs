//! How FileCheck calls under bash get their records back to the runner.
//!
//! The script opens a file as a descriptor that its commands inherit. It notes there where each RUN
//! line begins and ends, and FileCheck appends all that it read, from which the runner repeats the call.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use alight_filecheck::command::{self, Call, Host};

use crate::trace::require_verdict;
use crate::{CheckRecord, Mode, faults, stand_ins};

pub(super) const DESCRIPTOR: u8 = 87;
pub(super) const BEGIN: &str = "begin";
/// Followed by the line's exit status and those of its last pipeline.
pub(super) const END: &str = "end";
/// Followed by the lengths of the keys and values that come after the line.
const CHECK: &str = "check";

/// Starts the first argument of a FileCheck that is to journal its call.
const OPTION: &str = "--alight-journal=";

/// That argument, which also says what the call is for and whether it is under `not`. A Windows program
/// cannot use bash's descriptors, so there it names the `journal` too.
pub(super) fn option(mode: Mode, is_negated: bool, journal: &Path) -> String {
    let place = if cfg!(windows) { format!("@{}", journal.display()) } else { String::new() };
    request(mode, is_negated) + &place
}

fn request(mode: Mode, is_negated: bool) -> String {
    format!("{OPTION}{mode:?}{}", if is_negated { ",negated" } else { "" })
}

pub(crate) fn is_option(word: &OsStr) -> bool {
    parse_option(word).is_some()
}

fn parse_option(word: &OsStr) -> Option<(Mode, bool, String)> {
    let word = word.to_str().filter(|word| word.starts_with(OPTION))?;
    let inherited = format!("/dev/fd/{DESCRIPTOR}");
    let (word, journal) = word.split_once('@').unwrap_or((word, &inherited));
    let modes = [Mode::Test, Mode::KeepGoing, Mode::Capture].into_iter();
    let mut requests = modes.flat_map(|mode| [(mode, false), (mode, true)]);
    let (mode, is_negated) =
        requests.find(|(mode, is_negated)| word == request(*mode, *is_negated))?;
    Some((mode, is_negated, journal.to_owned()))
}

/// Runs FileCheck as a program does, and journals the call if a runner's script asked for that.
/// Returns the call and the status to exit with.
pub fn journaled_check(args: &[OsString], host: &mut dyn Host) -> (Call, u8) {
    let Some((mode, is_negated, journal)) = args.get(1).and_then(|word| parse_option(word)) else {
        let call = command::run(args, host);
        // `alight check` is a command like any other, whose status a test may be about.
        let is_stand_in =
            args.first().and_then(|name| stand_ins::named_by(name.to_str()?)).is_some();
        if let (true, Err(stop)) = (is_stand_in, require_verdict(&call)) {
            faults::report(stop.cause());
        }
        let code = call.exit_code();
        return (call, code);
    };
    let args = &[&args[..1], &args[2..]].concat();
    let words = args.iter().map(|word| (ARGUMENT.to_vec(), word.as_encoded_bytes().to_vec()));
    let options = host
        .env(OPTIONS_VARIABLE)
        .map(|value| (OPTIONS_VARIABLE.into(), value.into_encoded_bytes()));
    let negation = is_negated.then(|| (NEGATED.to_vec(), Vec::new()));
    let mut recorder =
        Recorder { host, reads: Reads(words.chain(options).chain(negation).collect()) };
    let call = command::run(args, &mut recorder);
    let is_capture = mode == Mode::Capture;
    if is_capture && call.input().is_none() {
        // The input is wanted even if the checks could not be read.
        _ = match call.arguments().input_path() {
            Some(path) => recorder.read_file(path),
            None => recorder.read_stdin(),
        };
    }
    let is_wanted = mode != Mode::Test
        || (call.exit_code() != 0) != is_negated
        || require_verdict(&call).is_err();
    let is_kept = is_wanted && recorder.reads.append_to(&journal).is_ok();
    let code = if is_capture && is_kept { is_negated.into() } else { call.exit_code() };
    (call, code)
}

const ARGUMENT: &[u8] = b"argument";
const NEGATED: &[u8] = b"negated";
const STDIN: &[u8] = b"stdin";
const OPTIONS_VARIABLE: &str = "FILECHECK_OPTS";

fn file_key(path: &Path) -> Vec<u8> {
    [b"file ", path.as_os_str().as_encoded_bytes()].concat()
}

/// What a call was given, as keys and values.
#[derive(Default)]
struct Reads(Vec<(Vec<u8>, Vec<u8>)>);

impl Reads {
    fn append_to(&self, journal: &str) -> io::Result<()> {
        let fields = || self.0.iter().flat_map(|(key, value)| [key, value]);
        let lengths: String = fields().map(|field| format!(" {}", field.len())).collect();
        let mut entry = format!("{CHECK}{lengths}\n").into_bytes();
        fields().for_each(|field| entry.extend_from_slice(field));
        // One write, so that calls which run at once do not mix.
        File::options().append(true).open(journal)?.write_all(&entry)
    }

    fn get(&self, key: &[u8]) -> io::Result<Vec<u8>> {
        let found = self.0.iter().find(|(known, _)| known == key);
        found.map(|(_, value)| value.clone()).ok_or_else(|| ErrorKind::NotFound.into())
    }

    fn replay(mut self, mode: Mode) -> Check {
        let words = self.0.iter().filter(|(key, _)| key == ARGUMENT);
        let words: Vec<String> =
            words.map(|(_, word)| String::from_utf8_lossy(word).into_owned()).collect();
        let call = command::run(&words.iter().map(OsString::from).collect::<Vec<_>>(), &mut self);
        let key = call.arguments().input_path().map_or(STDIN.to_vec(), file_key);
        let input = (mode == Mode::Capture).then(|| self.get(&key).ok()).flatten();
        Check {
            args: words,
            is_negated: self.get(NEGATED).is_ok(),
            record: CheckRecord { call, input },
        }
    }
}

impl Host for Reads {
    fn env(&self, name: &str) -> Option<OsString> {
        Some(String::from_utf8_lossy(&self.get(name.as_bytes()).ok()?).into_owned().into())
    }

    fn read_file(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self.get(&file_key(path))
    }

    fn read_stdin(&mut self) -> io::Result<Vec<u8>> {
        self.get(STDIN)
    }
}

struct Recorder<'a> {
    host: &'a mut dyn Host,
    reads: Reads,
}

impl Host for Recorder<'_> {
    fn env(&self, name: &str) -> Option<OsString> {
        self.host.env(name)
    }

    fn read_file(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self.host
            .read_file(path)
            .inspect(|bytes| self.reads.0.push((file_key(path), bytes.clone())))
    }

    fn read_stdin(&mut self) -> io::Result<Vec<u8>> {
        self.host.read_stdin().inspect(|bytes| self.reads.0.push((STDIN.to_vec(), bytes.clone())))
    }
}

/// What the journal says of one FileCheck call.
pub(super) struct Check {
    pub args: Vec<String>,
    pub is_negated: bool,
    pub record: CheckRecord,
}

/// What the journal says of one RUN line.
#[derive(Default)]
pub(super) struct Entry {
    pub checks: Vec<Check>,
    /// The line's exit status, then those of its last pipeline. Empty if its end was not noted.
    pub statuses: Vec<i32>,
}

/// An entry for each line that began. A journal that was cut short is read as far as it goes.
pub(super) fn read(mut journal: &[u8], mode: Mode) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    while let Some(end) = memchr::memchr(b'\n', journal) {
        let heading = String::from_utf8_lossy(&journal[..end]);
        journal = &journal[end + 1..];
        let mut words = heading.split(' ');
        match (words.next(), entries.last_mut()) {
            (Some(BEGIN), _) => entries.push(Entry::default()),
            (Some(END), Some(entry)) => {
                entry.statuses = words.filter_map(|word| word.parse().ok()).collect()
            }
            (Some(CHECK), Some(entry)) => {
                let mut fields = words
                    .map_while(|length| Some(journal.split_off(..length.parse().ok()?)?.to_vec()));
                let reads =
                    Reads(std::iter::from_fn(|| fields.next().zip(fields.next())).collect());
                entry.checks.push(reads.replay(mode));
            }
            _ => break,
        }
    }
    entries
}
