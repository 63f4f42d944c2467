// A chart shows the values under the pointer, or those that the arrow keys choose. It takes them from the table beneath it.
// The listeners are the document's, as a live chart is replaced every few seconds.

const rowsOf = (chart) => chart.parentElement.querySelectorAll("tbody tr");

function show(chart, index) {
  const rows = rowsOf(chart);
  const at = Math.max(0, Math.min(rows.length - 1, index));
  const { x, y } = rows[at].dataset;
  const tip = chart.querySelector(".tip");
  chart.dataset.at = at;
  chart.classList.add("reading");
  for (const end of ["x1", "x2"]) chart.querySelector(".cursor line").setAttribute(end, `${x}%`);
  chart.querySelector(".cursor circle").setAttribute("cx", `${x}%`);
  chart.querySelector(".cursor circle").setAttribute("cy", `${y}%`);
  tip.querySelectorAll("[data-cell]").forEach((cell, i) => (cell.textContent = rows[at].cells[i].textContent));
  tip.style.left = `${x}%`;
  tip.classList.toggle("before", x > 50);
}

const shownIn = (chart) => Number(chart.dataset.at ?? rowsOf(chart).length - 1);

function on(types, handle) {
  for (const type of types) {
    document.addEventListener(type, (event) => {
      const chart = event.target.closest?.("[data-chart]");
      if (chart) handle(chart, event);
    });
  }
}

on(["pointermove", "pointerdown"], (chart, event) => {
  const box = chart.querySelector("svg").getBoundingClientRect();
  show(chart, Math.round(((event.clientX - box.left) / box.width) * (rowsOf(chart).length - 1)));
});
on(["focusin"], (chart) => show(chart, shownIn(chart)));
on(["focusout", "mouseout"], (chart, event) => {
  if (!chart.contains(event.relatedTarget)) chart.classList.remove("reading");
});
on(["keydown"], (chart, event) => {
  const at = shownIn(chart);
  const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: Infinity }[event.key];
  if (to === undefined) return;
  event.preventDefault();
  show(chart, to);
});
