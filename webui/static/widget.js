// Formicary's search box for any page: results as you type, with their clusters as filters.
// docs/widget.md describes its attributes and colours. It uses no HTML strings and no inline styles,
// so crawled text cannot inject markup, and a strict Content-Security-Policy need only allow its server.
(() => {
  const script = document.currentScript;
  const options = script.dataset;
  const serverUrl = new URL(".", script.src);

  const PAGE_SIZE = 10;
  const CLUSTER_DELAY_MILLISECONDS = 200;
  const TIMEOUT_MILLISECONDS = 8000;
  const MIN_DWELL_MILLISECONDS = 1500; // an abandoned query is logged if its results were displayed for this long

  // Lengths are in pixels, since rem depends on the host page's font size.
  const STYLE = `
    :host { all: initial !important; display: block !important; }
    :host::before, :host::after { content: none !important; }
    * { box-sizing: border-box; }
    [hidden] { display: none !important; }
    .theme {
      color-scheme: light;
      --accent: var(--formicary-accent, light-dark(#a83e1a, #f5a07c));
      --page: var(--formicary-background, light-dark(#fff, #211f1d));
      --ink: var(--formicary-text, light-dark(#211d19, #ece8e2));
      --quiet: color-mix(in srgb, var(--ink) 74%, var(--page));
      --line: color-mix(in srgb, var(--ink) 16%, var(--page));
      --tint: color-mix(in srgb, var(--accent) 9%, var(--page));
      color: var(--ink);
      font: 15px/1.4 var(--formicary-font, system-ui, sans-serif);
      direction: ltr;
    }
    .theme.dark { color-scheme: dark; }
    @media (prefers-color-scheme: dark) { .theme:not(.light) { color-scheme: dark; } }
    @media print { .open { display: none; } }
    button, input { margin: 0; color: inherit; font: inherit; }
    button { min-height: 32px; padding: 4px 12px; border: 1px solid var(--line); border-radius: 8px; background: var(--page); cursor: pointer; }
    :focus-visible { outline: 2px solid var(--accent); outline-offset: -2px; }
    .open { position: fixed; right: 16px; bottom: 16px; z-index: 2147483000; min-height: 44px; padding: 0 18px; border-color: var(--accent); border-radius: 22px; box-shadow: 0 2px 12px #0004; font-weight: 600; }
    kbd { margin-left: 8px; padding: 0 6px; border: 1px solid var(--line); border-radius: 4px; color: var(--quiet); font: inherit; font-weight: 400; }
    dialog { width: min(720px, 100% - 32px); max-width: none; max-height: 82dvh; margin: 8dvh auto auto; padding: 0; border: 1px solid var(--line); border-radius: 12px; background: var(--page); color: inherit; box-shadow: 0 16px 60px #0006; overflow: hidden; }
    dialog[open], .panel { display: flex; flex-direction: column; min-height: 0; }
    dialog::backdrop { background: #0008; }
    form { display: flex; gap: 8px; padding: 12px; }
    input { flex: 1; min-width: 0; height: 44px; padding: 0 12px; border: 1px solid var(--line); border-radius: 8px; background: none; font-size: 17px; }
    ::placeholder { color: var(--quiet); }
    .panel { max-height: var(--formicary-height, none); }
    .chips { display: flex; flex: none; gap: 6px; min-height: 42px; padding: 0 12px 8px; overflow-x: auto; scrollbar-width: thin; }
    .chips button { flex: none; border-radius: 16px; font-size: 13px; }
    .chips [aria-pressed="true"] { border-color: var(--accent); background: var(--tint); font-weight: 600; }
    .chips span { margin-left: 6px; color: var(--quiet); font-weight: 400; }
    .list { padding: 0 8px; overflow-y: auto; overscroll-behavior: contain; }
    ul { margin: 0; padding: 0; list-style: none; }
    a { color: inherit; }
    li a { display: block; padding: 8px; border-radius: 8px; text-decoration: none; overflow-wrap: anywhere; }
    li a:is(:hover, :focus) { background: var(--tint); }
    li a + a { margin-left: 12px; padding-block: 4px; border-left: 2px solid var(--line); border-radius: 0 8px 8px 0; }
    .title { color: var(--accent); font-weight: 600; }
    .pin { margin-left: 8px; padding: 0 6px; border: 1px solid var(--line); border-radius: 6px; color: var(--quiet); font-size: 12px; font-weight: 400; }
    .trail, .text { display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 1; overflow: hidden; color: var(--quiet); font-size: 13px; }
    a:first-child .text { -webkit-line-clamp: 2; font-size: 14px; }
    .text b { margin-right: 6px; color: var(--ink); font-weight: 600; }
    mark { background: none; color: var(--ink); font-weight: 700; }
    .more { width: 100%; margin: 6px 0 10px; }
    .foot { display: flex; flex: none; gap: 12px; align-items: center; justify-content: space-between; padding: 8px 16px; border-top: 1px solid var(--line); color: var(--quiet); font-size: 13px; overflow-wrap: anywhere; }
    .foot a { flex: none; }
    @media (width < 600px) {
      dialog { width: 100%; height: 100dvh; max-height: none; margin: 0; border: 0; border-radius: 0; }
      dialog .panel, .list { flex: 1; }
      button, li a, .foot a { min-width: 44px; min-height: 44px; align-content: center; }
      .chips { min-height: 54px; }
      kbd { display: none; }
    }
  `;

  function createElement(tag, properties = {}, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children.filter(Boolean));
    return element;
  }

  // Highlight offsets are in code points, whereas JavaScript indexes strings by UTF-16 code unit.
  function renderSnippet({ title, snippet, highlights }) {
    const codePoints = [...snippet];
    const fragments = [];
    // Skip a prefix of the snippet that repeats the end of the title.
    const titleSuffixes = [...title.matchAll(/[\p{L}\p{N}]+/gu)].map(({ index }) => title.slice(index));
    let offset = [...(titleSuffixes.find((end) => snippet.startsWith(`${end} `)) ?? "")].length;
    for (const [start, end] of highlights.filter(([start]) => start >= offset)) {
      fragments.push(codePoints.slice(offset, start).join(""), createElement("mark", {}, codePoints.slice(start, end).join("")));
      offset = end;
    }
    return createElement("div", { className: "text", dir: "auto" }, title && createElement("b", {}, title), ...fragments, codePoints.slice(offset).join(""));
  }

  function renderResult({ id, url, title, short_title, breadcrumbs, sections, pinned }, isSingleSite) {
    const renderLink = ({ fragment }, ...children) => {
      const isWebPage = /^https?:\/\//i.test(url);
      return createElement("a", isWebPage ? { href: fragment && !url.includes("#") ? `${url}#${fragment}` : url } : { tabIndex: 0 }, ...children);
    };
    const [first, ...otherSections] = sections;
    return createElement(
      "li",
      {},
      renderLink(
        first,
        createElement("div", { className: "title", dir: "auto" }, (isSingleSite ? short_title : title) || url || id, pinned && createElement("span", { className: "pin" }, "Pinned")),
        breadcrumbs.length && createElement("div", { className: "trail", dir: "auto" }, breadcrumbs.join(" › ")),
        renderSnippet(first),
      ),
      ...otherSections.filter((section) => section.title).map((section) => renderLink(section, renderSnippet(section))),
    );
  }

  // Create the panel of results for the text in `input`. `getFilters` returns extra search arguments.
  function createResultsPanel(input, getFilters) {
    const chips = createElement("div", { className: "chips", role: "group", ariaLabel: "Clusters", hidden: true });
    const resultList = createElement("ul", { ariaLabel: "Results" });
    const moreButton = createElement("button", { type: "button", className: "more", hidden: true }, "More results");
    const list = createElement("div", { className: "list" }, resultList, moreButton);
    const status = createElement("span", { role: "status" });
    const fullSearchLink = createElement("a", { hidden: true }, "Open the full search");
    const panel = createElement("div", { className: "panel" }, chips, list, createElement("div", { className: "foot" }, status, fullSearchLink));

    let activeController = null; // the AbortController of the latest request; earlier responses are ignored
    let displayed = null; // the query whose results are on screen, and when they appeared
    let selectedCluster = "";
    let timer;

    const buildUrl = (path, values) => `${new URL(path, serverUrl)}?${new URLSearchParams({ ...getFilters(), ...values })}`;

    // Call /api/search with the arguments `values`. Return null on failure or if a newer request exists.
    async function fetchResults(values) {
      activeController?.abort();
      const controller = (activeController = new AbortController());
      const timeout = setTimeout(() => controller.abort(), TIMEOUT_MILLISECONDS);
      let body;
      try {
        const url = buildUrl("api/search", { q: input.value, prefix: true, count: PAGE_SIZE, ...values });
        const response = await fetch(url, { signal: controller.signal });
        body = response.ok || response.status === 400 ? await response.json() : null;
      } catch {
        body = null;
      }
      clearTimeout(timeout);
      if (controller !== activeController) return null;
      if (body?.results) return body;
      clearResults(body?.error ?? "Search is not available right now. Please try again later.");
      return null;
    }

    function clearResults(message) {
      resultList.replaceChildren();
      chips.hidden = moreButton.hidden = fullSearchLink.hidden = true;
      status.textContent = message;
      displayed = null;
    }

    function renderResults({ query, results, total, corrected, facets }, { shouldAppend = false } = {}) {
      if (!shouldAppend) resultList.replaceChildren(), list.scrollTo(0, 0);
      const isSingleSite = Object.keys(facets.site ?? {}).length < 2;
      resultList.append(...results.map((result) => renderResult(result, isSingleSite)));
      moreButton.hidden = !results.length || resultList.children.length >= total;
      const count = `${total.toLocaleString("en")} ${total === 1 ? "result" : "results"}`;
      status.textContent = total ? count + (corrected ? ` for “${corrected}”` : "") : `No page matches “${query}”.`;
      Object.assign(fullSearchLink, { hidden: !total, href: buildUrl(".", { q: query, log: false }) });
      if (displayed?.query !== query) displayed = { query, shownAt: Date.now() };
    }

    function renderClusters({ clusters, total }) {
      const renderChip = (label, size, value) => {
        const button = createElement("button", { type: "button", ariaPressed: String(!value) }, label, createElement("span", {}, String(size)));
        button.onclick = async () => {
          selectedCluster = button.ariaPressed === "true" ? "" : value;
          const pressed = selectedCluster ? button : chips.firstChild;
          for (const chip of chips.children) chip.ariaPressed = String(chip === pressed);
          const body = await fetchResults({ cluster: selectedCluster, clusters: false });
          if (body) renderResults(body);
        };
        return button;
      };
      chips.hidden = clusters.length < 2;
      chips.replaceChildren(renderChip("All", total, ""), ...clusters.map(({ label, size }) => renderChip(label, size, label)));
    }

    // Record the displayed query in the query log, once. Searches for each keystroke are not logged.
    function logQuery() {
      if (!displayed || displayed.isLogged) return;
      displayed.isLogged = true;
      const values = { q: displayed.query, prefix: true, count: 1, clusters: false, log: true };
      fetch(buildUrl("api/search", values), { keepalive: true }).catch(() => {});
    }

    async function runSearch() {
      const isAbandoned = displayed && !input.value.startsWith(displayed.query);
      if (isAbandoned && Date.now() - displayed.shownAt > MIN_DWELL_MILLISECONDS) logQuery();
      clearTimeout(timer);
      selectedCluster = "";
      chips.replaceChildren();
      if (!input.value.trim()) return cancelSearch(), clearResults("Type to search.");
      const body = await fetchResults({ clusters: false });
      if (!body) return;
      renderResults(body);
      chips.hidden = body.total < 4;
      if (chips.hidden) return;
      timer = setTimeout(async () => {
        const clustered = await fetchResults({ sizes: true, count: 1 });
        if (clustered) renderClusters(clustered);
      }, CLUSTER_DELAY_MILLISECONDS);
    }

    function cancelSearch() {
      clearTimeout(timer);
      activeController?.abort();
      activeController = null;
    }

    moreButton.onclick = async () => {
      const offset = resultList.children.length;
      const body = await fetchResults({ cluster: selectedCluster, offset, clusters: false });
      if (body) renderResults(body, { shouldAppend: true }), resultList.children[offset]?.firstChild.focus();
    };

    function handleKeyDown(event) {
      if (event.defaultPrevented || event.isComposing) return;
      const focused = event.composedPath()[0];
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      const focusTargets = [input, ...resultList.querySelectorAll("a"), ...(moreButton.hidden ? [] : [moreButton])];
      if (step && focusTargets.length > 1) {
        event.preventDefault();
        focusTargets[Math.max(0, Math.min(Math.max(focusTargets.indexOf(focused), 0) + step, focusTargets.length - 1))].focus();
      } else if (focused !== input && /^(\S|Backspace)$/u.test(event.key) && !event.ctrlKey && !event.metaKey) {
        input.focus(); // redirect typing to the input
      }
    }

    input.addEventListener("input", runSearch);
    for (const element of [input, panel]) element.addEventListener("keydown", handleKeyDown);
    for (const type of ["click", "auxclick"]) panel.addEventListener(type, ({ target }) => target.closest("a") && logQuery());
    clearResults("Type to search.");
    return { panel, resultList, runSearch, cancelSearch, logQuery, isCurrent: () => displayed?.query === input.value };
  }

  function createShadowHost(...children) {
    const host = createElement("formicary-search");
    const theme = createElement("div", { className: "theme" }, ...children);
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLE);
    Object.assign(host.attachShadow({ mode: "open" }), { adoptedStyleSheets: [sheet] }).append(theme);
    // Infer the theme from the page's background, since a site may be dark in the system's light mode.
    const syncTheme = () => {
      const backgrounds = [document.body, document.documentElement].map((node) => getComputedStyle(node).backgroundColor);
      const rgb = backgrounds.find((color) => color.startsWith("rgb("))?.match(/\d+/g) ?? [255];
      theme.className = `theme ${options.theme ?? (Math.max(...rgb) < 100 ? "dark" : "")}`;
    };
    syncTheme();
    return { host, syncTheme };
  }

  const collectFilters = (getValue) =>
    Object.fromEntries(["site", "lang", "filetype", "topic"].map((name) => [name, getValue(name)]).filter(([, value]) => value));

  function addDialog() {
    const label = options.label ?? "Search";
    const input = createElement("input", { type: "search", ariaLabel: label, placeholder: label, autocomplete: "off", spellcheck: false, enterKeyHint: "go" });
    const results = createResultsPanel(input, () => collectFilters((name) => options[name]));
    const form = createElement("form", { role: "search" }, input, createElement("button", { type: "button", onclick: () => dialog.close() }, "Close"));
    const dialog = createElement("dialog", { ariaLabel: label, onclose: results.logQuery }, form, results.panel);
    const button = createElement("button", { type: "button", className: "open", ariaHasPopup: "dialog", onclick: openDialog }, label, createElement("kbd", { ariaHidden: "true" }, "/"));
    const { host, syncTheme } = createShadowHost(!options.trigger && button, dialog);
    // Append outside <body>, so that a page that re-renders its body does not remove the widget.
    document.documentElement.append(host);

    function openDialog() {
      syncTheme();
      if (!dialog.open) dialog.showModal();
      input.select();
      input.focus();
    }

    form.onsubmit = async (event) => {
      event.preventDefault();
      if (!results.isCurrent()) await results.runSearch();
      const first = results.resultList.querySelector("a[href]");
      if (first) first.click();
      else results.logQuery();
    };
    dialog.onclick = ({ target, ctrlKey, metaKey, shiftKey }) => {
      if (target === dialog || (target.closest("a[href]") && !(ctrlKey || metaKey || shiftKey))) dialog.close();
    };
    // A search input would consume the first Escape. Key events must not reach the page's shortcuts.
    dialog.onkeydown = (event) => {
      if (event.key !== "Escape" || event.isComposing) return;
      event.preventDefault();
      dialog.close();
    };
    for (const type of ["keydown", "keyup", "keypress"]) dialog.addEventListener(type, (event) => event.stopPropagation());

    const handleShortcut = (event) => {
      const target = event.composedPath()[0];
      const isTyping = target.isContentEditable || target.matches?.("input, textarea, select");
      const hasModifier = event.ctrlKey || event.metaKey;
      if (hasModifier ? event.key?.toLowerCase() !== "k" : event.key !== "/" || isTyping) return;
      event.preventDefault();
      event.stopImmediatePropagation();
      openDialog();
    };
    const handleTriggerClick = (event) => {
      if (!options.trigger || !event.target.closest?.(options.trigger)) return;
      event.preventDefault();
      event.stopPropagation();
      document.activeElement?.matches("input") && document.activeElement.blur();
      openDialog();
    };
    addEventListener("keydown", handleShortcut, { capture: true });
    addEventListener("click", handleTriggerClick, { capture: true });
    addEventListener("pagehide", results.logQuery);
  }

  // On Formicary's own pages, show the results for the existing `input` in `container`.
  function addDropdown(input, container) {
    const results = createResultsPanel(input, () => collectFilters((name) => input.form.elements[name]?.value));
    const { host } = createShadowHost(results.panel);
    const closeDropdown = () => (results.cancelSearch(), host.remove());
    input.addEventListener("input", () => (input.value.trim() ? host.isConnected || container.append(host) : closeDropdown()));
    input.form.addEventListener("submit", closeDropdown);
    input.form.addEventListener("focusout", ({ relatedTarget }) => input.form.contains(relatedTarget) || closeDropdown());
    // Safari does not focus a clicked link or button, so the input must keep the focus.
    host.addEventListener("mousedown", (event) => event.preventDefault());
    input.form.addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || !host.isConnected) return;
      event.preventDefault();
      input.focus();
      closeDropdown();
    });
  }

  function initializeWidget() {
    if (options.input) addDropdown(document.querySelector(options.input), document.querySelector(options.place));
    else if (!document.querySelector("formicary-search")) addDialog();
  }

  if (document.readyState === "loading") addEventListener("DOMContentLoaded", initializeWidget);
  else initializeWidget();
})();
