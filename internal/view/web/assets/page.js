// Moves between views without reloading. The server and a report differ only in where the address
// is kept (see address.js) and where a view comes from (a request, or a template in the file).
const held = new Map(all("template[data-holds]").map((template) => [keyOf(parse(template.dataset.holds)), template.content.firstElementChild]));
if (inReport) held.set(keyOf(parse(home)), main.firstElementChild.cloneNode(true));

// heldView finds a view or a panel in a report. A wake's panel knows which day's page it belongs on.
function heldView(url) {
  if (/^\/(wakes|plans)\//.test(url.pathname)) return held.get(keyOf(url));
  const wake = url.searchParams.get("wake"), page = wake && heldView(panelAt(url, { wake }))?.querySelector("[data-page]")?.dataset.page;
  const view = held.get(pageKey(page ? parse(page) : url));
  // Any other choice that names no day is of the first.
  return view?.querySelector(".tearsheet") && choosesWithin(url) ? held.get(pageKey(amended(url, "day", "1"))) : view;
}

// load returns a view's element, or null if it has not changed since the tag.
async function load(url, tag) {
  if (inReport) {
    return heldView(url)?.cloneNode(true) ?? Object.assign(element("div", element("p", "This report does not hold that view. `projector ui` shows it.")), { className: "panel note" });
  }
  const response = await fetch(url.pathname + url.search, { headers: { "Windhover-Fragment": "1", ...(tag && { "If-None-Match": tag }) } });
  if (response.status === 304) return null;
  if (!response.headers.get("Content-Type").startsWith("text/html")) throw new Error(await response.text());
  const view = Object.assign(element("template"), { innerHTML: await response.text() }).content.firstElementChild;
  return Object.assign(document.adoptNode(view), { tag: response.headers.get("ETag") });
}

// prepare notes what the server sent, to tell later what changed, and fits a report's links.
function prepare(part) {
  for (const region of [part, ...all("[data-region], .panel", part)]) region.sent = region.outerHTML;
  for (const details of all("[data-fold]", part)) details.open = folds.get(details.dataset.fold) ?? details.open;
  for (const link of inReport ? all("a[href^='/']", part) : []) {
    const wanted = parse(link.getAttribute("href")), url = [wanted, ...standIns(link, wanted)].find((own) => held.has(pageKey(own)));
    if (url) link.href = hrefOf(url);
    else link.removeAttribute("href");
  }
  return part;
}

// folds holds the parts of a wake that the reader opened or closed, which stay so for the next.
const folds = new Map();

// patch replaces only the regions that changed, if the two views have the same ones.
function patch(view, fresh) {
  const before = all("[data-region]", view), after = all("[data-region]", fresh), names = (regions) => regions.map((region) => region.dataset.region).join();
  if (before.length === 0 || names(before) !== names(after)) return view.sent === fresh.sent ? (view.tag = fresh.tag) : swap(view, fresh);
  const [panel, freshPanel] = [view, fresh].map((own) => own.querySelector("#inspector > .panel"));
  before.forEach((region, i) => region.sent === after[i].sent || swap(region, after[i]));
  if (panel && freshPanel && panel.dataset.address === freshPanel.dataset.address && panel.sent !== freshPanel.sent) swap(panel, freshPanel);
  // A plan that had to wait for its run to settle is asked for again.
  if (panel && !freshPanel && fresh.dataset.refresh !== view.dataset.refresh) panel.dataset.address = "";
  Object.assign(view.dataset, fresh.dataset);
  view.tag = fresh.tag;
}

let visits = 0, timer, shownKey = pageKey(withDay(here(), main));

// shows reports whether an address is of the page that is shown, which may have been reached without naming its day.
const shows = (url) => pageKey(url) === shownKey || Boolean(inspector()) && pageKey(url) === pageKey(parse(inspector().dataset.page));

// replaceView puts another page in place of the one shown, and says so if only the run behind its address has changed.
function replaceView(fresh, same) {
  const remade = same && main.firstElementChild.dataset.edition && fresh.dataset.edition;
  main.replaceChildren(prepare(fresh));
  if (remade) fresh.prepend(Object.assign(element("p", "A run on this page was removed and made again. This is the new one."), { className: "reasons" }));
  revealDay();
  chosen.wake = 0;
}

// show makes the page agree with its address. Its cause is a "link", the "history", a "refresh", which asks
// for the view even if the page has it, or a "search", which changes the address yet must leave the search box alone.
async function show(cause = "link") {
  const visit = ++visits, current = () => visit === visits, asked = here(), started = performance.now(), status = document.getElementById("status");
  clearTimeout(timer);
  try {
    const view = main.firstElementChild;
    if (!shows(asked)) leave(shownKey);
    const fresh = shows(asked) && offersChoice(asked) && cause !== "refresh" ? null : await load(asked, shows(asked) && view.tag);
    if (cause === "refresh") await released;
    if (!current()) return;
    const url = withDay(asked, fresh ?? view), same = shows(url);
    if (keyOf(url) !== keyOf(asked)) history.replaceState(null, "", hrefOf(url));
    const arrived = fresh && cause !== "search" && (!same || fresh.dataset.edition !== view.dataset.edition);
    if (arrived) replaceView(fresh, same);
    else if (fresh) patch(view, prepare(fresh));
    shownKey = pageKey(url);
    const { title, address } = main.firstElementChild.dataset, symbol = url.searchParams.get("symbol") ?? "", afresh = symbol !== chosen.symbol;
    document.title = `${title ?? "Not shown"} · Windhover`;
    for (const link of all(".bar nav a")) {
      const { pathname } = urlOf(link), own = parse(address ?? "").pathname;
      link.ariaCurrent = own === pathname || own.startsWith(`${pathname}/`) ? "page" : null;
    }
    chosen.symbol = symbol;
    showZoom(url.searchParams.get("zoom") ?? "");
    drawFigures(afresh);
    // By then the figures have their heights.
    if (arrived) queueMicrotask(() => arrive(shownKey, cause === "history"));
    await choose(url, current);
    status.textContent = "";
  } catch (error) {
    status.textContent = error instanceof TypeError ? "No connection; trying again" : error.message;
    if (!(error instanceof TypeError) || inReport) reportError(error);
  }
  if (!current()) return;
  root.dataset.shown = here().pathname + here().search;
  // A view that is slow to make is asked for less often, so that watching never starves the work.
  const pause = inReport ? 0 : status.textContent ? 3000 : Number(main.firstElementChild.dataset.refresh);
  const again = () => (document.hidden ? (timer = setTimeout(again, pause)) : show("refresh"));
  if (pause) timer = setTimeout(again, Math.max(pause, 4 * (performance.now() - started)));
}

// linkOfRow returns where a row leads. The further legs of a round trip lead where its first does.
const linkOfRow = (row) => (row?.matches(".leg") ? linkOfRow(row.previousElementSibling) : row?.querySelector("a[href]"));

document.addEventListener("click", (event) => {
  const { target } = event, symbol = target.closest("[data-symbol]")?.dataset.symbol;
  const link = target.closest("a[href]") ?? linkOfRow(target.closest(".choices tr"));
  for (const menu of all(".menu[open]")) menu.open = menu.contains(target);
  if (target.closest("[data-fold] > summary")) folds.set(target.closest("details").dataset.fold, !target.closest("details").open);
  if (symbol) amend("symbol", symbol);
  else if (target.closest(".unzoom")) amend("zoom", "");
  else if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    follow(link);
    if (link.matches("[data-zoom]")) document.querySelector("[data-plot]").scrollIntoView({ block: "nearest" });
    // Where the panel is not beside the list, a choice would otherwise change nothing in sight.
    if (link.matches("[data-wake], [data-plan]") && event.isTrusted && getComputedStyle(inspector()).position === "static") inspector().scrollIntoView();
  }
});

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input") || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey && event.key !== "/") return;
  if (event.key === "Escape") for (const menu of all(".menu[open]")) menu.open = false;
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key], search = document.querySelector(".search input");
  if (step && inspector() && !event.target.matches("pre, .scroll")) {
    // The list knows the next wake before the panel has loaded; only the panel knows another day's.
    const link = document.querySelector(chosen.wake ? `[data-wake="${chosen.wake + step}"]` : "[data-wake]")
      ?? document.querySelector(`#inspector:not([aria-busy]) [rel="${step < 0 ? "prev" : "next"}"][href]`);
    if (link) follow(link, event.repeat);
  } else if (event.key === "/" && search) search.select();
  else return;
  event.preventDefault();
});

document.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("input", ({ target }) => {
  history.replaceState(null, "", hrefOf(amended(amended(here(), "page", ""), "q", target.value)));
  show("search");
});

// remembered reads or writes the theme. A browser may refuse storage, most of all to a file.
function remembered(theme) {
  try {
    return theme ? (localStorage.windhoverTheme = theme) : localStorage.windhoverTheme;
  } catch {
    return theme;
  }
}

const darkSystem = matchMedia("(prefers-color-scheme: dark)");
root.dataset.theme = remembered() ?? "";
darkSystem.addEventListener("change", () => drawFigures(true));
document.getElementById("theme").addEventListener("click", () => {
  root.dataset.theme = remembered((root.dataset.theme || (darkSystem.matches ? "dark" : "light")) === "dark" ? "light" : "dark");
  drawFigures(true);
});

let drawnWidth = main.clientWidth;
new ResizeObserver(() => {
  if (drawnWidth !== (drawnWidth = main.clientWidth)) requestAnimationFrame(() => drawFigures(true));
}).observe(main);

prepare(document.querySelector(".bar"));
prepare(main.firstElementChild);
revealDay();
// A report opens with its first view, whatever its address asks for.
if (inReport) shownKey = pageKey(parse(home));
show();
