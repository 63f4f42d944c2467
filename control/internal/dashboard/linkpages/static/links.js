// The pages of links: the selection and the chart.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

for (const form of all("[data-selection]")) {
  const every = form.querySelector("[data-select-all]");
  const boxes = all("[name=link]", form);
  // Enter presses a form's first button, which adds a tag.
  form.querySelector("#bulk-edit")?.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.matches("input")) return;
    event.preventDefault();
    form.querySelector("[name=do][value=edit]").click();
  });
  form.addEventListener("change", ({ target }) => {
    if (target === every) for (const box of boxes) box.checked = every.checked;
    const count = boxes.filter((box) => box.checked).length;
    every.checked = count === boxes.length;
    every.indeterminate = count > 0 && !every.checked;
    form.querySelector("[data-selected]").textContent = `${count} selected`;
  });
}

// A chart takes its values from the table beneath it.
for (const chart of all("[data-chart]")) {
  const rows = all("tbody tr", chart.parentElement);
  const [plot, tip] = [chart.querySelector("svg"), chart.querySelector(".tip")];
  let at = rows.length - 1;
  const show = (index) => {
    at = Math.max(0, Math.min(rows.length - 1, index));
    const { x, y } = rows[at].dataset;
    chart.classList.add("reading");
    for (const end of ["x1", "x2"]) chart.querySelector(".cursor line").setAttribute(end, `${x}%`);
    chart.querySelector(".cursor circle").setAttribute("cx", `${x}%`);
    chart.querySelector(".cursor circle").setAttribute("cy", `${y}%`);
    all("[data-cell]", tip).forEach((cell, i) => (cell.textContent = rows[at].cells[i].textContent));
    tip.style.left = `${x}%`;
    tip.classList.toggle("before", x > 50);
  };
  const point = (event) => {
    const box = plot.getBoundingClientRect();
    show(Math.round(((event.clientX - box.left) / box.width) * (rows.length - 1)));
  };
  chart.addEventListener("pointermove", point);
  chart.addEventListener("pointerdown", point);
  chart.addEventListener("focus", () => show(at));
  for (const leaving of ["blur", "mouseleave"]) chart.addEventListener(leaving, () => chart.classList.remove("reading"));
  chart.addEventListener("keydown", (event) => {
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: rows.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    show(to);
  });
}
