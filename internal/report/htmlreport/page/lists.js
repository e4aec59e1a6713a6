// The causes above the grid, and the views that are lists: a fleet's findings, and the setup.

// A list grows by this many entries at a time.
const LIST_STEP = 100;

// growingList returns a list whose later entries are made only when they are asked for.
function growingList(attributes, entries, draw, step = LIST_STEP) {
  const list = element("ul", attributes);
  const button = element("button", { class: "more" });
  const last = element("li", {}, button);
  let shown = 0;
  const grow = (count) => {
    last.remove();
    list.append(...entries.slice(shown, shown + count).map((entry) => element("li", {}, ...draw(entry))));
    shown += count;
    button.textContent = `Show more (${formatCount(entries.length - shown)} left)`;
    if (shown < entries.length) list.append(last);
  };
  button.addEventListener("click", () => {
    const next = shown;
    grow(LIST_STEP);
    list.children[next].querySelector("a, button")?.focus();
  });
  grow(step);
  return list;
}

// showCauses counts the tests of each cause in the chosen column, which are those that choosing it lists.
function showCauses(choose) {
  const counts = new Map();
  for (const row of rows) {
    const keys = new Set(cellOf(row, state.column)?.results.map((result) => result.cause).filter(Boolean));
    for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  const countOf = ({ key }) => counts.get(key) ?? 0;
  const causes = [...CAUSES.values()].filter((cause) => countOf(cause) > 0 || cause.key === state.cause);
  const draw = (cause) => {
    const notes = [cause.quarantined && "in quarantine", cause.phase === "build" && "in the build", cause.where];
    const button = element("button", { "data-cause": cause.key, "aria-pressed": cause.key === state.cause },
      element("b", { class: cause.quarantined ? "warn" : "bad" }, counted(countOf(cause), "test")),
      element("code", { title: cause.signature }, cause.signature),
      element("span", { class: "faint" }, notes.filter(Boolean).join(", ")));
    button.addEventListener("click", () => choose(cause.key === state.cause ? "" : cause.key));
    return [button];
  };
  causes.sort((a, b) => countOf(b) - countOf(a));
  const throughChosen = causes.findIndex(({ key }) => key === state.cause) + 1;
  byId("causes").replaceChildren(growingList({}, causes, draw, Math.max(LIST_STEP, throughChosen)));
  byId("causes").hidden = causes.length === 0;
}

const TESTS_OF_A_FINDING = 8;

function drawItem({ headline, details, tests: names }) {
  const link = (name) =>
    [element("a", { href: addressOf({ view: "findings", column: state.column, test: name }) }, shownName(rowsByName.get(name)))];
  return [
    element("div", {}, headline),
    ...(details ?? []).map((detail) => element("div", { class: "faint" }, detail)),
    names && growingList({ class: "links" }, names, link, TESTS_OF_A_FINDING),
  ];
}

function fillList(id, sections, emptyText) {
  byId(id).replaceChildren();
  for (const { title, items: all } of sections ?? []) {
    const items = all.filter((item) => isAbout(item, state.column));
    if (items.length === 0) continue;
    const heading = element("h2", {}, id === "findings" ? `${title} (${formatCount(items.length)})` : title);
    byId(id).append(heading, growingList({}, items, drawItem, 20));
  }
  if (!byId(id).firstChild) byId(id).append(element("p", { class: "empty" }, emptyText));
}
