// Adds drag and drop, progress and errors in place to an upload form, which also works without it.
import { BUSY, BUSY_STATUS, element } from "./dom.js";

const form = document.querySelector("form[data-upload]");
const zone = form.querySelector(".dropzone");
const input = zone.querySelector("input");
const submit = form.querySelector("[type=submit]");
const part = (name) => form.querySelector(`[data-upload-${name}]`);

function formatSize(bytes) {
  const units = ["bytes", "kB", "MB", "GB"];
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), units.length - 1);
  return `${(bytes / 1000 ** power).toFixed(power ? 1 : 0)} ${units[power]}`;
}

const invitation = { title: part("title").textContent, hint: part("hint").textContent };

function showChoice() {
  const [file] = input.files;
  zone.classList.toggle("chosen", Boolean(file));
  part("title").textContent = file ? file.name : invitation.title;
  part("hint").textContent = file ? `${formatSize(file.size)} · drop or choose another to replace it` : invitation.hint;
}

function showErrors(messages) {
  const paragraphs = messages.map((text) => element("p", { textContent: text }));
  part("errors").replaceChildren(...paragraphs);
  part("errors").hidden = !messages.length;
}

function showProgress({ loaded, total }) {
  part("progress").querySelector("progress").value = loaded / total;
  part("status").textContent =
    loaded < total ? `Uploading: ${formatSize(loaded)} of ${formatSize(total)}` : "Uploaded. Checking the file…";
}

function setBusy(busy) {
  submit.disabled = busy;
  part("progress").hidden = !busy;
}

function explainFailure(status) {
  if (status === 0) return "The upload was cut off. Check that KCBoard is running and that the file is still there, then try again.";
  if (status === 413) return "The file is larger than this server accepts.";
  if (status === BUSY_STATUS) return BUSY;
  if (status < 500) return "The upload was refused, perhaps because you were signed out. Reload the page and try again.";
  return `The server could not take the file (error ${status}). Its log has the cause.`;
}

// fetch cannot report the progress of an upload.
function send() {
  const request = new XMLHttpRequest();
  request.open("POST", form.action);
  request.setRequestHeader("Accept", "application/json");
  request.responseType = "json";
  request.upload.addEventListener("progress", showProgress);
  request.addEventListener("loadend", () => {
    if (request.response?.location) return location.assign(request.response.location);
    setBusy(false);
    showErrors(request.response?.errors ?? [explainFailure(request.status)]);
    // A question keeps the file, so that only the answer is left to give.
    if (request.response?.answer_in) return form.elements[request.response.answer_in].focus();
    if (request.response?.errors) {
      // A browser will not send a file that has changed since it was chosen, as a corrected one has.
      input.value = "";
      showChoice();
    }
    input.focus();
  });
  showErrors([]);
  setBusy(true);
  request.send(new FormData(form));
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  send();
});
input.addEventListener("change", () => {
  showErrors([]);
  showChoice();
});
addEventListener("pageshow", () => {
  setBusy(false);
  showChoice();
});

// The whole window takes a drop: a near miss would otherwise make the browser leave for the file.
const carriesFiles = (event) => event.dataTransfer.types.includes("Files");
addEventListener("dragover", (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  zone.classList.add("dragging");
});
addEventListener("dragleave", () => zone.classList.remove("dragging"));
addEventListener("drop", (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  zone.classList.remove("dragging");
  if (event.dataTransfer.files.length !== 1) return showErrors(["Drop one file at a time."]);
  input.files = event.dataTransfer.files;
  input.dispatchEvent(new Event("change"));
});
