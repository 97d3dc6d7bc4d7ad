//! The parts of a test that a tool reads one at a time under `-split-input-file`.

use std::ops::Range;

use crate::options;

const OPTION: &str = "split-input-file";
/// Where the option splits unless it is given another marker. The tool prints it between outputs.
pub const CHUNK_MARKER: &str = "// -----";

/// The line on which each chunk starts: line 1, then each marker.
pub struct Chunks {
    starts: Vec<usize>,
}

impl Chunks {
    /// The chunks of `text`, if one of the `words` of a command splits its input.
    pub fn of<'a>(words: impl IntoIterator<Item = &'a String>, text: &[u8]) -> Option<Self> {
        let mut options = words.into_iter().filter_map(|word| options::split(word));
        let marker = options.find(|(name, _)| *name == OPTION)?.1.filter(|text| !text.is_empty());
        let marker = marker.unwrap_or(CHUNK_MARKER).as_bytes();
        let lines = (1..).zip(text.split(|byte| *byte == b'\n'));
        let markers =
            lines.filter(|(_, line)| line.trim_ascii() == marker).map(|(number, _)| number);
        Some(Self { starts: std::iter::once(1).chain(markers).collect() })
    }

    /// The first line of the chunk that holds `line`.
    pub fn start_of(&self, line: usize) -> usize {
        self.starts[self.starts.partition_point(|start| *start <= line).saturating_sub(1)]
    }

    /// Each chunk's lines, counted from 1, in a file of `lines` lines.
    pub fn ranges(&self, lines: usize) -> impl Iterator<Item = Range<usize>> {
        let ends = self.starts[1..].iter().copied().chain([lines + 1]);
        self.starts.iter().zip(ends).map(|(start, end)| *start..end)
    }
}
