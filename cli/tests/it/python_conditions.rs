//! `lit.BooleanExpression`, which suites subclass and patch.

use std::collections::BTreeSet;

use crate::python_configs::suite;
use crate::python_formats::with_execute;
use crate::reports::verdicts;

#[test]
fn a_subclass_can_change_what_names_and_operators_mean() {
    let project = with_execute(
        "FileBasedTest",
        "from lit.BooleanExpression import BooleanExpression
class Unsure(BooleanExpression):
    def parseMATCH(self):
        name = self.token
        BooleanExpression.parseMATCH(self)
        if name.startswith('gpu-'): self.value = 'maybe'
    def parseAll(self):
        self.token = next(self.tokens)
        self.parseOR()
        self.expect(BooleanExpression.END)
        return self.value
texts = ['linux && gpu-x', 'mac && gpu-x', 'mac || (l{{.*}} && !mac)']
values = [Unsure(text, {'linux'}).parseAll() for text in texts]
return Test.PASS, f'{values} {sorted(test.getUsedFeatures())}'",
        &[("a.test", "REQUIRES: a || !b\nXFAIL: *, c")],
    );
    project.alight(&["run", "-a", "."]).exits(0).prints("['maybe', False, True] ['a', 'b', 'c']");
}

#[test]
fn a_patched_parser_decides_for_a_plain_sh_test() {
    let patch = "from lit.BooleanExpression import BooleanExpression
BooleanExpression.evaluate = staticmethod(lambda text, features: text == 'magic')";
    let project = suite(patch, &[("a.test", "REQUIRES: magic\nRUN: false")]);
    project.alight(&["run", "."]).exits(1).prints("FAIL: suite :: a.test");
}

/// Python's parser and the runner's are two programs, which must be one language.
#[test]
fn python_and_the_runner_agree_on_any_condition() {
    let words =
        ["a", "a", "b", "true", "{{a|c}}", "x-{{.*}}", "!", "!", "(", ")", "&&", "||", "#", "{{"];
    let project = suite(
        "config.available_features = {'a', 'x-1'}
from lit.BooleanExpression import BooleanExpression
class Format(lit.formats.FileBasedTest):
    def execute(self, test, lit_config):
        text = open(test.getSourcePath()).readline()[len('REQUIRES:'):].strip()
        try: holds = BooleanExpression.evaluate(text, test.config.available_features)
        except ValueError: return lit.Test.UNRESOLVED, ''
        return lit.Test.PASS if holds else lit.Test.UNSUPPORTED, ''
if lit_config.params: config.test_format = Format()",
        &[],
    );
    let rng = &mut fastrand::Rng::with_seed(1);
    for number in 0..200 {
        let mut text = String::from(words[rng.usize(..6)]);
        for _ in 0..rng.usize(..5) {
            let (word, operator) = (words[rng.usize(..6)], words[rng.usize(10..12)]);
            text = match rng.usize(..8) {
                0 => format!("{text} {}", words[rng.usize(..words.len())]),
                1 => format!("!({text})"),
                2 => format!("!{word}{operator}({text})"),
                _ => format!("{text} {operator} {word}"),
            };
        }
        project.write(&format!("{number}.test"), format!("REQUIRES: {text}\nRUN: :"));
    }
    project.alight(&["run", "-o", "runner.json", "."]);
    project.alight(&["run", "-o", "python.json", "-Dpython=1", "."]);
    let [runner, python] =
        ["runner.json", "python.json"].map(|file| BTreeSet::from_iter(verdicts(&project, file)));
    assert_eq!(runner, python);
    for code in ["PASS", "UNSUPPORTED", "UNRESOLVED"] {
        assert!(runner.iter().filter(|verdict| verdict.contains(code)).count() > 10, "{code}");
    }
}
