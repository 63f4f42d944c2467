// The pages of links: the selection.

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
