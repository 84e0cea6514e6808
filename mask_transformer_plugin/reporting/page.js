"use strict";

const byId = (id) => document.getElementById(id);
const doubtfulFirst = [...document.querySelectorAll("article")];
const rows = [...doubtfulFirst].sort((first, second) => first.dataset.number - second.dataset.number);
const [onlyDoubtful, threshold, slider] = ["only-doubtful", "threshold", "slider"].map(byId);
const count = (number) => number.toLocaleString("en");
const percent = (share) => `${(100 * share).toFixed(1)}%`;

function filter() {
  const below = Number(threshold.value || slider.value); // the box is empty while a number is half typed
  let doubtfulRows = 0;
  for (const row of rows) {
    // A text without style is not judged, and so is never doubtful.
    const doubtful = Number(row.dataset.quality) < below;
    row.classList.toggle("doubtful", doubtful);
    row.toggleAttribute("hidden", onlyDoubtful.checked && !doubtful);
    doubtfulRows += doubtful;
  }
  const shown = onlyDoubtful.checked ? doubtfulRows : rows.length;
  byId("doubtful").textContent = count(doubtfulRows);
  byId("shown").textContent = `Showing ${count(shown)} of ${count(rows.length)}`;
  byId("none-shown").hidden = shown > 0;
}

// Tables are built when they are first opened: for thousands of texts they would be most of the page.
function addWordTable(row) {
  const table = byId("word-table").content.cloneNode(true);
  const body = table.querySelector("tbody");
  const blank = body.removeChild(body.firstElementChild);
  for (const word of row.querySelectorAll("[data-attention]")) {
    const { attention, score, by } = word.dataset;
    const line = body.appendChild(blank.cloneNode(true));
    line.classList.toggle("masked", Boolean(by));
    line.querySelector("bdi").textContent = word.textContent;
    line.querySelector("meter").value = attention;
    line.cells[1].append(percent(attention));
    line.cells[2].append(score ?? "–");
    line.cells[3].append(by ?? "–");
  }
  row.querySelector(".scores").append(table);
}

// The toggle event does not bubble, so it is caught on its way down.
byId("texts").addEventListener(
  "toggle",
  ({ target }) => {
    if (target.matches(".scores") && !target.querySelector("table")) addWordTable(target.closest("article"));
  },
  { capture: true },
);

byId("texts").addEventListener("mouseover", ({ target }) => {
  const { attention, score, by } = target.dataset;
  if (!attention) return;
  target.title = `attention ${percent(attention)}, dictionary ${score ?? "–"}${by ? `, masked by ${by}` : ""}`;
});

byId("filter").addEventListener("input", ({ target }) => {
  if (target.id === "input-order") byId("rows").append(...(target.checked ? rows : doubtfulFirst));
  if (target === slider) threshold.value = slider.value;
  else if (threshold.value) slider.value = threshold.value;
  filter();
});

document.body.classList.add("has-script");
filter();
