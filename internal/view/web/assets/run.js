// Makes a run's page show what its address chooses.
const inspector = () => document.getElementById("inspector");

// choose shows the wake or the plan that the address names, or else the day's first wake.
async function choose(url, current) {
  const box = inspector(), plan = url.searchParams.get("plan");
  const wake = plan ? null : url.searchParams.get("wake") ?? document.querySelector("[data-wake]")?.dataset.wake;
  const moved = chosen.wake !== Number(wake);
  chosen.wake = Number(wake);
  for (const link of all("[data-wake], [data-plan]")) {
    const picked = link.dataset.wake === wake || link.dataset.plan === plan;
    link.ariaCurrent = picked ? "true" : null;
    const list = link.closest(".scroll");
    if (picked && moved) list.scrollTop = Math.min(Math.max(list.scrollTop, link.closest("tr").offsetTop + 60 - list.clientHeight), link.closest("tr").offsetTop - 56);
  }
  if (moved) repaintFigures();
  if (!box || !(plan || wake)) return;
  const wanted = parse(`/${plan ? "plans" : "wakes"}/${url.pathname.split("/")[2]}?${new URLSearchParams(plan ? { plan } : { wake })}`);
  const old = box.firstElementChild ?? box.appendChild(element("div"));
  if (keyOf(parse(old.dataset.address ?? "")) === keyOf(wanted)) return box.removeAttribute("aria-busy");
  box.ariaBusy = "true";
  const panel = await load(wanted);
  if (!current()) return;
  swap(old, prepare(panel));
  box.ariaBusy = null;
  box.scrollTop = 0;
}
