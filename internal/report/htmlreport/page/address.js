// Keeps the reader's choices in the address, so that a view survives a reload and Back, and is a link to send.

const DEFAULTS = { view: "tests", q: "", column: "", order: "verdict", kinds: "", cause: "", test: "", range: "" };
// Browsers refuse a page that rewrites its address more than about three times a second.
const REWRITE_PAUSE = 350;

const views = ["tests", fleet ? "findings" : "timeline", "setup"];
const state = {};
let pauseTimer;

// readAddress ignores a value that this report does not have, as in a link to another night's page.
function readAddress() {
  clearTimeout(pauseTimer);
  pauseTimer = undefined;
  const given = new URLSearchParams(location.hash.slice(1));
  for (const [key, value] of Object.entries(DEFAULTS)) state[key] = given.get(key) ?? value;
  const known = { view: new Set(views), column: new Set(columns), order: ORDERS, cause: CAUSES, test: rowsByName };
  for (const [key, values] of Object.entries(known)) {
    if (!values.has(state[key])) state[key] = DEFAULTS[key];
  }
  state.kinds = chosenKinds().join(",");
}

const chosenKinds = () => KINDS.filter((kind) => state.kinds.split(",").includes(kind));

function addressOf(choices) {
  return `#${new URLSearchParams(Object.entries(choices).filter(([key, value]) => value !== DEFAULTS[key]))}`;
}

// rewriteAddress changes the present entry of the history, now or at the end of a pause.
function rewriteAddress() {
  if (pauseTimer || addressOf(state) === (location.hash || "#")) return;
  history.replaceState(null, "", addressOf(state));
  pauseTimer = setTimeout(() => {
    pauseTimer = undefined;
    rewriteAddress();
  }, REWRITE_PAUSE);
}

// changeState makes a new entry in the history, unless the change is one of many small steps, such as a typed letter.
function changeState(changes, { stepping = false } = {}) {
  const before = addressOf(state);
  Object.assign(state, changes);
  if (stepping) {
    rewriteAddress();
  } else if (addressOf(state) !== before) {
    if (before !== (location.hash || "#")) history.replaceState(null, "", before);
    history.pushState(null, "", addressOf(state));
  }
}
