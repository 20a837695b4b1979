// Makes a run's page show what its address chooses.
const inspector = (view = main) => view.querySelector("#inspector");

// panelAt is the address of the plan or the wake of a run's page. A plan's is of one day.
function panelAt(url, { plan, wake, day }) {
  const query = plan ? { plan, ...(day && { day }) } : { wake };
  return parse(`/${plan ? "plans" : "wakes"}/${url.pathname.split("/")[2]}?${new URLSearchParams(query)}`);
}

// dayOf returns the number of the day that a view shows, or null if its run has no others.
const dayOf = (view) => parse(inspector(view).dataset.page).searchParams.get("day");

// withDay makes an address that chooses something name the view's day, since a wake brings its own.
function withDay(url, view) {
  return inspector(view) && choosesWithin(url) ? amended(url, "day", dayOf(view)) : url;
}

// offersChoice is false if the address names a wake that the page does not have, or chooses anything on a tearsheet.
function offersChoice(url) {
  if (main.querySelector(".tearsheet")) return !choosesWithin(url);
  return !url.searchParams.has("wake") || all("[data-wake]").some((link) => link.dataset.wake === url.searchParams.get("wake"));
}

// reveal scrolls a list, and not the page, until a link's row is in sight.
function reveal(link) {
  const list = link.closest(".scroll"), top = link.closest("tr").offsetTop;
  list.scrollTop = Math.min(Math.max(list.scrollTop, top + 60 - list.clientHeight), top - 56);
}

const revealDay = () => all("[aria-current=date]").forEach(reveal);

// choose shows the wake or the plan that the address names, or else the day's first wake.
async function choose(url, current) {
  const box = inspector(), plan = url.searchParams.get("plan");
  const wake = plan ? null : url.searchParams.get("wake") ?? document.querySelector("[data-wake]")?.dataset.wake;
  const moved = chosen.wake !== Number(wake);
  chosen.wake = Number(wake);
  for (const link of all("[data-wake], [data-plan]")) {
    const picked = link.dataset.wake === wake || link.dataset.plan === plan;
    link.ariaCurrent = picked ? "true" : null;
    if (picked && moved) reveal(link);
  }
  for (const link of all("tr [data-zoom][href]")) link.ariaCurrent = pageChoices.chart.every((name) => urlOf(link).searchParams.get(name) === chosen[name]) ? "true" : null;
  if (moved) repaintFigures();
  if (!box || !(plan || wake)) return;
  const wanted = panelAt(url, { plan, wake, day: dayOf(main) });
  const old = box.firstElementChild ?? box.appendChild(element("div"));
  if (keyOf(parse(old.dataset.address ?? "")) === keyOf(wanted)) return box.removeAttribute("aria-busy");
  box.ariaBusy = "true";
  const panel = await load(wanted);
  if (!current()) return;
  // Another run has taken the name, and its panel must not stand beside this one's chart.
  if (panel.dataset.edition && panel.dataset.edition !== main.firstElementChild.dataset.edition) return show("refresh");
  swap(old, prepare(panel));
  box.ariaBusy = null;
  box.scrollTop = 0;
}
