// The panel that shows the selected test.

const COLOUR_CODES = /\x1b\[[0-9;]*[mK]/g;

function deviceTable(row) {
  return element("table", { "aria-label": "Result on each device" }, ...[...row.cells].map(([device, result]) =>
    element("tr", {},
      element("td", {}, badge(result)),
      element("td", {}, device, result.reason && element("div", { class: "faint" }, result.reason)))));
}

function metricTable(rows) {
  return element("table", { "aria-label": "Metrics" }, ...rows.map(([name, value]) =>
    element("tr", {}, element("td", {}, name), element("td", {}, value))));
}

function describeResult(row, test) {
  return element("article", {},
    element("h3", {}, badge(test), " ", test.variant),
    test.reason && element("p", {}, test.reason),
    ...(test.notes ?? []).map((note) => element("p", { class: "faint" }, note)),
    test.spans.length > 0 && element("p", {}, ...phaseKeys(test.spans)),
    !test.variant && row.cells.size > 0 && deviceTable(row),
    test.metrics && metricTable(test.metrics),
    test.rerun && element("pre", { "aria-label": "Command that reruns it" }, test.rerun),
    test.log && element("pre", { class: "log" }, test.log.replace(COLOUR_CODES, "")));
}

function showDetail(row) {
  const panel = byId("detail");
  if (row) {
    panel.replaceChildren(element("h2", {}, row.name), ...row.tests.map((test) => describeResult(row, test)));
  } else {
    panel.replaceChildren(element("p", { class: "empty" }, "No test is selected."));
  }
  panel.scrollTop = 0;
}
