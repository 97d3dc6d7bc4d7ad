//! Starting and ending processes, and the claims and listings that keep runs apart.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, ErrorKind, Read};
use std::time::Duration;

use alight_process::*;

const SHELL: &str = if cfg!(windows) { r"C:\Windows\System32\cmd.exe" } else { "/bin/sh" };
const FOLDER: &str = if cfg!(windows) { r"C:\Windows" } else { "/usr" };

/// Runs `sh -c script`, and returns how it ended and what it printed.
fn run(program: &str, script: &str, limits: &Limits) -> io::Result<(Status, String)> {
    let interrupt = Interrupt::new()?;
    let watch = Watch::new(&interrupt, None);
    let ((input, _), (mut output, writer)) = (pipe(&watch)?, pipe(&watch)?);
    let launch = Launch {
        program: program.as_ref(),
        args: &["name", if cfg!(windows) { "/c" } else { "-c" }, script].map(String::from),
        cwd: FOLDER.as_ref(),
        environment: &[("A".to_owned(), "b".into())].into(),
        limits,
        streams: [&input, &writer, &writer],
    };
    let mut group = Group::default();
    let status = group.spawn(&launch, &watch)?.wait(&watch).unwrap();
    drop((writer, group));
    let mut text = String::new();
    output.read_to_string(&mut text).map(|_| (status, text))
}

#[test]
#[cfg(windows)]
fn a_command_gets_what_its_launch_says() {
    let cases = [
        ("echo %a% %CD%", Status::Exited(0), "b C:\\Windows\r\n"),
        ("exit 3", Status::Exited(3), ""),
        ("exit -1", Status::Exited(-1), ""),
        ("exit -1073741819", Status::Signalled(0xC000_0005_u32.cast_signed()), ""),
    ];
    for (script, status, output) in cases {
        assert_eq!(run(SHELL, script, &Limits::default()).unwrap(), (status, output.to_owned()));
    }
}

#[test]
#[cfg(unix)]
fn a_command_gets_what_its_launch_says() {
    let limited = Limits { umask: Some(0o77), resources: vec![(Resource::Descriptors, Some(50))] };
    let cases = [
        ("echo $0 $A $PWD", Limits::default(), Status::Exited(0), "name b /usr\n"),
        ("umask; ulimit -n; exit 3", limited, Status::Exited(3), "0077\n50\n"),
        // Rust ignores this signal, and its children must not.
        ("kill -PIPE $$", Limits::default(), Status::Signalled(BROKEN_PIPE), ""),
        // The output ends only because the group's end takes the child with it.
        ("/bin/sleep 1000 & echo left", Limits::default(), Status::Exited(0), "left\n"),
    ];
    for (script, limits, status, output) in cases {
        assert_eq!(run(SHELL, script, &limits).unwrap(), (status, output.to_owned()));
    }
}

#[test]
fn a_command_that_cannot_start_is_an_error() {
    let cases = [
        ("/none", "", ErrorKind::NotFound),
        #[cfg(unix)]
        (FOLDER, "", ErrorKind::PermissionDenied),
        (SHELL, "\0", ErrorKind::InvalidInput),
    ];
    for (program, script, kind) in cases {
        assert_eq!(run(program, script, &Limits::default()).unwrap_err().kind(), kind);
    }
}

#[test]
fn a_shortage_is_waited_out_and_costs_the_test_no_time() {
    let interrupt = Interrupt::new().unwrap();
    let too_many_open_files = if cfg!(windows) { 4 } else { 24 };
    let mut failures = (0..3).map(|_| io::Error::from_raw_os_error(too_many_open_files));
    let attempt = || failures.next().map_or(Ok(7), Err);
    // A watch whose time is up from the start would stop any wait that counted.
    let watch = Watch::new(&interrupt, Some(Duration::ZERO));
    assert_eq!(patiently(&watch, attempt).unwrap(), 7);
}

#[test]
fn a_name_has_one_claim_at_a_time() {
    let (folder, interrupt) = (tempfile::tempdir().unwrap(), Interrupt::new().unwrap());
    let watch = Watch::new(&interrupt, None);
    let claim = |name: &str| Claim::if_free(folder.path(), name.as_ref(), &watch).unwrap();
    let first = claim("a").unwrap();
    assert!(claim("a").is_none() && claim("b").is_some());
    drop(first);
    Claim::wait_for(folder.path(), "a".as_ref(), &watch).unwrap();
}

#[test]
fn a_listing_follows_every_change() {
    let (root, listings) = (tempfile::tempdir().unwrap(), Listings::default());
    let folder = root.path().join("folder");
    let fill = |name: &str| fs::write(folder.join(name), "").unwrap();
    let found = || {
        let mut names = listings.starting_with(&folder, OsStr::new("a.")).unwrap();
        names.sort();
        names
    };
    fs::create_dir(&folder).unwrap();
    (0..500).for_each(|number| fill(&number.to_string()));
    // Far more rounds than it takes for the folder to be followed instead of read.
    for _ in 0..100 {
        fill("a.1");
        fs::rename(folder.join("a.1"), folder.join("a.2")).unwrap();
        assert_eq!(found(), ["a.2"]);
        fs::remove_file(folder.join("a.2")).unwrap();
    }
    fs::rename(&folder, root.path().join("old")).unwrap();
    fs::create_dir(&folder).unwrap();
    fill("a.3");
    assert_eq!(found(), ["a.3"]);
}
