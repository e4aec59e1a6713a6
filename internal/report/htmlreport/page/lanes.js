// Lays the run's spans out in lanes: one for each worker, each device and each queue.

const WORKER_HEIGHT = 22;
const DEVICE_HEIGHT = 40;
const QUEUE_HEIGHT = 32;

// pack spreads overlapping spans, sorted by start, over as few tracks as they need.
function pack(spans) {
  const tracks = [];
  for (const span of spans) {
    const free = tracks.find((track) => track.at(-1).start + track.at(-1).length <= span.start + 0.01);
    if (free) free.push(span);
    else tracks.push([span]);
  }
  return tracks;
}

// queueLengths returns how many of the spans are open from each moment on. Thousands of tests
// can wait at once, too many for a track each.
function queueLengths(spans) {
  const edges = spans.flatMap((s) => [[s.start, 1], [s.start + s.length, -1]]);
  edges.sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  let depth = 0;
  return edges.map(([time, change]) => {
    depth += change;
    return { time, depth };
  });
}

function groupSpans(spans, keyOf) {
  const groups = new Map();
  for (const span of spans) getOrAdd(groups, keyOf(span), () => []).push(span);
  return [...groups];
}

// Shards run on different machines, so one device name in two shards is two devices.
function deviceLabel({ device, test }) {
  return (test.part ? `#${test.part} ` : "") + (device || "A worker or a group");
}

function buildLanes(spans) {
  const byLabel = (a, b) => compareText(a[0], b[0]);
  const working = spans.filter((span) => span.phase !== "wait");
  const deviceLanes = groupSpans(working.filter((span) => span.device), deviceLabel).sort(byLabel)
    .map(([label, own]) => ({ section: "Devices", label, height: DEVICE_HEIGHT, tracks: pack(own) }));
  const waiting = spans.filter((span) => span.phase === "wait");
  const queueLanes = groupSpans(waiting, deviceLabel).sort(byLabel).map(([label, own]) => {
    const steps = queueLengths(own);
    const peak = steps.reduce((most, step) => Math.max(most, step.depth), 1);
    return { section: "Tests waiting for", label, height: QUEUE_HEIGHT, steps, peak };
  });
  const workerLanes = groupSpans(working, (span) => span.worker).sort((a, b) => a[0] - b[0])
    .map(([worker, own]) => ({
      section: "Workers", label: `Worker ${worker + 1}`, height: WORKER_HEIGHT, tracks: [own],
    }));
  return [...deviceLanes, ...queueLanes, ...workerLanes];
}
