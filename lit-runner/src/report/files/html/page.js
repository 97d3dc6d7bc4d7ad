// Builds the page from its data. Whatever came from a test goes in through text nodes, never as markup.
"use strict";

const ROWS_AT_A_TIME = 100;
// Few enough that the sections below the causes stay within reach.
const CAUSES_AT_FIRST = 40;
const FAILURES_AT_FIRST = 10;
const SLOWEST_SHOWN = 10;
const CAPTION_TONES = { expected: "bad", excluded: "bad", actual: "good", inserted: "good" };
const SIGN_TONES = { "-": "bad", "+": "good" };
const TAG_TONES = { new: "bad", "changed in cause": "bad", fixed: "good" };
const STATE_TONES = { passes: "good", fails: "bad" };

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const tests = data.tests.map(([name, codeIndex, seconds, evidence, marks]) => {
  const code = data.codes[codeIndex];
  const { standing, counts, flaky, groups } = marks ?? {};
  const causes = code.fails ? groups?.map((index) => data.groups[index]) ?? [code.label] : [];
  const tags = [data.standings[standing], flaky && "flaky"].filter(Boolean);
  const searched = [name, ...causes].join("\n").toLowerCase();
  return { name, code, seconds, evidence, causes, counts, flaky, tags, searched };
});
// A verdict or a tag.
let chosen = null;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function toneOf(code) {
  if (code.fails) return "bad";
  return ["PASS", "XFAIL", "FIXED"].includes(code.name) ? "good" : "other";
}

// The body is built when it is first opened, which keeps a page of many tests light.
function disclosure(summary, buildBody, isOpen = false) {
  const node = element("details", "", summary);
  const fill = () => node.append(element("div", "body", ...buildBody()));
  if (isOpen) {
    node.open = true;
    fill();
  } else {
    node.addEventListener("toggle", fill, { once: true });
  }
  return node;
}

function pagedList(items, buildRow, atFirst = ROWS_AT_A_TIME) {
  const list = element("div");
  const more = element("button", "more");
  const showMore = () => {
    const start = list.childElementCount;
    list.append(...items.slice(start, start === 0 ? atFirst : start + ROWS_AT_A_TIME).map(buildRow));
    more.textContent = `Show more (${(items.length - list.childElementCount).toLocaleString("en")} left)`;
    if (list.childElementCount === items.length) more.remove();
  };
  const node = element("div", "", list, more);
  more.addEventListener("click", showMore);
  showMore();
  return node;
}

function diff(explanation) {
  const tone = (line) => CAPTION_TONES[/^ +(expected|excluded|actual|inserted):/.exec(line)?.[1]];
  const lines = explanation.trimEnd().split("\n");
  return element("pre", "", ...lines.map((line) => element("span", tone(line), `${line}\n`)));
}

// The functions that really changed come first, and open.
function listings(findings) {
  const listed = findings.filter((finding) => finding.listing);
  const isRewritten = (finding) => finding.kind === "rewritten";
  listed.sort((a, b) => isRewritten(b) - isRewritten(a));
  return listed.map((finding) => {
    const [size, ...lines] = finding.listing;
    const summary = element("summary", "", element("code", "", finding.function), `: ${finding.symptom} (${size})`);
    const body = () => [element("pre", "", ...lines.map((line) => element("span", SIGN_TONES[line[0]], `${line}\n`)))];
    return disclosure(summary, body, isRewritten(finding) && lines.length > 0);
  });
}

function grid(rows) {
  const prefixes = [...new Set(rows.flatMap((row) => Object.keys(row.prefixes)))];
  const state = (text = "") => element("td", STATE_TONES[text] ?? "faint", text);
  const cell = (row, prefix) => state(Object.hasOwn(row.prefixes, prefix) ? row.prefixes[prefix] : "");
  const titles = ["Line", "Outcome", ...prefixes, "Command"].map((title) => element("th", "", title));
  const body = rows.map((row) => {
    const cells = prefixes.map((prefix) => cell(row, prefix));
    const command = element("td", "", element("code", "", row.command));
    return element("tr", "", element("td", "", row.run_line), state(row.state), ...cells, command);
  });
  return element("table", "", element("tr", "", ...titles), ...body);
}

function evidenceOf({ cause, explanation, grid: rows, warnings = [], earlier_attempts: attempts = [], log }) {
  const text = (title, body, isOpen) =>
    disclosure(element("summary", "", title), () => [element("pre", "", body)], isOpen);
  const parts = warnings.map((warning) => element("p", "other", warning));
  const functions = listings(cause?.findings ?? []);
  parts.push(...functions);
  if (functions.length > 0 && explanation) parts.push(disclosure(element("summary", "", "Each mismatch"), () => [diff(explanation)]));
  else if (explanation) parts.push(diff(explanation));
  else if (cause) parts.push(element("p", "", `${cause.file}:${cause.line ?? 1}: ${cause.message}`));
  if (rows) parts.push(grid(rows));
  attempts.forEach((attempt, index) => parts.push(text(`Attempt ${index + 1}, which failed`, attempt)));
  if (log === null) parts.push(element("p", "faint", "The page had no room for more. The JSON report has it all."));
  else parts.push(text("Log", log, parts.length === 0));
  return parts;
}

function testRow(test, isOpen) {
  const cells = [
    element("span", toneOf(test.code), test.code.name),
    element("span", "", test.name),
    ...test.tags.map((tag) => element("span", TAG_TONES[tag] ?? "other", tag === "flaky" ? test.flaky : tag)),
    element("span", "faint", `${test.seconds.toFixed(2)} s`),
  ];
  if (!test.evidence) return element("div", "row", ...cells);
  return disclosure(element("summary", "row", ...cells), () => evidenceOf(test.evidence), isOpen);
}

// A cause opens at its first test.
function causeRow([cause, members], isOpen) {
  const count = element("span", "bad", counted(members.length, "test"));
  const summary = element("summary", "row", count, element("code", "", cause));
  const buildBody = () => [pagedList(members, (test) => testRow(test, test === members[0]), FAILURES_AT_FIRST)];
  return disclosure(summary, buildBody, isOpen);
}

function groupBy(items, keysOf) {
  const groups = new Map();
  for (const item of items) {
    for (const key of keysOf(item)) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key).push(item);
    }
  }
  return [...groups].sort((a, b) => b[1].length - a[1].length);
}

function showTests() {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  const isChosen = (test) => chosen === null || test.code === chosen || test.tags.includes(chosen);
  const shown = tests.filter((test) => isChosen(test) && words.every((word) => test.searched.includes(word)));
  // Known and quarantined failures have their causes shown only on request.
  const causes = groupBy(shown.filter((test) => test.counts || (chosen !== null && test.code.fails)), (test) => test.causes);
  const titles = Object.values(data.kinds);
  const rank = ([cause]) => titles.findIndex((title) => cause.startsWith(`${title}: `));
  causes.sort((a, b) => rank(a) - rank(b));
  const slowest = shown.filter((test) => test.seconds > 0).sort((a, b) => b.seconds - a.seconds);
  byId("failures").hidden = causes.length === 0;
  byId("cause-count").textContent = `${counted(causes.length, "cause")} of failure`;
  const buildCause = (group) => causeRow(group, group === causes[0]);
  byId("causes").replaceChildren(pagedList(causes, buildCause, CAUSES_AT_FIRST));
  byId("slowest").replaceChildren(...slowest.slice(0, SLOWEST_SHOWN).map((test) => testRow(test)));
  byId("count").textContent = counted(shown.length, "test");
  byId("tests").replaceChildren(pagedList(shown, (test) => testRow(test)));
}

function showTotals() {
  const tagOrder = [...Object.values(data.standings), "flaky"];
  const byTag = groupBy(tests, (test) => test.tags).sort(([a], [b]) => tagOrder.indexOf(a) - tagOrder.indexOf(b));
  const buttons = [...groupBy(tests, (test) => [test.code]), ...byTag].map(([key, members]) => {
    const [label, tone] = key.label ? [key.label, toneOf(key)] : [key[0].toUpperCase() + key.slice(1), TAG_TONES[key] ?? "other"];
    const button = element("button", tone, `${label}: ${members.length.toLocaleString("en")}`);
    button.addEventListener("click", () => {
      chosen = chosen === key ? null : key;
      buttons.forEach((each) => each.setAttribute("aria-pressed", each === button && chosen !== null));
      showTests();
    });
    return button;
  });
  byId("totals").append(...buttons);
  const failures = tests.filter((test) => test.counts).length;
  const excused = tests.filter((test) => test.code.fails).length - failures;
  const faults = [
    failures > 0 && (excused > 0 ? counted(failures, "new failure") : `${counted(failures, "test")} failed`),
    data.unfinished > 0 && `${counted(data.unfinished, "test")} did not finish`,
  ].filter(Boolean);
  document.title = byId("verdict").textContent = faults.join(", ") || (excused > 0 ? "No new failure" : "No test failed");
  byId("verdict").className = faults.length > 0 ? "bad" : "good";
  byId("overview").textContent = `${counted(tests.length, "test")} in ${data.elapsed.toFixed(1)} s`;
}

showTotals();
showTests();
byId("filter").addEventListener("input", showTests);
