// Shows query completions as an ARIA combobox. widget.js shows the results below them.

const queryInput = document.querySelector("[data-suggest]");
const listbox = Object.assign(document.createElement("ul"), {
  id: "suggestions",
  className: "suggestions",
  role: "listbox",
  ariaLabel: "Suggestions",
});
document.getElementById("dropdown").prepend(listbox);
Object.assign(queryInput, { role: "combobox", ariaAutoComplete: "list" });
queryInput.setAttribute("aria-controls", listbox.id);

let typedQuery = "";
let selectedIndex = -1;
let shouldSuggest = false;
renderSuggestions([]);

function renderSuggestions(suggestions) {
  listbox.replaceChildren(
    ...suggestions.map((textContent, index) =>
      Object.assign(document.createElement("li"), { id: `suggestion-${index}`, role: "option", textContent }),
    ),
  );
  listbox.hidden = !suggestions.length;
  queryInput.ariaExpanded = String(!listbox.hidden);
  selectOption(-1);
}

function selectOption(index) {
  selectedIndex = index;
  [...listbox.children].forEach((option, optionIndex) => (option.ariaSelected = String(optionIndex === index)));
  queryInput.setAttribute("aria-activedescendant", listbox.children[index]?.id ?? "");
  listbox.children[index]?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function closeSuggestions() {
  shouldSuggest = false;
  renderSuggestions([]);
}

// Return the URL arguments for /api/suggest: the query `q` and the form's filters.
function buildArguments(q) {
  const filters = [...new FormData(queryInput.form)].filter(([name]) => ["site", "lang", "filetype", "topic"].includes(name));
  return [["q", q], ...filters];
}

queryInput.addEventListener("input", async () => {
  const requestedQuery = (typedQuery = queryInput.value);
  shouldSuggest = true;
  const response = await fetch(`${queryInput.dataset.suggest}?${new URLSearchParams(buildArguments(requestedQuery))}`).catch(() => null);
  const { suggestions = [] } = response?.ok ? await response.json() : {};
  // Responses can arrive late or out of order.
  if (requestedQuery === queryInput.value && shouldSuggest) renderSuggestions(suggestions);
});

// This listener runs in the capture phase. It leaves an arrow key past the last option to the results.
queryInput.form.addEventListener(
  "keydown",
  (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1, Escape: 0 }[event.key];
    if (step === undefined || event.isComposing) return;
    if (!step) shouldSuggest = false;
    if (listbox.hidden || (step && event.target !== queryInput)) return;
    const nextIndex = step ? Math.max(selectedIndex + step, -1) : -1;
    queryInput.value = listbox.children[nextIndex]?.textContent ?? typedQuery;
    if (nextIndex < listbox.children.length) event.preventDefault();
    selectOption(nextIndex < listbox.children.length ? nextIndex : -1);
    if (!step) closeSuggestions();
  },
  { capture: true },
);

queryInput.form.addEventListener("focusout", ({ relatedTarget }) => queryInput.form.contains(relatedTarget) || closeSuggestions());

listbox.addEventListener("mousedown", (event) => {
  event.preventDefault(); // otherwise the input would blur, closing the list before the click
  if (event.target === listbox) return;
  queryInput.value = event.target.textContent;
  queryInput.form.requestSubmit();
});
