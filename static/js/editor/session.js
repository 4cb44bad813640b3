// The editor's state. Views listen for "answer" (from the server) and "change" (anything at all).
import { BUSY, BUSY_STATUS, byId } from "../dom.js";
import { SignedOutError } from "./errors.js";
import { History } from "./history.js";

export const PAGE_SIZE = 50;
const { draftKey, csrf, previewUrl, saveUrl, suggestUrl, newStepsUrl } = byId("editor").dataset;

async function post(url, body) {
  const headers = { "Content-Type": "application/json", "X-CSRFToken": csrf };
  const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (response?.ok && answer) return answer;
  if (response?.status === 401) throw new SignedOutError();
  if (response?.status === BUSY_STATUS) throw new Error(`${BUSY} Your draft is unchanged.`);
  const cause = response ? `The server answered with status ${response.status}.` : "The server is not answering.";
  throw new Error(answer?.detail ?? `${cause} Your draft is unchanged.`);
}

// The KC to keep open when an edit is undone or redone, since that may take the open one's name away.
function successor(open, { op, kc, kcs = [kc], name }, undone) {
  if (undone) return open === name?.trim() && !kcs.includes(open) ? kcs[0] : open;
  return ["merge", "rename"].includes(op) && kcs.includes(open) ? name.trim() : open;
}

class Session extends EventTarget {
  history = new History(draftKey);
  query = {
    kc: new URLSearchParams(location.search).get("kc") || null,
    kcs: { ordering: "-misfit", limit: PAGE_SIZE },
    steps: { ordering: "-residual", limit: PAGE_SIZE },
  };
  selectedSteps = new Set();
  tickedKcs = new Set();
  answer = null;
  error = null;
  busy = false;
  #latest = 0; // The newest request's number. Answers to older ones are dropped.

  notify() {
    this.dispatchEvent(new Event("change"));
  }

  // The draft as the server sees it, under another query, without showing it.
  ask(overrides) {
    return post(previewUrl, { edits: this.history.edits, ...this.query, ...overrides });
  }

  async refresh() {
    const number = ++this.#latest;
    this.busy = true;
    this.notify();
    const answer = await this.ask().catch((error) => error);
    if (number !== this.#latest) return;
    if (answer instanceof Error) {
      [this.busy, this.error] = [false, answer];
      this.notify();
    } else this.#show(answer);
  }

  // Adds an edit to the draft and opens `kc`. If the server refuses it, this throws and nothing changes.
  async apply(edit, kc = this.query.kc) {
    const [edits, number] = [this.history.edits, this.#latest];
    const answer = await this.ask({ edits: [...edits, edit], kc });
    if (JSON.stringify(edits) !== JSON.stringify(this.history.edits)) {
      throw new Error("The draft changed meanwhile. Try again.");
    }
    this.history.push({ edit, ...answer.last_edit });
    this.#forgetSelections();
    this.query.kc = kc;
    if (number === this.#latest++) this.#show(answer);
    else await this.refresh();
  }

  move(by) {
    if (!this.history.move(by)) return;
    const { entries, applied } = this.history;
    this.query.kc = successor(this.query.kc, entries[by < 0 ? applied : applied - 1].edit, by < 0);
    this.draftChanged();
  }

  draftChanged() {
    this.#forgetSelections();
    this.refresh();
  }

  open(kc) {
    this.selectedSteps.clear();
    this.query.kc = kc;
    this.query.steps.offset = 0;
    if (kc !== null) this.query.steps.without_kc = false;
    this.refresh();
  }

  suggest() {
    return post(suggestUrl, { edits: this.history.edits, kc: this.query.kc });
  }

  suggestKcs(edits, offset) {
    return post(newStepsUrl, { edits, offset });
  }

  async save(details) {
    const saved = await post(saveUrl, { edits: this.history.edits, ...details });
    this.history.clear();
    return saved;
  }

  #forgetSelections() {
    this.selectedSteps.clear();
    this.tickedKcs.clear();
  }

  #show(answer) {
    [this.answer, this.busy, this.error, this.query.kc] = [answer, false, null, answer.kc];
    this.dispatchEvent(new Event("answer"));
    this.notify();
  }
}

export const session = new Session();
