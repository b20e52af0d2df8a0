"use strict";

// The page is complete without this script, which only hides rows.
const controls = document.getElementById("controls");
const rows = Array.from(document.querySelectorAll("tbody tr"), (element) => ({
  element,
  text: Array.from(element.querySelectorAll("td"), (cell) => cell.textContent).join("\n").toLowerCase(),
}));

function filter() {
  const verdict = controls.querySelector(":checked").value;
  const wanted = document.getElementById("search").value.trim().toLowerCase();
  let shown = 0;
  for (const { element, text } of rows) {
    const matches = (verdict === "" || element.className === verdict) && text.includes(wanted);
    element.hidden = !matches;
    shown += matches;
  }
  const total = `${rows.length.toLocaleString("en")} ${rows.length === 1 ? "row" : "rows"}`;
  document.getElementById("count").value = shown === rows.length ? total : `${shown.toLocaleString("en")} of ${total}`;
  document.getElementById("no-match").hidden = shown > 0;
}

if (controls) {
  controls.hidden = false;
  controls.addEventListener("input", filter);
  filter();
}
