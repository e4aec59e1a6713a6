// The grid of tests by column. Only the rows in view exist, so its cost does not grow with the suite.

const ROW_HEIGHT = 40;
const OFFSCREEN_ROWS = 6;
const RUNS_IN_A_CELL = 10;

const breakAtSeparators = (text) => text.split(/(?<=[:_+])/).flatMap((part) => [part, element("wbr", {})]);
const gridCell = (attributes, ...children) => element("div", { role: "gridcell", ...attributes }, ...children);

// nameCell gives the folder a line of its own, so that a long name hides neither it nor the file.
function nameCell(row) {
  const name = shownName(row);
  const base = name.lastIndexOf("/") + 1;
  return gridCell({ class: "name", title: row.name },
    base > 0 && element("div", { class: "folder" }, element("bdi", {}, marked(name.slice(0, base)))),
    element("div", {}, marked(name.slice(base))));
}

function columnCell(cell) {
  if (!cell) return gridCell({ class: "cell" });
  return gridCell({ class: `cell ${COLOURS.get(cell.kind)}`, title: cell.reason ?? "" },
    element("div", {}, marked(cell.code)),
    cell.history?.length > 1 && strip(cell, RUNS_IN_A_CELL));
}

class Grid {
  constructor(onSelect) {
    this.onSelect = onSelect;
    this.rows = [];
    this.index = -1;
    this.node = byId("grid");
    this.body = byId("grid-body");
    this.node.style.setProperty("--row", `${ROW_HEIGHT}px`);
    this.node.addEventListener("scroll", () => this.draw());
    this.node.addEventListener("keydown", (event) => this.press(event));
    new ResizeObserver(() => this.draw()).observe(this.node);
  }

  // show takes the rows, and the column that is chosen, if any.
  show(shown, column) {
    const isSame = shown.length === this.rows.length && shown.every((row, i) => row === this.rows[i]);
    if (!isSame) this.node.scrollTop = 0;
    this.rows = shown;
    this.column = column;
    // A fleet's cells leave no room for the overall result, and say it anyway.
    this.hasResult = !fleet;
    this.columns = column ? [column].filter(() => fleet) : columns;
    this.hasTime = !fleet || column;
    this.drawHead();
    this.node.setAttribute("aria-rowcount", shown.length + 1);
    this.body.style.height = `${shown.length * ROW_HEIGHT}px`;
    byId("no-match").hidden = shown.length > 0;
  }

  drawHead() {
    const heading = (text, kind, title = text) =>
      element("div", { role: "columnheader", class: kind, title }, ...breakAtSeparators(text));
    const columnHeading = (name) => {
      const machine = fleet?.machines.find((m) => m.name === name);
      return machine ? heading(name, `cell ${machine.red ? "bad" : "good"}`, machine.state) : heading(name, "cell");
    };
    const headings = [
      heading("Test", "name"),
      this.hasResult && heading(this.column || "Result", "result"),
      this.hasTime && heading("Time", "time"),
      ...this.columns.map(columnHeading),
    ];
    byId("grid-head").replaceChildren(...headings.filter(Boolean));
    this.node.style.setProperty("--columns", this.columns.length);
  }

  // mark highlights a row and scrolls it into view.
  mark(row) {
    this.index = this.rows.indexOf(row);
    if (this.index >= 0) {
      const top = this.index * ROW_HEIGHT;
      this.node.scrollTop = clamp(this.node.scrollTop, Math.min(top, top + ROW_HEIGHT - this.viewHeight()), top);
    }
    this.draw();
  }

  viewHeight() {
    return this.node.clientHeight - byId("grid-head").offsetHeight;
  }

  press(event) {
    if (this.rows.length === 0) return;
    if (event.key === "Enter") {
      this.onSelect(this.rows[Math.max(this.index, 0)]);
      byId("detail").focus();
    }
    const page = Math.floor(this.viewHeight() / ROW_HEIGHT);
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity };
    const step = steps[event.key];
    if (!step) return;
    event.preventDefault();
    this.onSelect(this.rows[clamp(this.index + step, 0, this.rows.length - 1)], { stepping: true });
  }

  draw() {
    const first = Math.max(Math.floor(this.node.scrollTop / ROW_HEIGHT) - OFFSCREEN_ROWS, 0);
    const count = Math.ceil(this.node.clientHeight / ROW_HEIGHT) + 2 * OFFSCREEN_ROWS;
    this.body.replaceChildren(...this.rows.slice(first, first + count).map((row, i) => this.drawRow(row, first + i)));
    this.node.setAttribute("aria-activedescendant", this.index < 0 ? "" : `row-${this.index}`);
  }

  drawRow(row, index) {
    const own = cellOf(row, this.column);
    const attributes = {
      id: `row-${index}`, class: "row", role: "row", "aria-rowindex": index + 2, "aria-selected": index === this.index,
    };
    const node = element("div", attributes,
      nameCell(row),
      this.hasResult && gridCell({ class: "result", title: own.reason ?? "" }, badge(own)),
      this.hasTime && gridCell({ class: "time" }, own.elapsed >= 0.5 && formatTime(own.elapsed)),
      ...this.columns.map((column) => columnCell(row.cells.get(column))));
    node.style.top = `${index * ROW_HEIGHT}px`;
    node.addEventListener("click", () => this.onSelect(row));
    return node;
  }
}
