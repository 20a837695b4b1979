// A grid's charts. grid_charts.go describes the data.
const signedR = (r) => (r > 0 ? "+" : "") + number(r, 0, 8);

drawers.curves = (figure, { days, unjudged, curves }, colours) => {
  const hues = [colours.accent, colours.brand, colours.gain, colours.violet, colours.warn], dashes = [[], [8, 3], [3, 3], [10, 3, 2, 3], [14, 4]];
  let agents = 0, baselines = 0;
  const styles = curves.map(({ baseline }) => (baseline
    ? { colour: colours.candle, dash: [[1, 3], [4, 5], [1, 3, 1, 7]][baselines++ % 3] }
    : { colour: hues[agents], dash: dashes[agents++] }));
  const hover = (position) => {
    const day = position === null ? days.length : Math.max(1, Math.round(position));
    say(figure, [["To", days[day - 1]], ...curves.map(({ label, texts }, i) => [[swatch(styles[i]), label], texts.slice(0, day).findLast(Boolean) ?? "-"])]);
  };
  canvas(figure, colours, {
    height: 270, span: [0, days.length], hover,
    axes: [
      axis(colours, { size: 26, space: 84, incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000], values: (_, ticks) => ticks.map((day) => days[day - 1] ?? "") }),
      valueAxis(colours, signedR, { space: 40 }),
    ],
    range: () => padded([0, ...curves.flatMap(({ r }) => r.filter((value) => value !== null))]),
    draw({ x, y, width, height, box, line, text }) {
      if (unjudged) {
        box(faint(colours.warn, 0.09), 0, 0, x(unjudged), height);
        text(colours.warn, "before cutoff", 6, 10);
      }
      line(colours.rule, [[0, y(0)], [width, y(0)]]);
      curves.forEach(({ r }, i) => {
        // A curve starts from zero, the day before its first.
        const start = [x(r.findIndex((value) => value !== null)), y(0)];
        const points = r.flatMap((value, day) => (value === null ? [] : [[x(day + 1), y(value)]]));
        line(styles[i].colour, [start, ...points], i === 0 ? 2.25 : 1.5, styles[i].dash);
      });
    },
  });
  hover(null);
};

drawers.costs = (figure, { unit, points }, colours) => {
  const describe = (point) => say(figure, [[`${point.rank}. ${point.label}:`, point.text]]);
  const dearest = Math.max(...points.map(({ cost }) => cost)) || 1;
  canvas(figure, colours, {
    height: 270, span: [-0.04 * dearest, 1.08 * dearest],
    axes: [
      axis(colours, { size: 26, space: 80, values: (_, ticks) => ticks.map((cost) => (unit === "tokens" ? `${number(cost || 0)} tokens` : `$${number(cost || 0, 2)}`)) }),
      valueAxis(colours, signedR, { space: 40 }),
    ],
    range: () => padded([0, ...points.flatMap(({ cost, r, ci }) => (cost > 0 && ci) || r)]),
    hover(position, plot) {
      const distance = ({ cost, r }) => Math.hypot(plot.valToPos(cost, "x") - plot.cursor.left, plot.valToPos(r, "y") - plot.cursor.top);
      if (position !== null) describe(points.reduce((nearest, point) => (distance(point) < distance(nearest) ? point : nearest)));
    },
    draw({ x, y, width, line, shape, text }) {
      line(colours.rule, [[0, y(0)], [width, y(0)]]);
      for (const { cost, ci } of points) if (ci && cost > 0) line(faint(colours.accent, 0.45), ci.map((end) => [x(cost), y(end)]), 1.5);
      for (const { rank, cost, r } of points.toReversed()) {
        shape(cost > 0 ? colours.accent : colours.card, cost > 0 ? colours.card : colours.dim, x(cost), y(r), 9);
        text(cost > 0 ? colours.card : colours.dim, rank, x(cost), y(r) + 0.5, "center");
      }
    },
  });
  describe(points.find(({ cost }) => cost > 0) ?? points[0]);
};

// standIns are where a cell of Day by day leads if a report lacks its day: to its run, or else to its agent.
function standIns(link, url) {
  const agent = link.closest("[data-agent]")?.dataset.agent;
  return agent ? [parse(url.pathname), parse(agent)] : [];
}
