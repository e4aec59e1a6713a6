// The run as rows: one for each test file, with a cell for each device.

const { run, tests } = JSON.parse(byId("data").textContent);

// The CSS class that colours each kind of result.
const COLOURS = new Map([
  ["FAIL", "bad"], ["TIMEOUT", "bad"], ["UNRESOLVED", "bad"], ["XPASS", "bad"],
  ["QUARANTINED", "warn"], ["SKIPPED", "warn"], ["FLAKYPASS", "warn"],
  ["PASS", "good"], ["XFAIL", "known"], ["UNSUPPORTED", "idle"], ["EXCLUDED", "idle"],
]);
for (const own of run.verdicts.filter((v) => v.like)) COLOURS.set(own.code, COLOURS.get(own.like));
const LABELS = new Map([...run.verdicts.map((v) => [v.code, v.label]), ["QUARANTINED", "Quarantined"]]);
const FAILURES = new Set(run.verdicts.filter((v) => v.failure).map((v) => v.code));
// The kinds of result, the most severe first. Failures in quarantine come after the other failures.
const KINDS = [
  ...run.bySeverity.filter((code) => FAILURES.has(code)),
  "QUARANTINED",
  ...run.bySeverity.filter((code) => !FAILURES.has(code)),
];
const PHASES = new Map([["build", "Compiling"], ["wait", "Waiting"], ["run", "Running"]]);

// An outcome's kind is the verdict that it is counted and filtered under.
function outcome(test, code, reason) {
  return { code, reason, kind: test.quarantined && FAILURES.has(code) ? "QUARANTINED" : code };
}

const bySeverity = (a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind);

function addToRow(row, test) {
  Object.assign(test, outcome(test, test.code, test.reason));
  test.spans = (test.spans ?? [])
    .map(([phase, device, worker, start, length]) => ({ phase, device, worker, start, length, test, row }));
  row.tests.push(test);
  row.elapsed += test.elapsed;
  if (test.variant) {
    row.cells.set(test.variant, test);
    return;
  }
  for (const [device, code, reason] of test.devices ?? []) {
    row.cells.set(device, outcome(test, code || test.code, reason));
  }
}

function buildRows() {
  const byName = new Map();
  for (const test of tests) {
    const name = `${test.suite} :: ${test.path}`;
    const newRow = () => ({ name, suite: test.suite, path: test.path, tests: [], cells: new Map(), elapsed: 0 });
    addToRow(getOrAdd(byName, name, newRow), test);
  }
  for (const row of byName.values()) {
    row.tests.sort(bySeverity);
    row.worst = row.tests[0];
  }
  return [...byName.values()].sort((a, b) => compareText(a.name, b.name));
}

const rows = buildRows();
const suites = [...new Set(rows.map((row) => row.suite))];
const devices = [...new Set(rows.flatMap((row) => [...row.cells.keys()]))];

// outcomesOf returns a row's results, or with a device only its result there.
function outcomesOf(row, device) {
  if (!device) return row.tests;
  return row.cells.has(device) ? [row.cells.get(device)] : [];
}

function countKinds(device) {
  const counts = new Map(KINDS.map((kind) => [kind, 0]));
  for (const row of rows) {
    for (const { kind } of outcomesOf(row, device)) counts.set(kind, counts.get(kind) + 1);
  }
  return counts;
}

function searchText(row) {
  row.text ??= [
    row.name,
    ...row.tests.flatMap((test) => [test.reason, test.log]),
    ...[...row.cells.values()].map((cell) => cell.reason),
  ].join("\n").toLowerCase();
  return row.text;
}

function selectRows({ query, kinds, device, order }) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const worst = (row) => (device ? row.cells.get(device) : row.worst);
  const orders = {
    name: () => 0,
    time: (a, b) => b.elapsed - a.elapsed,
    verdict: (a, b) => bySeverity(worst(a), worst(b)),
  };
  return rows
    .filter((row) => outcomesOf(row, device).some(({ kind }) => kinds.size === 0 || kinds.has(kind)))
    .filter((row) => words.every((word) => searchText(row).includes(word)))
    .sort(orders[order]);
}

const badge = ({ code, kind }) => element("span", { class: `badge ${COLOURS.get(kind)}` }, code);

// phaseKeys returns a colour key and the total time for each phase that occurs in spans.
function phaseKeys(spans) {
  const totals = new Map();
  for (const { phase, length } of spans) totals.set(phase, (totals.get(phase) ?? 0) + length);
  return [...PHASES].filter(([phase]) => totals.has(phase))
    .map(([phase, label]) => element("span", { class: `key ${phase}` }, `${label} ${formatTime(totals.get(phase))}`));
}
