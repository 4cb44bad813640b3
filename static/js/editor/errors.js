// How the editor shows a request that failed.
import { element } from "../dom.js";

export class SignedOutError extends Error {
  message = "You were signed out, so nothing was saved.";
}

export function showError(place, error) {
  place.textContent = error.message;
  if (!(error instanceof SignedOutError)) return;
  const href = `/sign-in/?${new URLSearchParams({ next: location.pathname + location.search })}`;
  place.append(" ", element("a", { href }, "Sign in"), " to go on. This browser keeps your draft.");
}
