// The editor's actions. Each asks in a dialog, where a refusal is shown too.
import { byId, element, onTyping } from "../dom.js";
import { showError } from "./errors.js";
import { counted } from "./numbers.js";
import { session } from "./session.js";

const MOST_NAMES_SHOWN = 20;
const steps = () => [...session.selectedSteps];
const selection = () => counted(session.selectedSteps.size, "step");
const firstSelected = () => session.answer.steps.results.find((step) => session.selectedSteps.has(step.position));

// `prepare` gives the title and the fields' first values.
const ACTIONS = {
  split: {
    possible: () => session.selectedSteps.size > 0,
    prepare: () => ({ title: `Split off ${selection()}`, kc: session.query.kc ?? firstSelected()?.kcs[0] ?? "", name: "" }),
    submit: (fields) => session.apply({ op: "split", steps: steps(), ...fields }, fields.name.trim()),
  },
  reassign: {
    possible: () => session.selectedSteps.size > 0,
    prepare: () => ({ title: `Reassign ${selection()}`, kc: "" }),
    submit: (fields) => session.apply({ steps: steps(), ...fields }),
  },
  merge: {
    possible: () => session.tickedKcs.size > 1,
    prepare() {
      const names = [...session.tickedKcs];
      const more = names.length > MOST_NAMES_SHOWN ? ", …" : "";
      byId("merge-kcs").textContent = names.slice(0, MOST_NAMES_SHOWN).map((name) => `“${name}”`).join(", ") + more;
      return { title: `Merge ${counted(names.length, "KC")}`, name: names[0] };
    },
    submit: ({ name }) => session.apply({ op: "merge", kcs: [...session.tickedKcs], name }, name.trim()),
  },
  rename: {
    possible: () => session.query.kc !== null,
    prepare: () => ({ title: `Rename “${session.query.kc}”`, name: session.query.kc }),
    submit: ({ name }) => session.apply({ op: "rename", kc: session.query.kc, name }, name.trim()),
  },
  discard: {
    possible: () => session.history.entries.length > 0,
    submit() {
      session.history.clear();
      session.draftChanged();
    },
  },
  save: {
    possible: () => session.history.applied > 0,
    submit: async (fields) => location.assign(`?saved=${(await session.save(fields)).id}`),
  },
};

function offerNames(kcs) {
  byId("kc-names").replaceChildren(...kcs.results.map((kc) => element("option", { value: kc.name })));
}

for (const [id, { possible, prepare, submit }] of Object.entries(ACTIONS)) {
  const [dialog, opener] = [byId(id), document.querySelector(`[data-opens="${id}"]`)];
  const [form, refusal, confirm] = ["form", "[role=alert]", "button"].map((part) => dialog.querySelector(part));
  let working = false;

  session.addEventListener("change", () => (opener.disabled = !possible()));
  opener.addEventListener("click", () => {
    const { title, ...values } = prepare?.() ?? {};
    if (title) dialog.querySelector("h2").textContent = title;
    for (const [name, value] of Object.entries(values)) form.elements[name].value = value;
    refusal.hidden = true;
    dialog.showModal();
    document.activeElement.select?.();
  });
  dialog.querySelector("[data-closes]").addEventListener("click", () => working || dialog.close());
  dialog.addEventListener("cancel", (event) => working && event.preventDefault());

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (working) return;
    working = confirm.classList.toggle("working", true);
    try {
      await submit(Object.fromEntries(new FormData(form)));
      dialog.close();
      if (opener.disabled) byId("draft-figures").focus();
    } catch (error) {
      showError(refusal, error);
      refusal.hidden = false;
    }
    working = confirm.classList.toggle("working", false);
  });
}

session.addEventListener("answer", () => offerNames(session.answer.kcs));
for (const input of document.querySelectorAll("input[list=kc-names]")) {
  onTyping(input, async () => {
    const search = input.value;
    const answer = await session.ask({ kc: null, kcs: { search, ordering: "name" }, steps: { limit: 1 } }).catch(() => null);
    if (answer && search === input.value) offerNames(answer.kcs);
  });
}
