// Progressive enhancement: links and forms with data-swap update the page without a full reload.

import { fetchPage, morphNode } from "./morph.js";

const main = document.querySelector("main");
const queryInput = document.getElementById("query");
let activeController = null;
let pendingNavigation = null;
let renderedQueryString = location.search;

function setBusy(isBusy) {
  document.body.classList.toggle("busy", isBusy);
  main.ariaBusy = isBusy ? "true" : null;
}

// Return whether this document already has every stylesheet that `page` links to.
function hasAllStylesheets(page) {
  const getStylesheetUrls = (root) => [...root.querySelectorAll("link[rel=stylesheet]")].map((link) => link.getAttribute("href"));
  return getStylesheetUrls(page).every((url) => getStylesheetUrls(document).includes(url));
}

// Blurring a field submits its form. The click that caused the blur must wait for that response.
export const waitForNavigation = () => pendingNavigation;

// Fetch `url` and patch the page to match, or fall back to a full load. Return true if it was patched.
async function swapPage(url) {
  activeController?.abort();
  const controller = (activeController = new AbortController());
  setBusy(true);
  const page = await fetchPage(url, { signal: controller.signal }).catch(() => null);
  if (controller.signal.aborted) return false;
  if (!page?.querySelector("main") || !hasAllStylesheets(page)) return location.assign(url);

  document.title = page.title;
  for (const selector of ["main", "#pages", "#carried"]) morphNode(document.querySelector(selector), page.querySelector(selector));
  const { defaultValue, placeholder } = page.getElementById("query");
  if (queryInput.defaultValue !== defaultValue) Object.assign(queryInput, { defaultValue, value: defaultValue });
  queryInput.placeholder = placeholder;
  document.getElementById("announcer").textContent = document.querySelector("h1").textContent;
  setBusy(false);
  dispatchEvent(new Event("swapped"));
  return true;
}

// Swap in `url` and add a history entry. `control` is the element that triggered the navigation.
// It keeps the focus if it has an id and is still in the document.
async function navigateTo(url, control, { shouldScrollToTop }) {
  const scrollOffset = scrollY;
  const { id, dataset: { thenFocus } } = control;
  if (!(await swapPage(url))) return;
  history.replaceState({ scrollOffset }, "");
  history.pushState(null, "", main.dataset.address ?? url);
  renderedQueryString = location.search;

  const content = document.getElementById("content");
  const focusedElement = document.activeElement;
  if (focusedElement === document.body || (focusedElement === control && !id)) {
    (document.getElementById(thenFocus ?? id) ?? content).focus({ preventScroll: true });
  }
  if (shouldScrollToTop && content.getBoundingClientRect().top < 0) scrollTo(0, 0);
}

addEventListener("popstate", async ({ state }) => {
  // Following a link within the page changes only the fragment.
  if (location.search === renderedQueryString) return;
  renderedQueryString = location.search;
  if (await swapPage(location.href)) scrollTo(0, state?.scrollOffset ?? 0);
});

addEventListener("click", async (event) => {
  const link = event.target.closest("a[href^='/']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  const shouldWait = main.ariaBusy && link.closest("#sides, #pages");
  if (!shouldWait && !("swap" in link.dataset)) return;
  event.preventDefault();
  if (shouldWait) await waitForNavigation();
  if ("swap" in link.dataset) navigateTo(link.getAttribute("href"), link, { shouldScrollToTop: link.dataset.swap !== "stay" });
  else location.assign(link.href);
});

function submitForm(form, control) {
  const values = new URLSearchParams(new FormData(form));
  for (const field of form.elements) {
    field.submittedValue = field.value;
    // A number input reports non-numeric text as "", which the server would treat as absent.
    if (field.validity.badInput) values.set(field.name, "text");
  }
  pendingNavigation = navigateTo(`${form.action}?${values}`, control, { shouldScrollToTop: false });
}

addEventListener("submit", (event) => {
  if (!event.target.matches("[data-swap]")) return setBusy(true);
  event.preventDefault();
  submitForm(event.target, document.activeElement);
});

addEventListener("change", ({ target }) => {
  if (target.form?.matches("[data-on-change]")) submitForm(target.form, target);
});

if (matchMedia("(pointer: coarse)").matches) queryInput.placeholder = queryInput.placeholder.replace(/ \(.*/, "");

addEventListener("pageshow", () => setBusy(false));

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  queryInput.focus();
  queryInput.select();
});
