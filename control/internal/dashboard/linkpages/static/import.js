// A preview is fetched, so that the chosen file stays in its field for the import.

const form = document.querySelector(".importer");
const say = (words) => (form.querySelector(".working").textContent = words);
let importing = false;
let reading = null;

async function preview() {
  reading?.abort();
  const { signal } = (reading = new AbortController());
  say("Reading the file…");
  const text = await fetch(form.action, { method: "POST", body: new FormData(form), headers: { "Edgehop-Live": "1" }, signal })
    .then((answer) => answer.text())
    .catch(() => "");
  if (signal.aborted) return;
  const fresh = Object.assign(document.createElement("template"), { innerHTML: text }).content.getElementById("import");
  if (!fresh) return form.submit(); // the page that answers will say what is wrong
  const focused = document.activeElement.id;
  document.getElementById("import").replaceWith(fresh);
  (fresh.querySelector("[aria-invalid]") ?? document.getElementById(focused) ?? fresh.querySelector("h1")).focus();
  if (!fresh.querySelector("select")) form.elements.file.value = ""; // it was refused, and may be chosen again once mended
}

// A preview does not submit the form, so the box that confirms an import cannot hold it back.
function previewAgain() {
  if (form.elements.file.value && !importing) preview();
}

form?.addEventListener("change", ({ target }) => {
  if (target.type !== "checkbox") previewAgain();
});

form?.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.target.type !== "text") return;
  event.preventDefault(); // which would press Import
  previewAgain();
});

form?.addEventListener("submit", (event) => {
  if (importing) return event.preventDefault();
  importing = event.submitter?.hasAttribute("data-confirm") ?? false;
  if (importing) say(`${event.submitter.dataset.confirm || "Importing"}. Keep this page open…`);
});

addEventListener("pageshow", () => {
  if (importing) say("");
  importing = false;
});

const zone = form?.querySelector(".drop");
for (const type of ["dragenter", "dragleave", "drop"]) zone?.addEventListener(type, () => zone.classList.toggle("over", type === "dragenter"));
