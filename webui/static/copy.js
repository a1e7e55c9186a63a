// A button with data-copy="ID" copies the text of the element with that id to the clipboard.

import { waitForNavigation } from "./navigation.js";

addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  await waitForNavigation();
  const source = document.getElementById(target.dataset.copy);
  getSelection().selectAllChildren(source);
  try {
    await navigator.clipboard.writeText(source.textContent);
    target.textContent = "Copied";
  } catch {
    target.textContent = "Selected: copy it now"; // the Clipboard API requires HTTPS or localhost
  }
});
