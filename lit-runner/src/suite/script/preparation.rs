//! Running some of a test's RUN lines: which earlier ones they cannot do without.

use alight_process::with_slashes;
use alight_test_text::RunLine;
use alight_test_text::command::Dialect;
use alight_test_text::command::outline::{self, Stage};

use crate::suite::{Error, Test};

impl Test {
    /// The RUN lines on the lines `numbers` of the file and their preparation, or with no numbers all.
    pub(crate) fn chosen_lines(
        &self,
        lines: Vec<RunLine>,
        numbers: &[usize],
    ) -> Result<Vec<RunLine>, Error> {
        if numbers.is_empty() {
            return Ok(lines);
        }
        Ok(self.with_preparation(&lines, &self.run_lines_at(&lines, numbers)?))
    }

    /// The indices of the RUN lines that are written on the lines `numbers` of the file.
    pub(crate) fn run_lines_at(
        &self,
        lines: &[RunLine],
        numbers: &[usize],
    ) -> Result<Vec<usize>, Error> {
        let find = |number: &usize| {
            lines.iter().position(|line| (line.line..=line.last_line).contains(number)).ok_or_else(
                || {
                    let starts: Vec<String> =
                        lines.iter().map(|line| line.line.to_string()).collect();
                    let cause =
                        format!("this is no RUN line; they start on lines {}", starts.join(", "));
                    Error::at_line(&self.source_path(), *number, cause)
                },
            )
        };
        numbers.iter().map(find).collect()
    }

    /// The lines at the indices `wanted`, with those that prepare files or the shell for them, in order.
    pub(crate) fn with_preparation(&self, lines: &[RunLine], wanted: &[usize]) -> Vec<RunLine> {
        let mut indices: Vec<usize> =
            wanted.iter().flat_map(|&index| self.preparation(lines, index)).collect();
        indices.extend(wanted);
        indices.sort_unstable();
        indices.dedup();
        indices.into_iter().map(|index| lines[index].clone()).collect()
    }

    /// The indices of the earlier lines that the one at `index` may depend on, in order.
    pub(crate) fn preparation(&self, lines: &[RunLine], index: usize) -> Vec<usize> {
        let temporary = with_slashes(&self.output_folder().to_string_lossy()).into_owned();
        let uses: Vec<Uses> =
            lines[..=index].iter().map(|line| Uses::of(line, &temporary)).collect();
        // After `cd`, or with bash's variables, words no longer say which files they mean.
        let is_opaque = uses.iter().any(|uses| uses.changes_folder)
            || (self.config.shell == Dialect::Bash && lines[index].command.contains('$'));
        let mut sought = uses[index].sought();
        let mut needed = Vec::new();
        for (earlier, uses) in uses[..index].iter().enumerate().rev() {
            let is_needed = lines[earlier].line == 0
                || uses.changes_shell
                || (is_opaque && !uses.only_checks)
                || sought.iter().any(|path| uses.may_write(path));
            if is_needed {
                sought.retain(|path| !uses.replaces.contains(path));
                sought.extend(uses.sought());
                needed.push(earlier);
            }
        }
        needed.reverse();
        needed
    }
}

/// What a line seems to do with files.
#[derive(Default)]
struct Uses {
    /// Every word that may name a file to read.
    reads: Vec<String>,
    /// The files that it writes anew.
    replaces: Vec<String>,
    /// The temporary files that it may write, and folders that it may write in.
    touches: Vec<String>,
    changes_shell: bool,
    changes_folder: bool,
    only_checks: bool,
}

impl Uses {
    fn of(line: &RunLine, temporary: &str) -> Self {
        let mut stages = outline::stages(&line.command);
        let words = stages
            .iter_mut()
            .flat_map(|it| it.words.iter_mut().chain(&mut it.input).chain(&mut it.outputs));
        words.for_each(|word| word.text = with_slashes(&word.text).into_owned());
        let mut uses = Self::default();
        stages.iter().for_each(|stage| uses.add(stage, &line.command, temporary));
        uses.only_checks = uses.replaces.is_empty()
            && stages.last().is_some_and(|last| last.is_filecheck() && last.pipeline == 0);
        if uses.only_checks {
            uses.touches.retain(|path| !uses.reads.contains(path));
        }
        uses
    }

    fn add(&mut self, stage: &Stage, command: &str, temporary: &str) {
        self.changes_shell |= stage.changes_shell();
        self.changes_folder |= matches!(stage.program(), "cd" | "pushd");
        let mut outputs = stage.option_values(&["o"]);
        outputs.extend(stage.outputs.iter().cloned());
        outputs.retain(|output| !matches!(&*output.text, "-" | "1" | "2" | "/dev/null"));
        for output in &outputs {
            self.touches.push(output.text.clone());
            match command[output.span.clone()].contains(">>") {
                true => self.reads.push(output.text.clone()),
                false => self.replaces.push(output.text.clone()),
            }
        }
        self.reads.extend(stage.input.iter().map(|input| input.text.clone()));
        let is_output = |start: usize| outputs.iter().any(|output| output.span.contains(&start));
        for word in stage.words.iter().filter(|word| !is_output(word.span.start)) {
            let paths = word.text.match_indices(temporary).map(|(start, _)| &word.text[start..]);
            let paths: Vec<String> =
                paths.filter_map(|path| path.split([',', '*']).next().map(str::to_owned)).collect();
            match (paths.is_empty(), stage.is_filecheck()) {
                (true, _) => self.reads.push(word.text.clone()),
                (false, true) => self.reads.extend(paths),
                // As the value of an option it may well be a file to write, such as a log.
                (false, false) if word.text.starts_with('-') => {
                    self.reads.extend(paths.iter().map(|path| format!("{path}/")));
                    self.touches.extend(paths);
                }
                (false, false) => {
                    self.reads.extend_from_slice(&paths);
                    self.touches.extend(paths);
                }
            }
        }
    }

    /// What must be there before it runs. A folder has a `/` at its end.
    fn sought(&self) -> Vec<String> {
        let folders = self.replaces.iter().filter_map(|path| Some(&path[..=path.rfind('/')?]));
        let folders = folders.filter(|folder| !folder.ends_with("/Output/")).map(str::to_owned);
        self.reads.iter().cloned().chain(folders).collect()
    }

    /// Tools make `NAME.suffix` and `NAME/file` of a name, and read whole folders.
    fn may_write(&self, sought: &str) -> bool {
        let is_temporary = sought.contains("/Output/");
        self.touches.iter().any(|touched| {
            touched == sought
                || (is_temporary && (sought.starts_with(touched) || touched.starts_with(sought)))
        })
    }
}
