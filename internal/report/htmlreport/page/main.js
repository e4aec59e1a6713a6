// Fills in the header, and draws the page from the state whenever a control or the address changes it.

const grid = new Grid(select);
const timeline = new Timeline(select, (range) => changeState({ range }, { stepping: true }));
let shown = [];
// Where the details cover the page, the arrow keys move without opening them.
let isStepping = false;

function select(row, { stepping = false } = {}) {
  isStepping = stepping;
  changeState({ test: row.name }, { stepping });
  showSelected();
}

function showSelected() {
  const row = rowsByName.get(state.test) ?? shown[0];
  document.body.classList.toggle("has-detail", state.test !== "" && !isStepping);
  showDetail(row, closeDetail);
  grid.mark(row);
  timeline.mark(row);
}

function closeDetail() {
  const coversPage = byId("close")?.checkVisibility();
  if (coversPage) choose({ test: "" });
  byId({ tests: "grid", timeline: "canvas" }[state.view] ?? state.view).focus();
}

function choose(changes, options) {
  changeState(changes, options);
  showState();
}

// filter changes which tests are listed, so it goes to a view that lists them.
function filter(changes, options) {
  choose({ ...changes, test: "", view: state.view === "timeline" ? "timeline" : "tests" }, options);
}

// showState makes each verdict's button count the tests that it would list.
function showState() {
  const { column, cause } = state;
  const kinds = chosenKinds();
  setPhrase(state.q);
  const candidates = rows.filter((row) => {
    const cell = cellOf(row, column);
    return cell && (!cause || cell.results.some((result) => result.cause === cause)) && matchesPhrase(row, cell);
  });
  const order = ORDERS.get(state.order);
  shown = candidates
    .filter((row) => kinds.length === 0 || kinds.includes(cellOf(row, column).kind))
    .sort((a, b) => order(cellOf(a, column), cellOf(b, column)));
  showControls(kinds, countKinds(candidates.map((row) => cellOf(row, column))));
  grid.show(shown, column);
  timeline.show(shown, state.range);
  showSelected();
}

let columnOfLists;

function showControls(kinds, counts) {
  for (const button of byId("verdicts").children) {
    const { kind } = button.dataset;
    button.hidden = counts.get(kind) === 0 && !kinds.includes(kind);
    button.setAttribute("aria-pressed", kinds.includes(kind));
    button.lastChild.textContent = formatCount(counts.get(kind));
  }
  for (const view of views) {
    byId(view).hidden = view !== state.view;
    byId(`show-${view}`).setAttribute("aria-pressed", view === state.view);
  }
  if (columnOfLists !== state.column) {
    showCauses((cause) => filter({ cause, kinds: "" }));
    fillList("findings", head.findings, "Nothing is new, flaky or left over.");
  }
  columnOfLists = state.column;
  for (const button of document.querySelectorAll("[data-cause]")) {
    button.setAttribute("aria-pressed", button.dataset.cause === state.cause);
  }
  if (byId("search").value !== state.q) byId("search").value = state.q;
  byId("column").value = state.column;
  byId("order").value = state.order;
  byId("count").textContent = `${formatCount(shown.length)} of ${counted(rows.length, "test")}`;
}

function fillHeader() {
  const title = suites.slice(0, 3).join(", ") + (suites.length > 3 ? ", …" : "") || "e2elit";
  document.title = `${title}: ${head.status}`;
  document.body.classList.toggle("fleet", Boolean(fleet));
  byId("title").textContent = title;
  byId("status").textContent = head.status;
  byId("status").classList.add(head.colour);
  const start = head.start && new Date(head.start).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  byId("facts").textContent = [start, ...head.facts].filter(Boolean).join(" · ");
  byId("problems").append(...(head.problems ?? []).map((problem) => element("li", {}, problem)));
  for (const [kind, count] of countKinds(rows.map((row) => row.all))) {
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
      const chosen = chosenKinds();
      filter({ kinds: KINDS.filter((other) => chosen.includes(other) !== (other === kind)).join(",") });
    });
  }
  const noun = fleet ? "machine" : "device";
  byId("column").append(element("option", { value: "" }, `All ${noun}s`),
    ...columns.map((column) => element("option", { value: column }, column)));
  byId("column").setAttribute("aria-label", `Show one ${noun}`);
  byId("column").hidden = columns.length === 0;
  byId("column").addEventListener("input", () => choose({ column: byId("column").value, test: "" }));
  byId("order").addEventListener("input", () => filter({ order: byId("order").value }));
  byId("search").addEventListener("input", () => filter({ q: byId("search").value }, { stepping: state.q !== "" }));
  byId(fleet ? "show-timeline" : "show-findings").remove();
  for (const view of views) {
    byId(`show-${view}`).addEventListener("click", () => {
      isStepping = true;
      choose({ view });
    });
  }
}

function connectKeys() {
  document.addEventListener("keydown", (event) => {
    const searching = event.target === byId("search");
    const leaving = searching ? event.key === "Enter" || event.key === "ArrowDown" : event.key === "Escape";
    if (leaving) closeDetail();
    else if (event.key === "/" && !searching) byId("search").focus();
    else return;
    event.preventDefault();
  });
}

function showAddress() {
  isStepping = false;
  readAddress();
  showState();
}

fillHeader();
fillList("setup", head.setup, "This report does not say what ran its tests.");
connectControls();
connectKeys();
addEventListener("popstate", showAddress);
showAddress();
