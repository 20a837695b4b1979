// The address and the history. On the server the address is the path; in a report it follows #.
const root = document.documentElement, main = document.querySelector("main"), inReport = "report" in root.dataset;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const parse = (address) => new URL(address, "http://page");
const home = main.firstElementChild.dataset.address;
const here = () => parse(inReport ? location.hash.slice(1) || home : location.pathname + location.search);
const hrefOf = (url) => (inReport ? "#" : "") + url.pathname + url.search.replaceAll("%3A", ":");
const urlOf = (link) => parse(link.getAttribute("href").replace(/^#/, ""));

// keyOf is the same for all spellings of an address. The parameters named are left out.
function keyOf(url, ...without) {
  const query = [...url.searchParams].filter(([name]) => !without.includes(name));
  return JSON.stringify([url.pathname.split("/").map(decodeURIComponent), query.sort()]);
}

// pageChoices are the parameters that choose within a page, by the part of it that they change.
const pageChoices = { panel: ["wake", "plan"], chart: ["symbol", "zoom"] };
const pageKey = (url) => keyOf(url, ...Object.values(pageChoices).flat());
const choosesWithin = (url) => keyOf(url) !== pageKey(url);

// amended returns a copy of an address with one parameter set, or left out if it is empty.
function amended(url, name, value) {
  const copy = new URL(url);
  if (value) copy.searchParams.set(name, value);
  else copy.searchParams.delete(name);
  return copy;
}

// go makes a step in the history, unless it leads nowhere new or is only in passing.
function go(url, passing) {
  history[passing || keyOf(url) === keyOf(here()) ? "replaceState" : "pushState"](null, "", hrefOf(url));
  show();
}

const amend = (name, value) => go(amended(here(), name, value));

// follow goes where a link leads. Within a page, a part of which the link says nothing stays as it is.
function follow(link, passing) {
  let url = urlOf(link);
  const kept = shows(url) ? Object.values(pageChoices).filter((names) => !names.some((name) => url.searchParams.has(name))) : [];
  for (const name of kept.flat()) url = amended(url, name, here().searchParams.get(name));
  go(url, passing);
}

addEventListener("popstate", () => show("history"));
