//! Applies every rule to one file, in a single pass over its lines.

use std::collections::HashSet;

use alight_test_text::conditions::Features;
use alight_test_text::heads::{self, Head};
use memchr::memmem;

use super::calls::Enabled;
use super::strays::Strays;
use super::{Remark, Rule, directives, features, keywords, misreadings, patterns};
use crate::suite::config::Config;

/// A line that holds this silences the rules that it lists on the next line.
const ALLOW: &str = "LINT-ALLOW:";

pub(super) fn judge(text: &[u8], enabled: &mut Enabled, config: &Config) -> Vec<Remark> {
    let mut remarks = std::mem::take(&mut enabled.remarks);
    remarks.extend(misreadings::in_calls(text, enabled));
    let mut pass = Pass {
        enabled,
        features: &config.features,
        matches_triple: !config.triple.is_empty(),
        remarks,
        last_directive: ("", false),
        directive_lines: Vec::new(),
        directive_marks: Vec::new(),
        without_colon: Vec::new(),
        strays: Vec::new(),
        run_mark: None,
        keyword_line: 0,
        has_ended: false,
    };
    heads::scan(text, |head| pass.visit(head));
    let mut remarks = without_allowed(pass.finish(), text);
    // Calls that share a prefix share its findings, and a file is written many times over.
    let mut seen = HashSet::new();
    remarks.retain(|remark| match (&remark.shared_file, remark.rule) {
        (Some(file), _) => seen.insert((0, Some(file.clone()))),
        (None, rule) => rule != Rule::StaleVariable || seen.insert((remark.line, None)),
    });
    remarks
}

/// In the order of their lines.
pub(super) fn without_allowed(mut remarks: Vec<Remark>, text: &[u8]) -> Vec<Remark> {
    if !remarks.is_empty() && memmem::find(text, ALLOW.as_bytes()).is_some() {
        let lines: Vec<&[u8]> = text.split(|byte| *byte == b'\n').collect();
        remarks.retain(|remark| !is_allowed(remark, &lines));
    }
    remarks.sort_by_key(|remark| remark.line);
    remarks
}

fn is_allowed(remark: &Remark, lines: &[&[u8]]) -> bool {
    let above = remark
        .line
        .checked_sub(2)
        .and_then(|index| Some(String::from_utf8_lossy(lines.get(index)?)));
    above.as_ref().and_then(|line| line.split_once(ALLOW)).is_some_and(|(_, rules)| {
        rules.split([',', ' ', '\t', '\r']).any(|name| name == remark.rule.name())
    })
}

struct Pass<'a> {
    enabled: &'a Enabled,
    features: &'a Features,
    matches_triple: bool,
    remarks: Vec<Remark>,
    /// The last directive's name, which the next usually repeats, and whether it is a `-NOT`.
    last_directive: (&'a str, bool),
    directive_lines: Vec<usize>,
    directive_marks: Vec<Option<u8>>,
    /// These two wait until it is known which lines are directives.
    without_colon: Vec<Head<'a>>,
    strays: Vec<Head<'a>>,
    /// The comment mark of the first RUN line, once there has been one.
    run_mark: Option<Option<u8>>,
    /// The last line that had a keyword.
    keyword_line: usize,
    /// `END.` has told the runner to read no further.
    has_ended: bool,
}

impl<'a> Pass<'a> {
    /// Says whether the line is a directive or a keyword.
    fn visit(&mut self, head: Head<'a>) -> bool {
        if head.pattern().is_none() {
            self.remarks.extend(misreadings::in_prose(&head, self.enabled));
            self.visit_without_colon(head);
            return false;
        }
        if !head.is(self.last_directive.0) {
            if !directives::is_enabled(head.word(), self.enabled) {
                return self.visit_label(head);
            }
            self.last_directive = (head.word(), heads::split(head.word()).1 == "-NOT");
        }
        self.directive_lines.push(head.line);
        if !self.directive_marks.contains(&head.mark) {
            self.directive_marks.push(head.mark);
        }
        // What comes before a directive on its line is input.
        self.strays.pop_if(|stray| stray.line == head.line);
        if matches!(head.after, [b':', b':' | b'-', ..]) {
            self.remarks.extend(directives::colon_in_pattern(&head));
        }
        self.remarks.extend(misreadings::in_pattern(&head, self.last_directive.1, self.enabled));
        patterns::judge(&head, self.last_directive.1, &mut self.remarks);
        true
    }

    fn visit_without_colon(&mut self, head: Head<'a>) {
        // Most lines are code, and start with a word in lower case.
        if head.mark.is_none()
            && self.run_mark.is_some_and(|mark| mark.is_some())
            && head.is_lower_case()
        {
            return;
        }
        if directives::is_enabled(head.word(), self.enabled) {
            self.without_colon.push(head);
        } else if head.word().strip_suffix('-').is_some_and(|prefix| self.enabled.has(prefix)) {
            self.remarks.extend(directives::detached_suffix(&head));
        } else if !self.has_ended && !head.is_trailing {
            self.has_ended = head.is("END") && head.after.trim_ascii_end() == b".";
            self.remarks.extend(keywords::without_colon(
                &head,
                self.features,
                self.keyword_line + 1 == head.line,
            ));
        }
    }

    /// `WORD:` that is no directive.
    fn visit_label(&mut self, head: Head<'a>) -> bool {
        if keywords::is_keyword(&head) {
            self.keyword_line = head.line;
            if head.is("RUN") {
                self.run_mark.get_or_insert(head.mark);
            }
            if !self.has_ended {
                self.remarks.extend(features::misspelt(&head, self.features, self.matches_triple));
            }
            return true;
        }
        // A label in code, or a key in YAML.
        let is_code = head.mark.is_none() && self.run_mark.is_some_and(|mark| mark.is_some());
        if (is_code && head.is_lower_case()) || head.is(ALLOW.trim_end_matches(':')) {
            return false;
        }
        match keywords::misspelt(&head, self.features).filter(|_| !self.has_ended) {
            Some(remark) => self.remarks.push(remark),
            None => self.strays.push(head),
        }
        false
    }

    fn finish(mut self) -> Vec<Remark> {
        let strays = Strays {
            enabled: self.enabled,
            mark: self.run_mark.flatten(),
            directive_lines: &self.directive_lines,
        };
        for head in &self.without_colon {
            let is_in_comment = head.mark == strays.mark || head.word().starts_with("CHECK");
            if is_in_comment {
                self.remarks.extend(directives::without_colon(head, strays.is_among_checks(head)));
            }
        }
        self.remarks.extend(strays.judge(&self.strays));
        if let Some(run_mark) = self.run_mark {
            self.directive_marks.push(run_mark);
            for remark in &mut self.remarks {
                match remark.rule {
                    Rule::MisspeltKeyword | Rule::MisspeltFeature => {
                        remark.mend_only_after(&[run_mark])
                    }
                    _ => remark.mend_only_after(&self.directive_marks),
                }
            }
        }
        self.remarks
    }
}
