// Buttons that tick or clear every box of their form. They stay hidden without this script.
for (const button of document.querySelectorAll("[data-tick]")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    for (const box of button.form.querySelectorAll("[type=checkbox]")) box.checked = button.dataset.tick === "all";
  });
}
