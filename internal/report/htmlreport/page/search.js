// Finds a phrase in all that the page shows of a test, and marks it.

let phrase;

// setPhrase ignores case, and lets any white space stand for any other.
function setPhrase(query) {
  const words = query.split(/\s+/).filter(Boolean).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  phrase = words.length > 0 ? new RegExp(`(${words.join("\\s+")})`, "i") : undefined;
}

const hasPhrase = (text) => phrase?.test(text) ?? false;

function textsOf(result) {
  return [
    result.code, result.log && result.machine, result.variant, result.reason, CAUSES.get(result.cause)?.signature,
    result.rerun, ...(result.notes ?? []), ...(result.metrics ?? []).flat(), ...(result.log ?? []),
    ...result.devices.flatMap(({ device, code, reason }) => [device, code, reason]),
  ];
}

// The separator is no white space, so a phrase cannot run from one text into the next.
const joinTexts = (texts) => texts.filter(Boolean).join("\0");

function matchesPhrase(row, cell) {
  if (!phrase) return true;
  cell.text ??= joinTexts([row.name, ...findingsOf(row, state.column), cell.code, ...cell.results.flatMap(textsOf)]);
  return hasPhrase(cell.text);
}

// More marks than this in one text would only make the page slow.
const MOST_MARKS = 500;

// marked returns text as nodes, with the matches in <mark> elements.
function marked(text) {
  const nodes = new DocumentFragment();
  const parts = phrase ? text.split(phrase) : [text];
  const [early, rest] = [parts.slice(0, 2 * MOST_MARKS), parts.slice(2 * MOST_MARKS)];
  nodes.append(...early.map((part, i) => (i % 2 === 1 ? element("mark", {}, part) : part)), rest.join(""));
  return nodes;
}
