//! Works out where a command's three standard streams lead, and opens the files.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use alight_process::{self as process, OpenMode, Watch};
use alight_test_text::command::{Dialect, Redirect};

use crate::capture::with_gap;
use crate::expand::expand_glob;
use crate::session::Refusal;

pub(crate) const NULL_DEVICE: &str = "/dev/null";

#[derive(Clone)]
pub(crate) enum Stream {
    /// The command's own place in the pipeline: 0 for its input, 1 its output, 2 its error log.
    Standard(usize),
    File(Rc<File>),
}

pub(crate) struct Streams {
    pub targets: [Stream; 3],
    pub written: Vec<WrittenFile>,
}

pub(crate) struct WrittenFile {
    pub name: String,
    pub file: Rc<File>,
    path: PathBuf,
    mode: OpenMode,
}

pub(crate) enum Effect {
    Open(&'static [usize], OpenMode),
    Duplicate { stream: usize, of: usize },
}

/// What `redirect` does, or nothing if the dialect lacks it.
pub(crate) fn effect(redirect: &Redirect, dialect: Dialect) -> Option<Effect> {
    let is_bash = dialect == Dialect::Bash;
    let target = redirect.target.text.as_str();
    // bash reads these as its own descriptors, which are not the runner's.
    if is_bash && target.starts_with("/dev/") && target != NULL_DEVICE {
        return None;
    }
    let descriptor = redirect
        .descriptor
        .filter(|descriptor| !is_bash || *descriptor != 1 || !redirect.operator.starts_with('>'));
    Some(match (descriptor, redirect.operator, target) {
        (None, "<", _) => Effect::Open(&[0], OpenMode::Read),
        (None, ">", _) => Effect::Open(&[1], OpenMode::Write),
        (None, ">>", _) => Effect::Open(&[1], OpenMode::Append),
        (Some(2), ">", _) => Effect::Open(&[2], OpenMode::Write),
        (Some(2), ">>", _) => Effect::Open(&[2], OpenMode::Append),
        (Some(2), ">&", "1") => Effect::Duplicate { stream: 2, of: 1 },
        (Some(2), ">&", "2") => Effect::Duplicate { stream: 2, of: 2 },
        (None, ">&", "2") if is_bash => Effect::Duplicate { stream: 1, of: 2 },
        (None, ">&", _) if is_bash => return None,
        (None, ">&" | "&>", _) => Effect::Open(&[1, 2], OpenMode::Write),
        _ => return None,
    })
}

impl Default for Streams {
    fn default() -> Self {
        Self { targets: [0, 1, 2].map(Stream::Standard), written: Vec::new() }
    }
}

impl Streams {
    pub fn open<'a>(
        redirects: impl Iterator<Item = &'a Redirect>,
        dialect: Dialect,
        cwd: &Path,
        watch: &Watch,
    ) -> Result<Self, Refusal> {
        let mut streams = Self::default();
        for redirect in redirects {
            match effect(redirect, dialect).ok_or_else(|| unsupported(redirect))? {
                Effect::Duplicate { stream, of } => {
                    streams.targets[stream] = streams.targets[of].clone()
                }
                Effect::Open(indices, mode) => {
                    let names = expand_glob(&redirect.target, cwd, watch)?;
                    let [name] = <[String; 1]>::try_from(names).map_err(|_| {
                        Refusal::Usage(
                            "Unsupported: glob in redirect expanded to multiple files".to_owned(),
                        )
                    })?;
                    let stream = streams.open_file(name, mode, cwd, watch)?;
                    indices.iter().for_each(|index| streams.targets[*index] = stream.clone());
                }
            }
        }
        Ok(streams)
    }

    fn open_file(
        &mut self,
        name: String,
        mode: OpenMode,
        cwd: &Path,
        watch: &Watch,
    ) -> Result<Stream, Refusal> {
        if let Some(index) = standard_stream(Path::new(&name)) {
            return Ok(self.targets[index].clone());
        }
        let path = located(cwd, Path::new(&name));
        // On Windows, two handles that append would write over one another.
        let is_same = |file: &&WrittenFile| {
            (&file.path, file.mode, mode) == (&path, OpenMode::Append, OpenMode::Append)
        };
        if let Some(earlier) = self.written.iter().find(is_same) {
            return Ok(Stream::File(Rc::clone(&earlier.file)));
        }
        let file = process::open(&path, mode, watch)
            .map_err(|error| Refusal::Unopenable(format!("cannot open '{name}': {error}")))?;
        let file = Rc::new(file);
        if mode != OpenMode::Read {
            self.written.push(WrittenFile { name, file: Rc::clone(&file), path, mode });
        }
        Ok(Stream::File(file))
    }
}

/// The file that a command in `cwd` means by `name`. Tests use Unix's names for devices on Windows too.
pub(crate) fn located(cwd: &Path, name: &Path) -> PathBuf {
    match name.to_str() {
        Some(NULL_DEVICE) if cfg!(windows) => "NUL".into(),
        Some("/dev/tty") if cfg!(windows) => "CON".into(),
        _ => cwd.join(name),
    }
}

/// The stream that a name such as `/dev/stdin` stands for. Opening it would give the runner's own.
pub(crate) fn standard_stream(path: &Path) -> Option<usize> {
    let name = path.to_str()?;
    let numbered =
        || name.strip_prefix("/dev/fd/").or(name.strip_prefix("/proc/self/fd/"))?.parse().ok();
    ["/dev/stdin", "/dev/stdout", "/dev/stderr"]
        .iter()
        .position(|known| *known == name)
        .or_else(numbered)
        .filter(|index| *index < 3)
}

fn unsupported(redirect: &Redirect) -> Refusal {
    let descriptor = redirect.descriptor.map(|number| format!(" {number}")).unwrap_or_default();
    Refusal::Usage(format!(
        "Unsupported redirect: (('{}',{descriptor}), '{}')",
        redirect.operator, redirect.target.text
    ))
}

impl WrittenFile {
    /// The file's text, or its two ends if it is longer than `shown`.
    pub fn excerpt(&self, shown: usize) -> io::Result<String> {
        let metadata = self.file.metadata()?;
        if !metadata.is_file() {
            return Ok(String::new());
        }
        let mut file = File::open(&self.path)?;
        if metadata.len() <= shown as u64 {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            return Ok(String::from_utf8_lossy(&bytes).into_owned());
        }
        let (mut head, mut tail) = (vec![0; shown / 2], vec![0; shown / 2]);
        file.read_exact(&mut head)?;
        file.seek(SeekFrom::Start(metadata.len() - tail.len() as u64))?;
        file.read_exact(&mut tail)?;
        Ok(with_gap(
            &head,
            &tail,
            metadata.len(),
            &format!("the whole output is in {}", self.path.display()),
        ))
    }
}
