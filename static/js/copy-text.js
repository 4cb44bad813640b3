// A button with data-copy-text copies the element of that id, and reports in the element after it.
document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy-text]");
  if (!button) return;
  const source = document.getElementById(button.dataset.copyText);
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.nextElementSibling.textContent = "Copied.";
  } catch {
    // Browsers offer no clipboard to a site on plain HTTP.
    getSelection().selectAllChildren(source);
    button.nextElementSibling.textContent = "Selected. Press Ctrl+C or ⌘C to copy it.";
  }
});
