// A draft's edits, with undo and redo, kept in the browser's storage.
const FORMAT = 1;

export class History {
  entries = []; // Each has the edit, its description and its change in the figures.
  applied = 0;
  stored = true;

  constructor(key) {
    this.key = `kcboard-draft-${key}`;
    this.load();
  }

  get edits() {
    return this.entries.slice(0, this.applied).map((entry) => entry.edit);
  }

  push(entry) {
    this.entries.splice(this.applied++, Infinity, entry);
    this.#store();
  }

  // Back to undo, forward to redo. Says whether there was anywhere to go.
  move(by) {
    if (this.applied + by < 0 || this.applied + by > this.entries.length) return false;
    this.applied += by;
    this.#store();
    return true;
  }

  clear() {
    [this.entries, this.applied] = [[], 0];
    this.#store();
  }

  load() {
    try {
      const draft = JSON.parse(localStorage.getItem(this.key));
      [this.entries, this.applied] = draft?.format === FORMAT ? [draft.entries, draft.applied] : [[], 0];
    } catch {
      this.stored = false;
    }
  }

  #store() {
    const { entries, applied } = this;
    try {
      if (entries.length) localStorage.setItem(this.key, JSON.stringify({ format: FORMAT, entries, applied }));
      else localStorage.removeItem(this.key);
      this.stored = true;
    } catch {
      this.stored = false;
    }
  }
}
