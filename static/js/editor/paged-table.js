// What the lists of KCs and of steps share: sorting, paging and redrawing without losing the focus.
import { byId, element } from "../dom.js";
import { number } from "./numbers.js";
import { PAGE_SIZE, session } from "./session.js";

export const numberCell = (...content) => element("td", { className: "number" }, ...content);

export const tickCell = (label) =>
  element("td", { className: "tick" }, element("input", { type: "checkbox", ariaLabel: label }));

// `list` is "kcs" or "steps". `makeRow` gives each row a data-key.
export function pagedTable(list, makeRow, emptyText) {
  const [table, pager, query] = [byId(list), byId(`${list}-pager`), session.query[list]];
  const [body, headings] = [table.tBodies[0], table.querySelectorAll("[data-column]")];
  const [previous, next] = pager.querySelectorAll("button");

  function requery(changes) {
    Object.assign(query, { offset: 0 }, changes);
    table.parentElement.scrollTop = 0;
    session.refresh();
  }

  for (const heading of headings) {
    const { column } = heading.dataset;
    const [first, second] = heading.matches(".number") ? [`-${column}`, column] : [column, `-${column}`];
    heading.addEventListener("click", () => requery({ ordering: query.ordering === first ? second : first }));
  }
  for (const button of [previous, next]) {
    button.addEventListener("click", () =>
      requery({ offset: Math.max(0, session.answer[list].offset + button.dataset.move * PAGE_SIZE) }),
    );
  }

  body.addEventListener("keydown", (event) => {
    const row = event.target.closest("tr");
    const neighbour = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[event.key];
    if (!neighbour) return;
    event.preventDefault();
    neighbour.querySelector(event.target.tagName).focus();
  });
  // Tab visits one row and the arrows the rest, so that a long list is quick to leave.
  const makeTabStop = (row) => {
    for (const control of body.querySelectorAll("input, button")) control.tabIndex = row.contains(control) ? 0 : -1;
  };
  body.addEventListener("focusin", ({ target }) => makeTabStop(target.closest("tr")));

  session.addEventListener("answer", () => {
    const { count, offset, results } = session.answer[list];
    const focused = body.contains(document.activeElement) ? document.activeElement : null;
    const focusedKey = focused?.closest("tr").dataset.key;
    body.replaceChildren(...results.map(makeRow));
    if (!count) body.append(element("tr", {}, element("td", { colSpan: 7, className: "muted" }, emptyText)));
    makeTabStop(body.rows[0]);
    if (focused) {
      const row = [...body.rows].find((each) => each.dataset.key === focusedKey) ?? body.rows[0];
      row.querySelector(focused.tagName)?.focus({ preventScroll: true });
    }
    for (const heading of headings) {
      const { column } = heading.dataset;
      heading.ariaSort = { [column]: "ascending", [`-${column}`]: "descending" }[query.ordering] ?? null;
    }
    const end = offset + results.length;
    pager.firstElementChild.textContent = count ? `${number(offset + 1)}–${number(end)} of ${number(count)}` : "";
    previous.hidden = next.hidden = count <= PAGE_SIZE;
    [previous.disabled, next.disabled] = [offset === 0, end >= count];
  });

  return { body, requery };
}
