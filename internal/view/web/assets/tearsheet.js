// A tearsheet's charts. tearsheet.go describes the data.
const signedPercent = (value, least = 0, most = 4) => `${value > 0 ? "+" : ""}${number(value || 0, least, most)}%`;

drawers.equity = (figure, { days, run, drawdown, held, benchmark }, colours) => {
  // Place 0 is the start, and place n the close of the nth day.
  const places = days.map((_, i) => i + 1), falls = drawdown.map((fall) => -fall);
  const dateAt = (place) => (days[place - 1] ? new Date(days[place - 1] * 864e5).toISOString().slice(0, 10) : "");
  const curves = [{ name: "Run", values: run, colour: colours.accent, dash: [], width: 2 }];
  if (held) curves.push({ name: held, values: benchmark, colour: colours.candle, dash: [], width: 1.25 });
  const within = (values, from, to) => [0, ...values].slice(Math.floor(from), Math.ceil(to) + 1);
  const points = (values, x, y) => [0, ...values].map((value, place) => [x(place), y(value)]);
  // The readout returns to the picked day when the cursor leaves, so that its link can be reached. A report may lack that day.
  let day, picked = days.length;
  const hover = (position) => {
    day = position === null ? picked : Math.max(1, Math.round(position));
    const spelt = (values) => signedPercent(values[day - 1], 2, 2), link = main.querySelector(`[data-region=days] a[href$="?day=${day}"]`);
    say(figure, [["At the close of", link?.cloneNode(true) ?? dateAt(day)], ...curves.map((curve) => [[swatch(curve), curve.name], spelt(curve.values)]), ["Drawdown", spelt(falls)]]);
  };
  const shared = { span: [0, days.length], zoom: places.slice(0, -1), sync: "equity", hover };
  const dateAxis = (labelled) => axis(colours, {
    size: labelled ? 26 : 0, space: 76, incrs: [1, 2, 5, 10, 21, 42, 63, 84, 126, 189, 252, 378, 504, 756, 1260, 2520],
    values: (_, ticks) => ticks.map((place) => (labelled ? dateAt(place) : "")),
  });
  canvas(figure, colours, {
    ...shared, height: 280, axes: [dateAxis(false), valueAxis(colours, signedPercent, { space: 40 })],
    range: (from, to) => padded(curves.flatMap(({ values }) => within(values, from, to)), 0.06, 0.06),
    draw({ x, y, width, height, line }) {
      if (picked < days.length) line(colours.accent, [[x(picked), 0], [x(picked), height]], 1, [2, 3]);
      line(colours.rule, [[0, y(0)], [width, y(0)]]);
      for (const curve of curves.toReversed()) line(curve.colour, points(curve.values, x, y), curve.width);
    },
  });
  canvas(figure, colours, {
    ...shared, height: 130, axes: [dateAxis(true), valueAxis(colours, signedPercent)],
    range: (from, to) => padded([0, ...within(falls, from, to)], 0.08, 0.08),
    draw({ x, y, line, shape }) {
      const edge = points(falls, x, y);
      shape(faint(colours.loss, 0.15), "transparent", 0, 0, [...edge, [x(days.length), y(0)]]);
      line(colours.loss, edge, 1.25);
    },
  });
  for (const plot of drawn.get(figure)) {
    plot.over.addEventListener("click", () => {
      picked = day;
      repaintFigures();
    });
  }
  hover(null);
};

drawers.spread = (figure, bins, colours) => {
  const tallest = bins.reduce((most, bin) => (bin.count > most.count ? bin : most));
  const dollars = (value) => money(value || 0, Number.isInteger(value) ? 0 : 2);
  const hover = (net) => {
    const { from, to, count } = (net !== null && bins.find((bin) => net > bin.from && net <= bin.to)) || tallest;
    say(figure, [[`Over ${dollars(from)}, up to ${dollars(to)}:`, `${number(count)} ${count === 1 ? "trip" : "trips"}`]]);
  };
  // A lone bin is not stretched across the chart.
  const margin = (bins[0].to - bins[0].from) * Math.max(0, 6 - bins.length / 2);
  canvas(figure, colours, {
    height: 170, span: [bins[0].from - margin, bins.at(-1).to + margin], hover, range: () => [0, 1.08 * tallest.count],
    axes: [
      axis(colours, { size: 26, space: 28 + 7 * Math.max(...bins.map(({ from }) => dollars(from).length)), values: (_, ticks) => ticks.map(dollars) }),
      valueAxis(colours, (count) => (Number.isInteger(count) ? number(count) : ""), { size: 48 }),
    ],
    draw({ x, y, height, box }) {
      for (const { from, to, count } of bins.filter((bin) => bin.count > 0)) {
        // A single trip stays in sight beside thousands.
        const top = Math.min(y(count), height - 2);
        box(to > 0 ? colours.gain : colours.loss, x(from) + 0.5, top, Math.max(1, x(to) - x(from) - 1), height - top);
      }
    },
  });
  hover(null);
};
