// The panel that shows the selected test.

const faint = (text) => text && element("div", { class: "faint" }, marked(text));

function table(label, lines) {
  return element("table", { "aria-label": label }, ...lines.map((cells) =>
    element("tr", {}, ...cells.map((content) => element("td", {}, ...[content].flat())))));
}

const deviceTable = (devices) =>
  table("Result on each device", devices.map((d) => [badge(d), [marked(d.device), faint(d.reason)]]));

const machineTable = (cells) =>
  table("Result and recent runs on each machine", cells.map((cell) =>
    [badge(cell), [element("div", {}, cell.machine.name), strip(cell, Infinity), faint(cell.reason)]]));

// folded returns a section that is closed, unless it holds what is searched for.
function folded(title, texts, ...children) {
  const node = element("details", {}, element("summary", {}, ...title), ...children);
  node.open = hasPhrase(joinTexts(texts));
  return node;
}

function rerunBlock(command) {
  const text = element("pre", { class: "rerun" }, marked(command));
  const button = element("button", { class: "copy", "aria-live": "polite" }, "Copy");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(command);
      button.textContent = "Copied";
    } catch { // a page from a server without HTTPS has no clipboard
      getSelection().selectAllChildren(text);
      button.textContent = "Selected: press Ctrl+C";
    }
  });
  return element("div", { role: "group", "aria-label": "Command that reruns it" },
    element("div", { class: "label" }, element("h4", {}, "To rerun"), button), text);
}

function resultTitle(result) {
  const where = [result.machine, result.variant ?? (result.machine ? result.failedOn : result.column)];
  return [badge(result), " ", marked(where.filter(Boolean).join(", "))];
}

function resultParts(result) {
  const [before, failing, after] = result.log ?? [];
  const cause = CAUSES.get(result.cause);
  return [
    cause && element("p", { class: "cause" }, marked(cause.signature)),
    result.reason && element("p", {}, marked(result.reason)),
    failing && element("pre", { class: "log failing", tabindex: 0, "aria-label": "The failing command" }, marked(failing)),
    result.rerun && rerunBlock(result.rerun),
    ...(result.notes ?? []).map(faint),
    result.spans.length > 0 && element("p", {}, ...phaseKeys(result.spans)),
    !result.variant && result.devices.length > (fleet ? 1 : 0) && deviceTable(result.devices),
    result.metrics && table("Metrics", result.metrics.map((metric) => metric.map(marked))),
    (before || after) && folded(["The whole log"], [before, after],
      element("pre", { class: "log" }, marked(before + failing + after))),
  ];
}

// articles shows each cause once, and folds the other results. The chosen cause comes first.
function articles(results) {
  const seen = new Set();
  const chosenFirst = (a, b) => (b.cause === state.cause) - (a.cause === state.cause);
  return results.toSorted(chosenFirst).map((result, i) => {
    const repeats = result.cause ? seen.has(result.cause) : fleet && i > 0;
    seen.add(result.cause);
    const title = resultTitle(result);
    if (repeats) return element("article", {}, folded(title, textsOf(result), ...resultParts(result)));
    return element("article", {}, element("h3", {}, ...title), ...resultParts(result));
  });
}

// showDetail takes the row, if one is selected, and what closes the panel where it covers the page.
function showDetail(row, close) {
  const panel = byId("detail");
  const cell = row && cellOf(row, state.column);
  if (!cell) {
    panel.replaceChildren(element("p", { class: "empty" }, "No test is selected."));
    return;
  }
  const back = element("button", { id: "close" }, "‹ Back");
  back.addEventListener("click", close);
  // The table of machines says all there is to say of a plain pass.
  const hasMore = (result) => !fleet || state.column || result.log || result.notes || result.metrics ||
    result.variant || result.devices.length > 1;
  const parts = [
    back,
    element("h2", {}, marked(row.name)),
    ...articles(cell.results.filter(hasMore)),
    fleet && machineTable(state.column ? [cell] : [...row.cells.values()]),
    ...findingsOf(row, state.column).map(faint),
  ];
  panel.replaceChildren(...parts.filter(Boolean));
  panel.scrollTop = 0;
  const firstMatch = panel.querySelector(".failing mark");
  const log = firstMatch?.closest("pre");
  if (log) log.scrollTop = firstMatch.offsetTop - log.clientHeight / 2;
}
