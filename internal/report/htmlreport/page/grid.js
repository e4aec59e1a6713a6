// The test-by-device grid. Only the rows in view exist, so its cost does not grow with the suite.

const ROW_HEIGHT = 28;
const OFFSCREEN_ROWS = 10;

const breakAfterColons = (text) => text.split(/(?<=:)/).flatMap((part) => [part, element("wbr", {})]);

class Grid {
  constructor(onSelect) {
    this.onSelect = onSelect;
    this.rows = [];
    this.index = -1;
    this.node = byId("grid");
    this.body = byId("grid-body");
    this.node.style.setProperty("--row", `${ROW_HEIGHT}px`);
    this.node.style.setProperty("--devices", devices.length);
    const heading = (text, kind = "") =>
      element("div", { role: "columnheader", class: kind }, ...breakAfterColons(text));
    const deviceHeadings = devices.map((device) => heading(device));
    byId("grid-head").append(heading("Test", "name"), heading("Result"), ...deviceHeadings, heading("Time", "time"));
    this.node.addEventListener("scroll", () => this.draw());
    this.node.addEventListener("keydown", (event) => this.press(event));
    new ResizeObserver(() => this.draw()).observe(this.node);
  }

  show(shown) {
    this.rows = shown;
    this.node.setAttribute("aria-rowcount", shown.length + 1);
    this.body.style.height = `${shown.length * ROW_HEIGHT}px`;
    this.node.scrollTop = 0;
    byId("no-match").hidden = shown.length > 0;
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
    if (event.key === "Enter") byId("detail").focus();
    const page = Math.floor(this.viewHeight() / ROW_HEIGHT);
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity };
    const step = steps[event.key];
    if (!step) return;
    event.preventDefault();
    this.onSelect(this.rows[clamp(this.index + step, 0, this.rows.length - 1)]);
  }

  draw() {
    const first = Math.max(Math.floor(this.node.scrollTop / ROW_HEIGHT) - OFFSCREEN_ROWS, 0);
    const count = Math.ceil(this.node.clientHeight / ROW_HEIGHT) + 2 * OFFSCREEN_ROWS;
    this.body.replaceChildren(...this.rows.slice(first, first + count).map((row, i) => this.drawRow(row, first + i)));
    this.node.setAttribute("aria-activedescendant", this.index < 0 ? "" : `row-${this.index}`);
  }

  drawRow(row, index) {
    const cell = (attributes, ...children) => element("div", { role: "gridcell", ...attributes }, ...children);
    const name = suites.length > 1 ? row.name : row.path;
    const base = name.lastIndexOf("/") + 1;
    const deviceCell = (result) => result
      ? cell({ class: `cell ${COLOURS.get(result.kind)}`, title: result.reason ?? "" }, result.code)
      : cell({});
    const attributes = {
      id: `row-${index}`, class: "row", role: "row", "aria-rowindex": index + 2, "aria-selected": index === this.index,
    };
    const node = element("div", attributes,
      cell({ class: "name", title: row.name },
        element("span", { class: "folder" }, name.slice(0, base)),
        element("span", {}, name.slice(base))),
      cell({ title: row.worst.reason ?? "" }, badge(row.worst)),
      ...devices.map((device) => deviceCell(row.cells.get(device))),
      cell({ class: "time" }, row.elapsed >= 0.5 && formatTime(row.elapsed)));
    node.style.top = `${index * ROW_HEIGHT}px`;
    node.addEventListener("click", () => this.onSelect(row));
    return node;
  }
}
