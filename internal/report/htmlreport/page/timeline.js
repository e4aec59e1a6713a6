// Draws the lanes on a canvas, and lets the reader zoom, pan and pick a test.

const AXIS_HEIGHT = 24;
const SECTION_HEIGHT = 28;
const LANE_GAP = 4;
const RIGHT_MARGIN = 12;
// The possible distances between the ticks of the axis, in milliseconds.
const TICKS = [
  1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 3e4, 6e4, 12e4, 3e5, 6e5, 18e5, 36e5, 216e5, 864e5,
];
const TIMELINE_HINT =
  "Click a bar for its test. Drag or ← → to pan; Ctrl+wheel or + − to zoom; ↑ ↓ to step through tests.";

class Timeline {
  constructor(onSelect, onMove) {
    this.onSelect = onSelect;
    this.onMove = onMove;
    this.canvas = byId("canvas");
    this.context = this.canvas.getContext("2d");
    this.spans = tests.flatMap((test) => test.spans).sort((a, b) => a.start - b.start);
    this.lanes = buildLanes(this.spans);
    this.origin = this.spans[0]?.start ?? 0;
    this.total = this.spans.reduce((end, span) => Math.max(end, span.start + span.length - this.origin), 1);
    this.from = 0;
    this.length = this.total;
    this.matching = new Set();
    this.placeLanes();
    byId("legend").append(...phaseKeys(this.spans));
    if (this.spans.some((span) => FAILURES.has(span.test.code))) {
      byId("legend").append(element("span", { class: "key bad" }, "Failing test"));
    }
    byId("hint").textContent = TIMELINE_HINT;
    byId("no-times").hidden = this.spans.length > 0;
    this.listen();
  }

  placeLanes() {
    this.height = AXIS_HEIGHT;
    this.lanes.forEach((lane, i) => {
      lane.opensSection = lane.section !== this.lanes[i - 1]?.section;
      lane.top = this.height + (lane.opensSection ? SECTION_HEIGHT : 0);
      this.height = lane.top + lane.height + LANE_GAP;
    });
    this.canvas.style.height = `${this.height}px`;
  }

  listen() {
    const on = (type, handler) => this.canvas.addEventListener(type, handler);
    byId("zoom-in").addEventListener("click", () => this.zoom(0.5));
    byId("zoom-out").addEventListener("click", () => this.zoom(2));
    byId("zoom-fit").addEventListener("click", () => this.view(0, this.total));
    on("keydown", (event) => this.press(event));
    on("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(Math.exp(clamp(event.deltaY, -50, 50) / 150), clamp((event.offsetX - this.left) / this.width, 0, 1));
    });
    on("pointerdown", (event) => {
      this.drag = { x: event.clientX, from: this.from };
      this.canvas.setPointerCapture(event.pointerId);
    });
    on("pointermove", (event) => {
      if (event.buttons && this.drag) {
        const dragged = ((event.clientX - this.drag.x) / this.width) * this.length;
        this.view(this.drag.from - dragged, this.length);
      } else {
        byId("hint").textContent = this.describe(event);
      }
    });
    on("click", (event) => {
      const span = this.spanAt(event);
      if (span && Math.abs(event.clientX - this.drag.x) < 4) this.onSelect(span.row);
    });
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
  }

  press(event) {
    const pan = (share) => this.view(this.from + share * this.length, this.length);
    const action = {
      ArrowLeft: () => pan(-0.2), ArrowRight: () => pan(0.2),
      ArrowUp: () => this.step(-1), ArrowDown: () => this.step(1),
      "+": () => this.zoom(0.5), "=": () => this.zoom(0.5), "-": () => this.zoom(2),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  // step selects the matching test that began after (1) or before (-1) the selected one, and brings it into view.
  step(direction) {
    const order = [...new Set(this.spans.map((span) => span.row))].filter((row) => this.matching.has(row));
    const row = order[clamp(order.indexOf(this.selected) + direction, 0, order.length - 1)];
    if (!row) return;
    this.onSelect(row, { stepping: true });
    this.view(this.spans.find((span) => span.row === row).start - this.origin - this.length / 2, this.length);
  }

  // show takes the range as "from-to" in milliseconds. Anything else means the whole run.
  show(shown, range) {
    const [from, to] = range.split("-").map(Number);
    this.matching = new Set(shown);
    this.length = to > from ? Math.min(to - from, this.total) : this.total;
    this.from = clamp(from || 0, 0, this.total - this.length);
  }

  mark(row) {
    this.selected = row;
    this.draw();
  }

  zoom(factor, anchor = 0.5) {
    const length = clamp(this.length * factor, Math.min(10, this.total), this.total);
    this.view(this.from + (this.length - length) * anchor, length);
  }

  view(from, length) {
    this.length = length;
    this.from = clamp(from, 0, this.total - length);
    this.onMove(length < this.total ? `${Math.floor(this.from)}-${Math.ceil(this.from + length)}` : "");
    this.draw();
  }

  x(time) {
    return this.left + clamp((time - this.origin - this.from) / this.length, 0, 1) * this.width;
  }

  timeAt(event) {
    return this.origin + this.from + ((event.offsetX - this.left) / this.width) * this.length;
  }

  laneAt({ offsetX, offsetY }) {
    return this.lanes.find((lane) => offsetX >= this.left && offsetY >= lane.top && offsetY < lane.top + lane.height);
  }

  spanAt(event) {
    const lane = this.laneAt(event);
    const track = lane?.tracks?.[Math.floor(((event.offsetY - lane.top) / lane.height) * lane.tracks.length)];
    const time = this.timeAt(event);
    const pixel = this.length / this.width;
    return track?.findLast((span) => span.start <= time && time <= span.start + span.length + pixel);
  }

  describe(event) {
    const lane = this.laneAt(event);
    if (lane?.steps) {
      const depth = lane.steps.findLast((step) => step.time <= this.timeAt(event))?.depth ?? 0;
      return `${lane.label}: ${counted(depth, "test")} waiting; at most ${lane.peak}`;
    }
    const span = this.spanAt(event);
    if (!span) return this.laneAt({ offsetX: this.left, offsetY: event.offsetY })?.label ?? TIMELINE_HINT;
    return `${span.row.name}: ${PHASES.get(span.phase)} ${formatTime(span.length)}, ${span.test.code}`;
  }

  draw() {
    const outer = this.canvas.clientWidth;
    if (outer === 0 || this.spans.length === 0) return;
    const style = getComputedStyle(this.canvas);
    const names = ["text", "faint", "line", "sunken", "bad", ...PHASES.keys()];
    this.colours = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
    this.left = Math.min(220, outer / 3);
    this.width = outer - this.left - RIGHT_MARGIN;
    this.canvas.width = outer * devicePixelRatio;
    this.canvas.height = this.height * devicePixelRatio;
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.textBaseline = "middle";
    this.drawAxis();
    for (const lane of this.lanes) this.drawLane(lane);
  }

  box(colour, x, y, width, height) {
    this.context.fillStyle = this.colours[colour];
    this.context.fillRect(x, y, width, height);
  }

  label(colour, text, x, y, weight = 400) {
    this.context.fillStyle = this.colours[colour];
    this.context.font = `${weight} 12px system-ui, sans-serif`;
    this.context.fillText(text, x, y);
  }

  // laneLabel puts a device's selector above its name, and cuts each to the margin. Pointing at it shows all.
  laneLabel({ label, top, height }) {
    const split = label.search(/ \(| at /);
    const lines = split < 0 ? [label] :
      [label.slice(0, split), label.slice(split + 1).replace(/\((R|TM)\)|^\(|\)$/g, "")];
    this.context.font = "400 12px system-ui, sans-serif";
    lines.forEach((line, i) => {
      let text = line;
      for (let end = line.length - 1; end > 0 && this.context.measureText(text).width > this.left - 18; end--) {
        text = `${line.slice(0, end)}…`;
      }
      this.label(i === 0 ? "text" : "faint", text, 12, top + height / 2 + (i - (lines.length - 1) / 2) * 15);
    });
  }

  drawAxis() {
    const wanted = (this.length * 90) / this.width;
    const tick = TICKS.find((size) => size >= wanted) ?? wanted;
    for (let time = Math.ceil(this.from / tick) * tick; time <= this.from + this.length; time += tick) {
      const x = Math.round(this.x(this.origin + time));
      this.box("line", x, 6, 1, this.height);
      const seconds = String(Math.floor(time / 1000) % 60).padStart(2, "0");
      const text = tick < 1000 ? `${time / 1000} s` : `${Math.floor(time / 6e4)}:${seconds}`;
      this.label("faint", text, x + 4, AXIS_HEIGHT / 2 + 2);
    }
  }

  drawLane(lane) {
    if (lane.opensSection) this.label("text", lane.section, 12, lane.top - SECTION_HEIGHT / 2 + 2, 600);
    this.laneLabel(lane);
    this.box("sunken", this.left, lane.top, this.width, lane.height);
    if (lane.steps) {
      this.drawQueue(lane);
      return;
    }
    const height = lane.height / lane.tracks.length;
    lane.tracks.forEach((track, i) => this.drawTrack(track, lane.top + i * height, height > 4 ? height - 1 : height));
  }

  drawQueue(lane) {
    const floor = lane.top + lane.height;
    let y = floor;
    this.context.beginPath();
    for (const { time, depth } of lane.steps) {
      this.context.lineTo(this.x(time), y);
      y = floor - (lane.height * depth) / lane.peak;
      this.context.lineTo(this.x(time), y);
    }
    this.context.fillStyle = this.colours.wait;
    this.context.fill();
  }

  drawTrack(spans, top, height) {
    const outlines = [];
    for (const span of spans) {
      const x = this.x(span.start);
      const width = this.x(span.start + span.length) - x;
      if (width === 0) continue;
      const drawn = width > 4 ? width - 1 : Math.max(width, 0.5);
      this.context.globalAlpha = this.matching.has(span.row) ? 1 : 0.15;
      this.box(span.phase, x, top, drawn, height);
      if (FAILURES.has(span.test.code)) this.box("bad", x, top + height * 0.7, drawn, height * 0.3);
      if (span.row === this.selected) outlines.push([x, top, drawn, height]);
    }
    this.context.globalAlpha = 1;
    this.context.strokeStyle = this.colours.text;
    this.context.lineWidth = 2;
    for (const outline of outlines) this.context.strokeRect(...outline);
  }
}
