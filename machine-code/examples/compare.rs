//! Prints the functions that differ between two builds of a program: `compare OLD NEW`.

use std::error::Error;
use std::fs::File;
use std::time::Instant;

use alight_machine_code::Program;

fn main() -> Result<(), Box<dyn Error>> {
    let threads = std::thread::available_parallelism()?.get();
    let mut builds = Vec::new();
    for path in std::env::args().skip(1) {
        let start = Instant::now();
        let read = Program::read(File::open(&path)?, threads);
        let (program, _) = read.map_err(|cause| format!("{path} {cause}"))?;
        let (probes, others) = (program.probed().len(), program.fingerprint().unprobed.len());
        eprintln!("{path}: {probes} probes, {others} functions without, {:.2?}", start.elapsed());
        builds.push(program);
    }
    let [old, new] = &builds[..] else { return Err("name two builds".into()) };
    let changes = new.changes_since(&old.fingerprint());
    eprintln!("{} exports changed; affects every run: {}", changes.exports.len(), changes.is_total);
    changes.functions.iter().filter_map(|name| new.describe(*name)).for_each(|it| println!("{it}"));
    Ok(())
}
