// Polls the server to update #live, and shows a notice when a poll fails.

import { fetchPage, morphNode } from "./morph.js";

const INTERVAL_MILLISECONDS = 1000;
const TIMEOUT_MILLISECONDS = 10_000;

async function refreshRegion(region) {
  const signal = AbortSignal.timeout(TIMEOUT_MILLISECONDS);
  const page = await fetchPage(region.dataset.source, { signal }).catch(() => null);
  const updatedRegion = page?.getElementById("live");
  if (updatedRegion) morphNode(region, updatedRegion);
  region.inert = !updatedRegion;
  const message = page?.querySelector(".signin")
    ? "You are signed out, perhaps as the server has restarted. Reload this page to sign in."
    : "The server does not answer, so nothing is being crawled. This is how things last stood.";
  const notice = document.getElementById("offline");
  notice.hidden = Boolean(updatedRegion);
  if (!updatedRegion && notice.textContent !== message) notice.textContent = message;
}

async function pollServer() {
  const region = document.getElementById("live");
  if (!region) return;
  if (!document.hidden) await refreshRegion(region);
  setTimeout(pollServer, INTERVAL_MILLISECONDS);
}

setTimeout(pollServer, INTERVAL_MILLISECONDS);
