//! Runs RUN lines as a batch file, which is lit's external shell on a Windows machine without bash.

use std::fs;

use alight_process::{Environment, Stop};
use alight_test_text::RunLine;

use crate::session::{Context, Session};

impl Session<'_> {
    pub fn run_batch_file(
        &mut self,
        lines: &[RunLine],
        mut environment: Environment,
    ) -> Result<(), Stop> {
        let (Some(first), Some(last)) = (lines.first(), lines.last()) else { return Ok(()) };
        let Context { shell, job, .. } = self.context;
        // They only fill in for missing programs.
        let stand_ins = shell.launchers.stand_in_folder(shell, job)?;
        alight_process::extend_search_path(&mut environment, &[], &[stand_ins]);
        let step = |line: &RunLine| {
            format!(
                "@rem {}\r\n{}\r\n@if %ERRORLEVEL% NEQ 0 exit %ERRORLEVEL%\r\n",
                line.label(),
                line.command
            )
        };
        let script = job.output_path(".script.bat");
        fs::write(&script, String::from_iter(lines.iter().map(step)))?;
        let mut whole = first.clone();
        whole.last_line = last.last_line;
        self.run_program(
            whole,
            &script,
            &[script.to_string_lossy().into_owned()],
            &environment,
            false,
        )
    }
}
