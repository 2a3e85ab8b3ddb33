// Makes each command's button copy it, those that a script adds too.
document.addEventListener("click", async ({ target }) => {
  if (!target.matches(".command button")) return;
  const command = target.parentElement.querySelector("pre");
  try {
    await navigator.clipboard.writeText(command.textContent);
    target.textContent = "Copied";
  } catch {
    // A page that is served over plain HTTP has no clipboard.
    getSelection().selectAllChildren(command);
    target.textContent = "Selected: press Ctrl+C";
  }
  setTimeout(() => (target.textContent = "Copy"), 2500);
});
