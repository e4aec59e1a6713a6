// The results as rows: one for each test file, with a cell for each column. A column is a device or, on the
// page of a fleet, a machine.

const { head, tests } = JSON.parse(byId("data").textContent);
const { fleet } = head;

// The CSS class that colours each kind of result.
const COLOURS = new Map([
  ["FAIL", "bad"], ["TIMEOUT", "bad"], ["UNRESOLVED", "bad"], ["XPASS", "bad"],
  ["QUARANTINED", "warn"], ["SKIPPED", "warn"], ["FLAKYPASS", "warn"],
  ["PASS", "good"], ["XFAIL", "known"], ["UNSUPPORTED", "idle"], ["EXCLUDED", "idle"], ["ABSENT", "idle"],
]);
for (const own of head.verdicts.filter((v) => v.like)) COLOURS.set(own.code, COLOURS.get(own.like));
const LABELS = new Map([
  ...head.verdicts.map((v) => [v.code, v.label]), ["QUARANTINED", "Quarantined"], ["ABSENT", "Absent"],
]);
const FAILURES = new Set(head.verdicts.filter((v) => v.failure).map((v) => v.code));
// The kinds of result, the most severe first. Failures in quarantine come after the other failures.
const KINDS = [
  ...head.bySeverity.filter((code) => FAILURES.has(code)),
  "QUARANTINED",
  ...head.bySeverity.filter((code) => !FAILURES.has(code)),
  "ABSENT",
];
const PHASES = new Map([
  ["build", "Compiling"], ["wait", "Waiting"], ["run", "Running"], ["check", "Checking a failure"],
]);
const CAUSES = new Map((head.causes ?? []).map((cause, position) => [cause.key, { ...cause, position }]));
const COLOUR_CODES = /\x1b\[[0-9;]*[mK]/g;

// A result's kind is the verdict that it is counted and filtered under.
const kindOf = (test, code) => (test.quarantined && FAILURES.has(code) ? "QUARANTINED" : code);
const bySeverity = (a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind);

function prepare(test, row) {
  test.kind = kindOf(test, test.code);
  test.column = test.machine ?? test.variant;
  test.log = test.log?.map((part) => part.replace(COLOUR_CODES, ""));
  test.spans = (test.spans ?? [])
    .map(([phase, device, worker, start, length]) => ({ phase, device, worker, start, length, test, row }));
  test.devices = (test.devices ?? []).map(([device, verdict, reason, elapsed, narrowing]) => {
    const code = verdict || test.code;
    return { device, code, kind: kindOf(test, code), reason, elapsed, narrowing };
  });
}

// onDevice returns what a test has to say about one of its devices. The log of another device's failure is not
// part of that.
function onDevice(test, { device, code, kind, reason, elapsed, narrowing }) {
  const rerun = test.rerun && test.rerun + narrowing;
  const own = { code, kind, reason, elapsed, rerun, column: device, spans: [], devices: [] };
  const isElsewhere = code === "UNSUPPORTED" || (test.failedOn && test.failedOn !== device);
  if (isElsewhere) return own;
  if (test.devices.length === 1) return { ...test, ...own, spans: test.spans, elapsed: test.elapsed };
  return { ...test, ...own };
}

// A cell has the results of a row in one column, or in all, and takes its verdict from the most severe.
function newCell(results) {
  results.sort(bySeverity);
  const { code, kind, reason } = results[0] ?? { code: "ABSENT", kind: "ABSENT" };
  const times = results.map((result) => result.elapsed);
  const elapsed = fleet ? Math.max(0, ...times) : times.reduce((sum, time) => sum + time, 0);
  return { code, kind, reason, elapsed, results };
}

function addCells(row) {
  const byColumn = new Map(fleet?.machines.map(({ name }) => [name, []]));
  for (const test of row.tests) {
    const split = !fleet && test.devices.length > 0;
    for (const result of split ? test.devices.map((device) => onDevice(test, device)) : [test]) {
      const column = test.column ?? result.column;
      if (column) getOrAdd(byColumn, column, () => []).push(result);
    }
  }
  row.cells = new Map([...byColumn].map(([column, results]) => [column, newCell(results)]));
  row.all = newCell(row.tests);
  fleet?.machines.forEach((machine, i) => {
    Object.assign(row.cells.get(machine.name), { machine, history: fleet.histories[row.name][i] });
  });
}

function buildRows() {
  const byName = new Map();
  const rowOf = (name, suite) => getOrAdd(byName, name, () => (
    { name, suite, path: name.slice(suite.length + " :: ".length), tests: [], findings: [] }));
  for (const test of tests) {
    const row = rowOf(`${test.suite} :: ${test.path}`, test.suite);
    prepare(test, row);
    row.tests.push(test);
  }
  for (const name of Object.keys(fleet?.histories ?? {})) rowOf(name, name.split(" :: ")[0]);
  for (const row of byName.values()) addCells(row);
  return new Map([...byName].sort(([a], [b]) => compareText(a, b)));
}

const rowsByName = buildRows();
const rows = [...rowsByName.values()];
const suites = [...new Set(rows.map((row) => row.suite))];
const columns = fleet?.machines.map(({ name }) => name) ?? [...new Set(rows.flatMap((row) => [...row.cells.keys()]))];

for (const { title, items } of head.findings ?? []) {
  for (const item of items) {
    const text = `${title}: ${[item.headline, ...(item.details ?? [])].join("; ")}`;
    for (const name of item.tests) rowsByName.get(name).findings.push({ text, machines: item.machines });
  }
}

const isAbout = (finding, column) => !column || !finding.machines || finding.machines.includes(column);
const findingsOf = (row, column) => row.findings.filter((finding) => isAbout(finding, column)).map(({ text }) => text);

// cellOf returns a row's cell in a column, or without a column the one for all. It may be undefined.
const cellOf = (row, column) => (column ? row.cells.get(column) : row.all);
const shownName = (row) => (suites.length > 1 ? row.name : row.path);

function countKinds(cells) {
  const counts = new Map(KINDS.map((kind) => [kind, 0]));
  for (const { kind } of cells) counts.set(kind, counts.get(kind) + 1);
  return counts;
}

// Among failures, those with the commonest cause come first.
const causeRank = (cell) => CAUSES.get(cell.results[0]?.cause)?.position ?? 0;
const ORDERS = new Map([
  ["verdict", (a, b) => bySeverity(a, b) || causeRank(a) - causeRank(b)],
  ["name", () => 0],
  ["time", (a, b) => b.elapsed - a.elapsed],
]);

const badge = ({ code, kind }) => element("span", { class: `badge ${COLOURS.get(kind)}` }, marked(code));

// strip shows a cell's verdicts in its machine's last runs, the oldest first.
function strip({ history, machine }, most) {
  const first = Math.max(0, history.length - most);
  const codes = [...history.slice(first)].map((letter) => fleet.letters[letter.charCodeAt(0) - 97] ?? "ABSENT");
  const failures = codes.filter((code) => FAILURES.has(code)).length;
  const label = `${counted(failures, "failure")} in the last ${counted(codes.length, "run")}`;
  return element("span", { class: "strip", role: "img", "aria-label": label }, ...codes.map((code, i) =>
    element("i", { class: COLOURS.get(code), title: `${code} in ${machine.runs[first + i]}` })));
}

// phaseKeys returns a colour key and the total time for each phase that occurs in spans.
function phaseKeys(spans) {
  const totals = new Map();
  for (const { phase, length } of spans) totals.set(phase, (totals.get(phase) ?? 0) + length);
  return [...PHASES].filter(([phase]) => totals.has(phase))
    .map(([phase, label]) => element("span", { class: `key ${phase}` }, `${label} ${formatTime(totals.get(phase))}`));
}
