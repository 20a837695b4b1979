// A day's candles, with a run's marks on them and its net and position beneath. chart.go describes the data.

// chosen is what the reader has picked. It outlasts the redrawing of a live run.
const chosen = { wake: 0, symbol: "", zoom: "" };

const ARROWS = { buy: [[0, 0], [5, 9], [-5, 9]], sell: [[0, 0], [5, -9], [-5, -9]] };
const DIAMOND = [[0, -5.5], [5.5, 0], [0, 5.5], [-5.5, 0]];
const WAKE_ROW = 11, PINNED_ROW = 25;

const latest = (rows, second) => rows.findLast((row) => row[0] <= second);
const within = (rows, from, to) => rows.filter((row) => row[0] >= from && row[0] <= to);

// standing returns the values that a series takes between two times.
const standing = (rows, from, to) => [latest(rows, from) ?? [0, 0], ...within(rows, from, to)].map((row) => row[1]);

// merged joins candles into longer ones, each with the highest high and the lowest low of its parts.
function merged(candles, open, seconds) {
  const joined = [];
  for (const [start, first, high, low, last] of candles) {
    const from = open + Math.floor((start - open) / seconds) * seconds, previous = joined.at(-1);
    if (previous?.[0] === from) previous.splice(2, 3, Math.max(previous[2], high), Math.min(previous[3], low), last);
    else joined.push([from, first, high, low, last]);
  }
  return joined;
}

// candleSeconds is the shortest length of candle that can still be told apart at this zoom.
const candleSeconds = (pixelsAMinute) => 60 * ([1, 2, 3, 5, 10].find((minutes) => minutes * pixelsAMinute >= 4.2) ?? 15);

function drawCandles({ x, y, box, snap }, colours, candles, seconds) {
  const half = Math.min(6, Math.max(1, Math.floor((x(seconds) - x(0) - 2) / 2)));
  for (const [start, open, high, low, close] of candles) {
    const middle = snap(x(start + seconds / 2) - 0.5), top = snap(y(Math.max(open, close))), height = Math.max(1, snap(y(Math.min(open, close))) - top);
    box(colours.candle, middle, y(high), 1, y(low) - y(high));
    box(colours.candle, middle - half, top, 2 * half + 1, height);
    if (close > open && height > 2) box(colours.card, middle - half + 1, top + 1, 2 * half - 1, height - 2);
  }
}

function drawWakes({ x, box, line, shape, height }, colours, wakes, marked) {
  for (const [start, end, wake, kind] of wakes) {
    const at = x(start);
    if (end > start) box(faint(colours.accent, 0.18), at, 0, Math.max(2, x(end) - at), height);
    if (wake === chosen.wake) line(colours.accent, [[at, marked ? WAKE_ROW : 0], [at, height]], 1.25);
    if (!marked) continue;
    if (wake === chosen.wake) shape(colours.card, colours.accent, at, WAKE_ROW, 8);
    if (kind === 0) shape(colours.card, colours.dim, at, WAKE_ROW, 3);
    if (kind === 1) shape(colours.accent, colours.card, at, WAKE_ROW, DIAMOND);
    if (kind === 2) for (const dx of [-4, 4]) line(colours.loss, [[at - dx, WAKE_ROW - 4], [at + dx, WAKE_ROW + 4]], 2);
  }
}

const restingBetween = (orders, from, to) => orders.filter(([start, , , end]) => start <= to && end > from);
const spellOrder = ([, limit, qty]) => `${qty > 0 ? "buy" : "sell"} ${number(Math.abs(qty), 0, 8)} at ${number(limit, 2)}`;

// priceRange holds the candles and fills between two times, and the resting orders that are near enough not to flatten them.
function priceRange({ candles, fills, orders }, from, to, candleLength) {
  const prices = [...within(candles, from - candleLength, to).flatMap((candle) => [candle[2], candle[3]]), ...within(fills, from, to).map((fill) => fill[1])];
  const reach = chosen.zoom ? 3 : 0.1, [lowest, highest] = padded(prices, reach, reach, 0.1);
  const limits = restingBetween(orders, from, to).map((order) => order[1]).filter((limit) => limit >= lowest && limit <= highest);
  return padded([...prices, ...limits], 0.07, 0.16, 0.1);
}

// drawOrders keeps an order that is off the scale at the edge. Where their labels would overlap, the one that stood longest has its own.
function drawOrders({ x, y, width, height, line, text }, colours, orders) {
  const labelled = { "↑": [], "↓": [] }, labelWidth = 150;
  const stretches = orders.map((order) => ({ order, left: Math.max(x(order[0]), 0), right: Math.min(x(order[3]), width) })).filter(({ left, right }) => left <= right);
  for (const { order, left, right } of stretches.sort((a, b) => b.right - b.left - (a.right - a.left))) {
    const [, limit, qty] = order, colour = qty > 0 ? colours.gain : colours.loss;
    const beyond = y(limit) < WAKE_ROW ? "↑" : y(limit) > height ? "↓" : "", level = { "↑": PINNED_ROW, "↓": height - 2 }[beyond] ?? y(limit);
    line(beyond ? faint(colour, 0.5) : colour, [[left, level], [Math.max(right, left + 2), level]], 1.5, [2, 2]);
    const at = Math.min(left + 4, width - labelWidth);
    if (!beyond || labelled[beyond].some((other) => Math.abs(other - at) < labelWidth)) continue;
    text(colour, `${beyond} ${spellOrder(order)}`, at, level + (beyond === "↑" ? 9 : -8));
    labelled[beyond].push(at);
  }
}

function drawFills({ x, y, shape }, colours, { fills, optionFills, candles }) {
  const sideOf = (qty) => (qty > 0 ? [colours.gain, ARROWS.buy] : [colours.loss, ARROWS.sell]);
  // A crowd of arrows would hide the candles.
  const size = fills.length > 150 ? 0.6 : 1;
  for (const [second, price, qty] of fills) {
    const [colour, arrow] = sideOf(qty);
    shape(colour, size < 1 ? colour : colours.card, x(second), y(price), arrow.map(([dx, dy]) => [dx * size * 1.1, dy * size * 1.1]));
  }
  // An option's price is not on this scale, so its fill is drawn hollow beside the underlying's candle.
  for (const [second, , qty] of optionFills) {
    const [colour, arrow] = sideOf(qty), candle = latest(candles, second);
    if (candle) shape(colours.card, colour, x(second), qty > 0 ? y(candle[3]) + 5 : y(candle[2]) - 5, arrow);
  }
}

// drawArea draws a series as a line, tinted by which side of zero it is on.
function drawArea({ ctx, x, y, width, height, path, line }, colours, rows, above, below) {
  const points = rows.map(([second, value]) => [x(second), y(value)]), zero = y(0);
  line(colours.rule, [[0, zero], [width, zero]]);
  for (const [colour, top, bottom] of [[above, 0, zero + 1], [below, zero + 1, height]]) {
    ctx.save();
    ctx.beginPath();
    ctx.rect(0, top, width, bottom - top);
    ctx.clip();
    path([[points[0][0], zero], ...points, [points.at(-1)[0], zero]]);
    ctx.fillStyle = faint(colour, 0.13);
    ctx.fill();
    line(colour, points, 1.25);
    ctx.restore();
  }
}

drawers.market = (figure, day, colours) => {
  const shown = day.instruments.find(({ symbol }) => symbol === chosen.symbol) ?? day.instruments[0]
    ?? { name: "No prices yet", candles: [], fills: [], optionFills: [], orders: [], position: [] };
  for (const tab of figure.querySelectorAll("[data-symbol]")) tab.setAttribute("aria-pressed", tab.dataset.symbol === shown.symbol);
  const held = shown.contracts ? "Contracts" : "Position";
  const steps = shown.position.flatMap((row, i, rows) => (i ? [[row[0], rows[i - 1][1]], row] : [row]));
  const lower = [["Net", day.net, 112, (value) => money(value, 0), colours.gain, colours.loss], [held, steps, 64, number, colours.candle, colours.warn]]
    .filter(([, rows]) => rows.length > 0);

  let seconds = 60, candles = shown.candles;
  // Without a cursor, the readout is of the end of what is in sight.
  const hover = (cursor) => {
    const second = cursor ?? stretchOf(chosen.zoom, day).max, candle = latest(candles, cursor ?? second - 1), pairs = [["", shown.name]];
    if (candle) pairs.push([`${seconds / 60}m`, clock(candle[0])], ...[..."OHLC"].map((name, i) => [name, number(candle[i + 1], 2)]));
    if (lower.length && (cursor !== null || chosen.zoom)) pairs.push(["At", clock(second, true)]);
    if (day.net.length) pairs.push(["Net", money((latest(day.net, second) ?? day.net[0])[1])]);
    if (steps.length) pairs.push([held, number((latest(steps, second) ?? steps[0])[1], 0, 8)]);
    const resting = restingBetween(shown.orders, second, second);
    if (resting.length) pairs.push(["Resting", resting.slice(0, 2).map(spellOrder).join(", ") + (resting.length > 2 ? ` and ${resting.length - 2} more` : "")]);
    say(figure, pairs);
  };
  const top = timeCanvas(figure, colours, day, {
    height: figure.clientWidth < 700 ? 250 : 330, hover,
    axes: [timeAxis(colours, lower.length === 0), valueAxis(colours, (price) => number(price, 2), { space: 42 })],
    range: (from, to) => priceRange(shown, from, to, seconds),
    draw(pen) {
      seconds = candleSeconds(pen.x(60) - pen.x(0));
      candles = merged(shown.candles, day.open, seconds);
      drawWakes(pen, colours, day.wakes, true);
      drawCandles(pen, colours, candles, seconds);
      drawOrders(pen, colours, shown.orders);
      drawFills(pen, colours, shown);
      hover(null);
    },
  });
  lower.forEach(([title, rows, height, spell, above, below], i) => {
    const last = i === lower.length - 1;
    timeCanvas(figure, colours, day, {
      height: height + (last ? 26 : 0), axes: [timeAxis(colours, last), valueAxis(colours, spell, { space: 22 })],
      range: (from, to) => padded([0, ...standing(rows, from, to)], 0.08, 21 / (height - 29), 10),
      draw(pen) {
        pen.line(colours.rule, [[0, 0], [pen.width, 0]], 2);
        drawWakes(pen, colours, day.wakes, false);
        drawArea(pen, colours, rows, above, below);
        pen.text(colours.dim, title, 5, 10);
      },
    });
  });
  top.over.addEventListener("click", ({ offsetX }) => {
    const distance = (wake) => Math.abs(top.valToPos(wake[0], "x") - offsetX), [nearest] = day.wakes.toSorted((a, b) => distance(a) - distance(b));
    if (nearest && distance(nearest) < 14) document.querySelector(`[data-wake="${nearest[2]}"]`)?.click();
  });
};

drawers.nets = (figure, day, colours) => {
  const styles = [{ colour: colours.accent, dash: [] }, { colour: colours.brand, dash: [5, 3] }];
  const hover = (second) => say(figure, day.nets.map((rows, i) => [[swatch(styles[i]), "AB"[i]], money((latest(rows, second ?? Infinity) ?? rows[0])[1])]));
  timeCanvas(figure, colours, day, {
    height: 190, hover, axes: [timeAxis(colours, true), valueAxis(colours, (value) => money(value, 0))],
    range: (from, to) => padded([0, ...day.nets.flatMap((rows) => standing(rows, from, to))], 0.08, 0.18, 10),
    draw({ x, y, width, height, line, text }) {
      line(colours.rule, [[0, y(0)], [width, y(0)]]);
      [["decisions", day.decision], ["trades", day.trade]].filter(([, second]) => second !== undefined).forEach(([what, second], row) => {
        const at = x(second), flipped = at > width - 120;
        line(colours.ink, [[at, 0], [at, height]], 1, [2, 3]);
        text(colours.ink, `${what} part`, at + (flipped ? -6 : 6), 8 + 14 * row, flipped ? "right" : "left");
      });
      day.nets.forEach((rows, i) => line(styles[i].colour, rows.map(([second, net]) => [x(second), y(net)]), 1.6, styles[i].dash));
    },
  });
  hover(null);
};
