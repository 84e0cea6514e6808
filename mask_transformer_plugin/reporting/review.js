// Reviewing: each row's decision, kept in the browser, and the pairs that the decisions make.
// This follows page.js in one script.

const { to, styles } = JSON.parse(byId("texts").dataset.styles);
const otherStyles = styles.filter((style) => style !== to);
const LABELS = {
  accept: "Accepted",
  reject: "Rejected",
  alternative: "Alternative",
  correct: "Corrected",
  "no-style": "No style",
};
const KEYS = { a: "accept", r: "reject", c: "correct", n: "no-style" };

// For each row that has a text: what the model did, and `review`, which is { decision, text, style, draft }.
const items = new Map(
  rows.filter((row) => row.dataset.item).map((row) => [row, { ...JSON.parse(row.dataset.item), review: {} }]),
);
const earlier = []; // [row, review] before each decision, for undoing
let isSaved = true;
let current = null;
let openedList = null; // the alternatives that moving by keyboard opened

const squeezed = (text) => text.trim().split(/\s+/).join(" ");
const storageKey = (row) => `mask-transformer review ${items.get(row).key}`;

// The model may take a source for the target style, and then with only one other there is no doubt.
function sourceStyle({ style, review }) {
  if (otherStyles.length === 1) return otherStyles[0];
  return [review.style, style].find((name) => otherStyles.includes(name));
}

const isRewrite = ({ source, review }) => review.text !== undefined && review.text !== source;
const lacksStyle = (item) => isRewrite(item) && !sourceStyle(item);

function pairOf(item) {
  const { source, status, review } = item;
  if (review.decision === "no-style" || (review.decision === "accept" && status === "no_style")) {
    return Object.fromEntries(styles.map((style) => [style, source]));
  }
  if (!isRewrite(item) || lacksStyle(item)) return null;
  // Learnt backwards too, corrections would teach the model to write the very sentences that it failed on.
  return { [sourceStyle(item)]: source, [to]: review.text, only_to: to };
}

const pairs = () => [...items.values()].map(pairOf).filter(Boolean);

// Each row has an entry of its own, so that two tabs never overwrite each other's other rows.
function load(row) {
  try {
    items.get(row).review = JSON.parse(localStorage.getItem(storageKey(row))) ?? {};
  } catch {
    isSaved = false;
  }
}

function store(row, review) {
  items.get(row).review = review;
  const json = JSON.stringify(review);
  try {
    if (json === "{}") localStorage.removeItem(storageKey(row));
    else localStorage.setItem(storageKey(row), json);
  } catch {
    isSaved = false;
  }
  draw(row);
  drawProgress();
}

function draw(row) {
  const item = items.get(row);
  const { decision, text, draft } = item.review;
  row.dataset.decision = decision ?? "";
  row.querySelector(".decision").textContent = lacksStyle(item) ? "Choose its style" : (LABELS[decision] ?? "");
  row.classList.toggle("lacks-style", lacksStyle(item));
  row.querySelector(".chosen").textContent = decision === "no-style" ? item.source : decision === "accept" ? "" : (text ?? "");
  for (const button of row.querySelectorAll("[data-action]")) {
    const { action, rank } = button.dataset;
    button.ariaPressed = action === decision && (!rank || item.alternatives[rank - 1] === text);
  }
  const select = row.querySelector("select");
  if (select) select.value = sourceStyle(item) ?? "";

  if (draft === undefined) return row.querySelector("form")?.remove();
  if (!row.querySelector("form")) row.querySelector(".chosen").after(byId("correction").content.cloneNode(true));
  const box = row.querySelector("textarea");
  if (box.value !== draft) box.value = draft;
}

function drawProgress() {
  const all = [...items.values()];
  const [reviewed, lacking] = [all.filter((item) => item.review.decision), all.filter(lacksStyle)];
  const made = pairs().length;
  byId("progress").textContent =
    `${count(reviewed.length)} of ${count(all.length)} reviewed` +
    (lacking.length ? `, ${count(lacking.length)} without a source style` : "");
  byId("download").textContent = `Download ${count(made)} pair${made === 1 ? "" : "s"}`;
  byId("download").disabled = !made;
  byId("undo").disabled = !earlier.length;
  byId("unsaved").hidden = isSaved;
}

// Returns whether the row is done with.
function decide(row, decision, text) {
  const item = items.get(row);
  earlier.push([row, item.review]);
  store(row, { decision, text, style: item.review.style });
  (lacksStyle(item) ? row.querySelector("select") : row).focus({ preventScroll: true });
  return !lacksStyle(item);
}

function act(row, { action, rank }) {
  const { text, alternatives, review } = items.get(row);
  if (action !== "correct") {
    return decide(row, action, action === "accept" ? text : rank && alternatives[rank - 1]);
  }
  store(row, { ...review, draft: review.draft ?? review.text ?? text });
  row.querySelector("textarea").focus();
  return false;
}

function saveCorrection(row) {
  const box = row.querySelector("textarea");
  const typed = squeezed(box.value);
  // The source on both sides would teach that it has no style, which has to be said on purpose.
  const isSource = typed === squeezed(items.get(row).source);
  box.setCustomValidity(
    !typed ? "Type the correction." : isSource ? "This is the source. If it needs no change, choose No style." : "",
  );
  return box.reportValidity() && decide(row, "correct", box.value.trim());
}

function dropDraft(row) {
  store(row, { ...items.get(row).review, draft: undefined });
  row.focus({ preventScroll: true });
}

function undo() {
  const [row, review] = earlier.pop() ?? [];
  if (!row) return;
  store(row, review);
  goTo(row);
}

function goTo(row) {
  if (openedList) openedList.open = false;
  openedList = row.querySelector(".alternatives:not([open])");
  if (openedList) openedList.open = true;
  row.focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
}

// From no row, the first step is to where the review left off.
function move(step) {
  const shown = [...byId("rows").children].filter((row) => items.has(row) && !row.hidden);
  const at = shown.indexOf(current);
  const next = at < 0 ? (shown.find((row) => !items.get(row).review.decision) ?? shown[0]) : shown[at + step];
  if (next) goTo(next);
}

function pressKey(event) {
  const { target } = event;
  const row = target.closest("article");
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (target.matches("textarea, select, [type=number]")) {
    if (row && event.key === "Escape") target.matches("textarea") ? dropDraft(row) : row.focus();
    if (target.matches("textarea") && event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      if (saveCorrection(row)) move(1);
    }
    return;
  }
  // On a keyboard for another script, a key counts by its place.
  const key = (/^[ -~]+$/.test(event.key) ? event.key : event.code.replace(/^(Key|Digit)/, "")).toLowerCase();
  const selector = KEYS[key] ? `[data-action="${KEYS[key]}"]` : /^[1-9]$/.test(key) && `[data-rank="${key}"]`;
  const button = selector && row?.querySelector(`${selector}:enabled`);
  if (key === "j" || key === "k") move(key === "j" ? 1 : -1);
  else if (event.repeat) return; // a held key must not decide rows unseen
  else if (key === "u") undo();
  else if (button) act(row, button.dataset) && move(1);
  else return;
  event.preventDefault();
}

document.addEventListener("keydown", pressKey);

byId("rows").addEventListener("focusin", ({ target }) => {
  current = target.closest("article");
});

byId("rows").addEventListener("click", ({ target }) => {
  const [row, button] = [target.closest("article"), target.closest("button")];
  if (!button) return;
  if (button.name === "save") saveCorrection(row);
  else if (button.name === "cancel") dropDraft(row);
  else if (button.ariaPressed === "true" && button.dataset.action !== "correct") decide(row);
  else act(row, button.dataset);
});

byId("rows").addEventListener("input", ({ target }) => {
  const row = target.closest("article");
  target.setCustomValidity("");
  store(row, { ...items.get(row).review, [target.matches("select") ? "style" : "draft"]: target.value });
});

byId("undo").addEventListener("click", undo);

// JSON Lines holds any text as it is. In CSV, one that starts like a formula would be run or altered.
byId("download").addEventListener("click", () => {
  const lines = pairs().map((pair) => `${JSON.stringify(pair)}\n`);
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  Object.assign(document.createElement("a"), { href, download: "pairs.jsonl" }).click();
});

addEventListener("storage", ({ key }) => {
  for (const row of items.keys()) {
    if (key !== storageKey(row)) continue;
    load(row);
    draw(row);
    drawProgress();
  }
});

addEventListener("beforeunload", (event) => {
  if (!isSaved && earlier.length) event.preventDefault();
});

for (const [row, item] of items) {
  load(row);
  if (Object.keys(item.review).length) draw(row);
}
drawProgress();
