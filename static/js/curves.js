// The curves page. The address holds all its state, and the server renders it.
import { drawCurve } from "./curve-chart.js";
import { BUSY_STATUS, afterPause, element, whenPresent } from "./dom.js";

const region = document.getElementById("live");
let drawn;

const nearView = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (!isIntersecting) continue;
      nearView.unobserve(target);
      draw(target, drawn.grid[target.dataset.curve], { compact: true });
    }
  },
  { rootMargin: "200px" },
);

function draw(container, curve, options) {
  const subtitle = `KC model: ${drawn.model}${drawn.one_student ? " · One student" : ""}`;
  drawCurve(container, curve, { subtitle, groupNames: drawn.groups, onPick: (point) => openPoint(curve, point), ...options });
}

function drawAll() {
  const data = document.getElementById("curve-data");
  if (!data) return;
  drawn = JSON.parse(data.textContent);
  const main = document.getElementById("main-curve");
  if (main) draw(main, drawn.main, { picked: drawn.picked });
  nearView.disconnect();
  for (const container of region.querySelectorAll("[data-curve]")) nearView.observe(container);
}

function addressWith(changes) {
  const address = new URL(location.pathname + location.search, location.href);
  for (const [name, values] of Object.entries({ page: [], ...changes })) {
    address.searchParams.delete(name);
    for (const value of [values ?? []].flat()) address.searchParams.append(name, value);
  }
  return address;
}

async function openPoint(curve, { opportunity, group }) {
  history.pushState(null, "", addressWith({ kc: curve.kc, opportunity, group }));
  await refresh();
  document.getElementById("steps-heading")?.scrollIntoView({ block: "nearest" });
  document.querySelector("#steps .table-frame")?.focus({ preventScroll: true });
  document.querySelector("#steps tbody tr")?.scrollIntoView({ block: "nearest" });
}

// A field that is being typed in is left alone, unless every control must show what the address says.
async function refresh({ everyControl = false } = {}) {
  const address = location.href;
  const response = await fetch(address).catch(() => null);
  const text = await response?.text();
  if (address !== location.href) return; // changed meanwhile
  const isAnswered = Boolean(response) && response.status !== BUSY_STATUS;
  document.getElementById("offline").hidden = isAnswered;
  if (!isAnswered) return;
  const fresh = new DOMParser().parseFromString(text, "text/html").getElementById(region.id);
  if (!fresh) return location.reload();
  Idiomorph.morph(region, fresh, { ignoreActiveValue: !everyControl });
  if (everyControl) for (const form of region.querySelectorAll("form")) form.reset();
  drawAll();
}

// The message stays, unlike the browser's own, until the next refresh puts the value in use back.
function showValidity(field) {
  const id = `${field.id}-error`;
  document.getElementById(id)?.remove();
  field.ariaInvalid = field.validity.valid ? null : "true";
  if (field.validity.valid) return true;
  const textContent = `Not applied. ${field.validationMessage}`;
  field.after(element("p", { id, className: "notice error", role: "alert", textContent }));
  return false;
}

function apply(field) {
  const { form, name } = field;
  if (form?.id !== "curve-options" || !showValidity(field)) return;
  const values = new FormData(form).getAll(name).filter(Boolean);
  const address = addressWith({ [name]: values, ...(name === "split" && { group: null }) });
  if (address.search === location.search) return;
  history.replaceState(null, "", address);
  refresh();
}

region.addEventListener("change", ({ target }) => apply(target));
const applySoon = afterPause(apply, 250);
region.addEventListener("input", ({ target }) => target.name === "search" && applySoon(target));
region.addEventListener("submit", (event) => {
  if (event.target.id === "curve-options") event.preventDefault(); // its fields apply as they change
});
addEventListener("popstate", () => refresh({ everyControl: true }));
addEventListener("pageshow", ({ persisted }) => persisted && refresh({ everyControl: true }));

whenPresent("curve-data", drawAll);
