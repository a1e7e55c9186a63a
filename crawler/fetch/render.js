// Runs before a page's own scripts, and detects when they are idle.
(() => {
  const MAX_AWAITED_TIMER_MS = 2000;
  const [nativeSetTimeout, nativeClearTimeout] = [setTimeout, clearTimeout];
  // Tabs are reused, so storage is cleared to keep pages independent of each other.
  try {
    if (window === top) localStorage.clear(), sessionStorage.clear();
  } catch {} // a blank page has no storage
  const pendingTimers = new Set();
  let pendingRequestCount = 0;
  let lastActivityTime = performance.now();

  new MutationObserver(() => (lastActivityTime = performance.now())).observe(document, {
    subtree: true,
    childList: true,
    characterData: true,
  });

  window.setTimeout = (callback, delay = 0, ...args) => {
    const timer = nativeSetTimeout(callback, delay, ...args);
    if (delay <= MAX_AWAITED_TIMER_MS) {
      pendingTimers.add(timer);
      nativeSetTimeout(() => pendingTimers.delete(timer), delay);
    }
    return timer;
  };
  window.clearTimeout = (timer) => {
    pendingTimers.delete(timer);
    nativeClearTimeout(timer);
  };

  // The crawler knows when it has sent a response, but not when the script has received it.
  const handleRequestEnd = () => (pendingRequestCount--, (lastActivityTime = performance.now()));
  const [nativeFetch, nativeSend] = [fetch, XMLHttpRequest.prototype.send];
  window.fetch = (...args) => (pendingRequestCount++, nativeFetch(...args).finally(handleRequestEnd));
  XMLHttpRequest.prototype.send = function (body) {
    pendingRequestCount++;
    this.addEventListener("loadend", handleRequestEnd, { once: true });
    nativeSend.call(this, body);
  };

  window.formicary = {
    getIdleMilliseconds: () => (pendingTimers.size || pendingRequestCount ? 0 : performance.now() - lastActivityTime),

    // Return the serialized DOM and the start of the main text. A hash route such as #/guide is a
    // separate page, so links to one are marked for the HTML parser.
    takeSnapshot() {
      for (const link of document.querySelectorAll("a[href*='#/'], a[href*='#!']")) {
        link.setAttribute("data-hash-route", link.hash);
      }
      // docsify titles a page after the nearest entry of its menu, which may be another page's.
      const heading = /^#[/!]./.test(location.hash) && document.querySelector("article h1")?.textContent;
      if (heading && !document.title.includes(heading.trim())) document.title = heading;
      const main = document.querySelector("article") ?? document.querySelector("main") ?? document.body;
      return [`<!doctype html>${document.documentElement.outerHTML}`, main?.innerText.trim().slice(0, 1000) ?? ""];
    },
  };
})();
