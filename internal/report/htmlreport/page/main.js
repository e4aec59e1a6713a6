// Fills in the header and connects the controls to the views.

const kinds = new Set();
const views = [new Grid(select), new Timeline(select)];
let selected;

function select(row) {
  selected = row;
  showDetail(row);
  for (const view of views) view.mark(row);
}

function applyFilters() {
  const device = byId("device").value;
  const shown = selectRows({ query: byId("search").value, kinds, device, order: byId("order").value });
  const counts = countKinds(device);
  for (const button of byId("verdicts").children) {
    const { kind } = button.dataset;
    button.hidden = counts.get(kind) === 0 && !kinds.has(kind);
    button.setAttribute("aria-pressed", kinds.has(kind));
    button.lastChild.textContent = formatCount(counts.get(kind));
  }
  byId("count").textContent = `${formatCount(shown.length)} of ${counted(rows.length, "test")}`;
  for (const view of views) view.show(shown);
  select(shown[0]);
}

function showView(name) {
  for (const view of ["tests", "timeline"]) {
    byId(view).hidden = view !== name;
    byId(`show-${view}`).setAttribute("aria-pressed", view === name);
  }
  select(selected);
}

function runStatus(counts) {
  if (run.status !== 0) return ["bad", `Failed, exit status ${run.status}`];
  if ([...FAILURES].some((code) => counts.get(code) > 0)) return ["warn", "Failures ignored"];
  return ["good", "Passed"];
}

function fillHeader() {
  const counts = countKinds("");
  const [colour, status] = runStatus(counts);
  const title = suites.slice(0, 3).join(", ") + (suites.length > 3 ? ", …" : "") || "e2elit";
  document.title = `${title}: ${status}`;
  byId("title").textContent = title;
  byId("status").textContent = status;
  byId("status").classList.add(colour);
  byId("facts").textContent = [
    run.start && new Date(run.start).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }),
    formatTime(run.elapsed),
    run.workers && counted(run.workers, "worker"),
    run.shard && `shard ${run.shard.index} of ${run.shard.count}`,
    run.failuresOnly && "failures only",
    ...(run.counters ?? []),
  ].filter(Boolean).join(" · ");
  byId("problems").append(...(run.problems ?? []).map((problem) => element("li", {}, problem)));
  for (const [kind, count] of counts) {
    if (count === 0) continue;
    const share = element("div", { class: COLOURS.get(kind) });
    share.style.flexGrow = count;
    byId("shares").append(share);
  }
}

function connectControls() {
  for (const kind of KINDS) {
    const attributes = { class: COLOURS.get(kind), "data-kind": kind };
    const button = element("button", attributes, LABELS.get(kind), element("b", {}));
    byId("verdicts").append(button);
    button.addEventListener("click", () => {
      if (kinds.has(kind)) kinds.delete(kind);
      else kinds.add(kind);
      applyFilters();
    });
  }
  byId("device").append(...devices.map((device) => element("option", { value: device }, device)));
  byId("device").hidden = devices.length === 0;
  for (const id of ["search", "device", "order"]) byId(id).addEventListener("input", applyFilters);
  for (const view of ["tests", "timeline"]) byId(`show-${view}`).addEventListener("click", () => showView(view));
  document.addEventListener("keydown", (event) => {
    const searching = event.target === byId("search");
    const leaving = searching ? event.key === "Enter" || event.key === "ArrowDown" : event.key === "Escape";
    if (leaving) byId(byId("tests").hidden ? "canvas" : "grid").focus();
    else if (event.key === "/" && !searching) byId("search").focus();
    else return;
    event.preventDefault();
  });
}

fillHeader();
connectControls();
applyFilters();
