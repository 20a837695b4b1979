// Zooms a page's charts of the day together. The stretch is kept in the address, as zoom=10:05:00-10:20:00.
const DAY = 86400, NARROWEST = 2;

// stretchOf reads a zoom as seconds of a session, which may pass midnight. What it cannot read is the whole session.
function stretchOf(zoom, { open, close }) {
  const [from, to] = /^(\d\d?:\d\d(?::\d\d)?)-(\d\d?:\d\d(?::\d\d)?)$/.exec(zoom)?.slice(1)
    .map((time) => time.split(":").reduce((sum, part, i) => sum + part * 60 ** (2 - i), 0)) ?? [];
  const start = from + DAY * Math.ceil(((open + close) / 2 - from) / DAY - 0.5), end = start + ((to - from + DAY) % DAY || DAY);
  const min = Math.max(start, open), max = Math.min(end, close);
  return min < max ? { min, max } : { min: open, max: close };
}

function spellZoom(from, to, { open, close }) {
  const min = Math.min(Math.max(Math.floor(from), open), close - NARROWEST), max = Math.min(Math.max(Math.ceil(to), min + NARROWEST), close);
  return min === open && max === close ? "" : `${clock(min, true)}-${clock(max, true)}`;
}

// showZoom moves the charts, and leaves the address alone.
function showZoom(zoom) {
  if (chosen.zoom === (chosen.zoom = zoom)) return;
  for (const plot of [...drawn.values()].flat()) if (plot.session) plot.setScale("x", stretchOf(zoom, plot.session));
  root.classList.toggle("zoomed", zoom !== "");
}

// timeCanvas is a canvas over the session, which zooms together with the page's others.
function timeCanvas(figure, colours, { open, close }, options) {
  const seconds = Array.from({ length: (close - open) / 60 - 1 }, (_, minute) => open + 60 * (minute + 1)), session = { open, close };
  const select = (from, to) => amend("zoom", spellZoom(from, to, session));
  const plot = Object.assign(canvas(figure, colours, { span: [open, close], zoom: seconds, sync: "day", select, ...options }), { session });
  plot.setScale("x", stretchOf(chosen.zoom, session));
  plot.over.addEventListener("dblclick", () => amend("zoom", ""));
  followTouches(plot);
  return plot;
}

// followTouches lets one finger move the cursor. Two keep hold of the times that they came down on, which both zooms and pans.
function followTouches(plot) {
  const lefts = ({ touches }) => [...touches].map(({ clientX }) => clientX - plot.over.getBoundingClientRect().left).sort((a, b) => a - b);
  const on = (type, listener) => plot.over.addEventListener(type, listener, { passive: false });
  let pinched = null;
  on("touchstart", (event) => (pinched = event.touches.length === 2 ? lefts(event).map((left) => plot.posToVal(left, "x")) : null));
  on("touchmove", (event) => {
    const [left, right] = lefts(event);
    if (right === undefined) plot.setCursor({ left, top: 1 }, true, true);
    if (!pinched || !(right > left)) return;
    if (event.cancelable) event.preventDefault();
    const secondsAPixel = (pinched[1] - pinched[0]) / (right - left), from = pinched[0] - left * secondsAPixel;
    showZoom(spellZoom(from, from + plot.over.clientWidth * secondsAPixel, plot.session));
  });
  for (const type of ["touchend", "touchcancel"]) {
    on(type, () => {
      if (pinched) amend("zoom", chosen.zoom);
      pinched = null;
    });
  }
}
