// What all charts share. A figure names its drawer in data-plot and holds its data in data-chart.
const drawers = {};
const drawn = new Map();

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// palette resolves the style's colours for the present theme, since a canvas cannot.
function palette() {
  const probe = document.body.appendChild(element("span")), colours = {};
  for (const name of ["card", "ink", "dim", "rule", "grid", "candle", "gain", "loss", "accent", "warn", "brand", "violet"]) {
    probe.style.color = `var(--${name})`;
    colours[name] = getComputedStyle(probe).color;
  }
  colours.font = getComputedStyle(probe).fontFamily;
  probe.remove();
  return colours;
}

const faint = (colour, alpha) => colour.replace("rgb(", "rgba(").replace(")", `, ${alpha})`);
const number = (value, least = 0, most = 6) => value.toLocaleString("en-US", { minimumFractionDigits: least, maximumFractionDigits: most });
const money = (value, least = 2) => (value < 0 ? "-$" : value > 0 ? "+$" : "$") + number(Math.abs(value), least, Math.abs(value) < 1 ? 6 : 2);
const clock = (second, withSeconds) => new Date(second * 1000).toISOString().slice(11, withSeconds ? 19 : 16);

// padded returns a range that holds the values with room to spare, and is never empty.
function padded(values, below = 0.1, above = 0.1, least = 1) {
  if (values.length === 0) return [0, 1];
  const low = Math.min(...values), high = Math.max(...values), room = high - low || least;
  return [low - room * below, high + room * above];
}

function axis(colours, more) {
  return { stroke: colours.dim, font: `11px ${colours.font}`, ticks: { show: false }, grid: { stroke: colours.grid, width: 1 }, gap: 6, ...more };
}

const valueAxis = (colours, spell, more) => axis(colours, { side: 1, size: 66, space: 28, values: (_, ticks) => ticks.map((tick) => spell(tick || 0)), ...more });

function timeAxis(colours, labelled) {
  return axis(colours, {
    size: labelled ? 26 : 0, space: 62, incrs: [1, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200],
    values: (_plot, ticks, _axis, _space, step) => ticks.map((tick) => (labelled ? clock(tick, step < 60) : "")),
  });
}

// pen draws within a plot's area, in CSS pixels.
function pen(plot, colours, draw) {
  const { ctx, bbox } = plot, ratio = uPlot.pxRatio, width = bbox.width / ratio, height = bbox.height / ratio;
  ctx.save();
  ctx.translate(bbox.left, bbox.top);
  ctx.scale(ratio, ratio);
  ctx.beginPath();
  // Marks at the very ends may overhang, unless a zoom has cut the day there.
  const overhang = plot.scales.x.min === plot.data[0][0] && plot.scales.x.max === plot.data[0].at(-1) ? 10 : 0;
  ctx.rect(-overhang, 0, width + 2 * overhang, height);
  ctx.clip();
  const path = (points) => {
    ctx.beginPath();
    for (const [x, y] of points) ctx.lineTo(x, y);
  };
  draw({
    ctx, width, height, path,
    x: (value) => plot.valToPos(value, "x"),
    y: (value) => plot.valToPos(value, "y"),
    snap: (position) => Math.round(position * ratio) / ratio,
    box(colour, ...bounds) {
      ctx.fillStyle = colour;
      ctx.fillRect(...bounds);
    },
    line(colour, points, lineWidth = 1, dash = []) {
      path(points);
      Object.assign(ctx, { strokeStyle: colour, lineWidth, lineJoin: "round" }).setLineDash(dash);
      ctx.stroke();
    },
    // shape fills and outlines a polygon, or a circle if it is given a radius.
    shape(fill, outline, x, y, form) {
      path(form.map?.(([dx, dy]) => [x + dx, y + dy]) ?? []);
      if (!form.map) ctx.arc(x, y, form, 0, 2 * Math.PI);
      ctx.closePath();
      Object.assign(ctx, { fillStyle: fill, strokeStyle: outline, lineWidth: 1.25 }).setLineDash([]);
      ctx.fill();
      ctx.stroke();
    },
    text(colour, words, x, y, textAlign = "left") {
      Object.assign(ctx, { fillStyle: colour, font: `550 11px ${colours.font}`, textAlign, textBaseline: "middle" }).fillText(words, x, y);
    },
  });
  ctx.restore();
}

// canvas makes a plot that has scales, axes and a cursor, and whose marks its caller draws. A drag across it
// is handed to select, if there is one, and otherwise zooms it.
function canvas(figure, colours, { height, span, range, axes, draw, hover, zoom, select, sync }) {
  const host = figure.querySelector(".plots");
  let visible = span;
  const plot = new uPlot({
    width: host.clientWidth, height, axes, legend: { show: false }, padding: [4, 0, 4, 16],
    series: [{}, { paths: () => null, points: { show: false } }],
    scales: { x: { time: false, range: (_, from, to) => (visible = [from, to]) }, y: { range: () => range(...visible) } },
    cursor: {
      y: false, points: { show: false }, drag: { x: Boolean(zoom), y: false, dist: 6, setScale: !select },
      sync: { key: sync, scales: ["x", null], filters: { pub: (type) => !select || type === "mousemove" } },
    },
    hooks: {
      draw: [(own) => pen(own, colours, draw)],
      setCursor: [(own) => hover?.(own.cursor.left >= 0 ? own.posToVal(own.cursor.left, "x") : null, own)],
      setSelect: [(own) => {
        const { left, width } = own.select;
        if (!select || width === 0) return;
        own.setSelect({ width: 0 }, false);
        select(own.posToVal(left, "x"), own.posToVal(left + width, "x"));
      }],
    },
  }, [[span[0], ...(zoom ?? []), span[1]], [0, ...(zoom ?? []).map(() => 0), 0]], host);
  drawn.get(figure).push(plot);
  return plot;
}

// say fills a figure's readout with pairs of a name, which may be a list of nodes, and a value.
function say(figure, pairs) {
  figure.querySelector(".readout").replaceChildren(...pairs.map(([name, value]) => element("span", ...[name].flat(), " ", element("b", value))));
}

function swatch({ colour, dash }) {
  const svg = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), picture = svg("svg"), line = svg("path");
  for (const [name, value] of Object.entries({ d: "M0 4h26", stroke: colour, "stroke-width": 2, "stroke-dasharray": dash.join(" ") })) {
    line.setAttribute(name, value);
  }
  picture.append(line);
  return picture;
}

function erase(figure) {
  for (const plot of drawn.get(figure) ?? []) plot.destroy();
  drawn.delete(figure);
}

// drawFigures draws those that are new, or all of them afresh.
function drawFigures(afresh) {
  const figures = [...document.querySelectorAll("[data-plot]")], colours = palette();
  for (const figure of drawn.keys()) if (!figure.isConnected) erase(figure);
  for (const figure of figures.filter((figure) => afresh || !drawn.has(figure))) {
    // The height is held so that the page does not jump while the figure is empty.
    figure.style.minHeight = drawn.has(figure) ? `${figure.offsetHeight}px` : "";
    erase(figure);
    drawn.set(figure, []);
    drawers[figure.dataset.plot](figure, JSON.parse(figure.dataset.chart), colours);
    queueMicrotask(() => (figure.style.minHeight = ""));
  }
}

function repaintFigures() {
  for (const plots of drawn.values()) for (const plot of plots) if (plot.status) plot.redraw(false);
}
