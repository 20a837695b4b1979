// The address and the history. On the server the address is the path; in a report it follows #.
const root = document.documentElement, main = document.querySelector("main"), inReport = "report" in root.dataset;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const parse = (address) => new URL(address, "http://page");
const home = main.firstElementChild.dataset.address;
const here = () => parse(inReport ? location.hash.slice(1) || home : location.pathname + location.search);
const hrefOf = (url) => (inReport ? "#" : "") + url.pathname + url.search;

// keyOf is the same for all spellings of an address. The parameters named are left out.
function keyOf(url, ...without) {
  const query = [...url.searchParams].filter(([name]) => !without.includes(name));
  return JSON.stringify([url.pathname.split("/").map(decodeURIComponent), query.sort()]);
}
const pageKey = (url) => keyOf(url, "wake", "plan", "symbol");

function go(url) {
  const same = pageKey(url) === shownKey;
  if (same && chosen.symbol && !url.searchParams.has("symbol")) url.searchParams.set("symbol", chosen.symbol);
  history[same ? "replaceState" : "pushState"](null, "", hrefOf(url));
  show();
}

addEventListener("popstate", () => show("history"));
