// The hands-on line. Dragging cannot wait for a server, so the line and its sums are worked out here.
window.slopewise = window.slopewise || {};

{
  const written = (value, digits = 3) =>
    (Number.isFinite(value)
      ? value.toLocaleString("en", Math.abs(value) >= 10 ** digits ? {maximumFractionDigits: 0} : {minimumSignificantDigits: digits, maximumSignificantDigits: digits})
      : "NA").replace("-", "−");

  // `sums` holds n, the means x and y, and the centred sums of squares and products.
  const bestLine = (sums) => ({height: sums.y, slope: sums.xy / sums.xx, at: sums.x});
  const heightAt = (line, x) => line.height + line.slope * (x - line.at);
  const rss = (sums, line) =>
    Math.max(0, sums.yy - 2 * line.slope * sums.xy + line.slope * (line.slope * sums.xx)) + sums.n * (sums.y - heightAt(line, sums.x)) ** 2;
  const withPoint = (sums, x, y, sign) => {
    const n = sums.n + sign, dx = x - sums.x, dy = y - sums.y, share = (sign * sums.n) / n;
    return {
      n, x: sums.x + (sign * dx) / n, y: sums.y + (sign * dy) / n,
      xx: sums.xx + share * dx * dx, xy: sums.xy + share * dx * dy, yy: sums.yy + share * dy * dy,
    };
  };

  let box = null;

  // An activity is a list of numbers: where they start, what they show, and how a drag or a slider changes them.
  const ACTIVITIES = {
    line: {
      line: ([intercept, slope]) => ({height: intercept, slope, at: 0}),
      from: (line) => [heightAt(line, 0), line.slope],
      start: () => [box.sums.y, 0],
      goal() { return this.from(bestLine(box.sums)); },
      sliders() {
        const steepest = (2 * (box.y.range[1] - box.y.range[0])) / (box.x.range[1] - box.x.range[0]);
        const reach = steepest * Math.abs(box.sums.x);
        return {intercept: [0, box.y.range[0] - reach, box.y.range[1] + reach], slope: [1, -steepest, steepest]};
      },
      grab(x) {
        const [left, right] = handles(), line = this.line(box.values), third = (right - left) / 3;
        const pivot = x < left + third ? right : x > right - third ? left : null;
        return (x, y) => this.from(pivot === null || x === pivot
          ? {height: y, slope: line.slope, at: x}
          : {height: y, slope: (y - heightAt(line, pivot)) / (x - pivot), at: x});
      },
      show(values) {
        const line = this.line(values), own = rss(box.sums, line), least = rss(box.sums, bestLine(box.sums));
        const knobs = handles().map((x) => dot(x, heightAt(line, x), "knob")).join("");
        return {
          drawing: box.tried.map((other) => stroke(other, "tried")).join("") + squares(line) + stroke(line, "own") + knobs,
          numbers: {intercept: values[0], slope: values[1], rss: own, least, rmse: Math.sqrt(own / box.sums.n), "least-rmse": Math.sqrt(least / box.sums.n)},
          bars: {rss: own, least},
        };
      },
    },
    squares: {
      start: () => [0],
      goal: () => [1],
      sliders: () => ({turn: [0, 0, 1]}),
      show([turn]) {
        const best = bestLine(box.sums), line = {...best, slope: turn * best.slope}, total = box.sums.yy;
        return {
          drawing: stroke({...best, slope: 0}, "tried") + squares(line) + stroke(line, "own"),
          numbers: {total, rss: rss(box.sums, line), share: 1 - rss(box.sums, line) / total, "r-squared": 1 - rss(box.sums, best) / total},
          bars: {total, rss: rss(box.sums, line)},
        };
      },
    },
    point: {
      home: (index) => [index, box.xs[index], box.ys[index]],
      start() { return this.home(box.xs.indexOf(Math.max(...box.xs))); },
      // The address names the point by its row, as in row4,6,30. A bare number is its place among the drawn points.
      written: ([index, x, y]) => [`row${box.rows[index]}`, x, y],
      read([which, ...spot]) {
        const index = which.startsWith("row") ? box.rows.indexOf(+which.slice(3)) : parseFloat(which);
        return index in box.xs ? [index, ...spot] : [];
      },
      sliders: () => ({across: [1, ...box.x.range], up: [2, ...box.y.range]}),
      grab(x, y) {
        const away = (a, b) => Math.hypot(box.x.l2p(a) - box.x.l2p(x), box.y.l2p(b) - box.y.l2p(y));
        const distances = box.xs.map((a, index) => away(a, box.ys[index]));
        const held = away(box.values[1], box.values[2]) <= Math.min(...distances) + 12;
        const index = held ? box.values[0] : distances.indexOf(Math.min(...distances));
        return (x, y) => [index, x, y];
      },
      show([index, x, y]) {
        const sums = withPoint(withPoint(box.sums, box.xs[index], box.ys[index], -1), x, y, 1), line = bestLine(sums);
        const leverage = 1 / sums.n + (x - sums.x) ** 2 / sums.xx, variance = rss(sums, line) / (sums.n - 2);
        const cook = ((y - heightAt(line, x)) ** 2 * leverage) / (2 * variance * (1 - leverage) ** 2);
        const trail = `<path class="tried" d="M${place(box.xs[index], box.ys[index])}L${place(x, y)}"/>`;
        return {
          drawing: stroke(bestLine(box.sums), "tried") + stroke(line, "own") + trail + dot(box.xs[index], box.ys[index], "gone") + dot(x, y, "knob"),
          numbers: {across: x, up: y, slope: line.slope, "first-slope": bestLine(box.sums).slope, leverage, cook},
        };
      },
    },
  };

  const handles = () => [0.12, 0.88].map((share) => box.x.range[0] + share * (box.x.range[1] - box.x.range[0]));
  const place = (x, y) => `${box.x.l2p(x)},${box.y.l2p(y)}`;
  const dot = (x, y, look) => `<circle class="${look}" transform="translate(${place(x, y)})" r="9"/>`;
  const stroke = (line, look) => `<path class="${look}" d="M${box.x.range.map((x) => place(x, heightAt(line, x))).join("L")}"/>`;
  const squares = (line) => {
    const sides = box.xs.map((x, index) => [x, box.ys[index], box.y.l2p(heightAt(line, x)) - box.y.l2p(box.ys[index])]);
    const each = sides.map(([x, y, side]) => `<path d="M${place(x, y)}v${side}h${Math.abs(side)}v${-side}z"/>`);
    const residuals = sides.map(([x, y, side]) => `M${place(x, y)}v${side}`);
    return `<g class="squares" style="--shade:${Math.min(0.16, 3 / sides.length + 0.012)}">${each.join("")}</g><path class="residuals" d="${residuals.join("")}"/>`;
  };

  const draw = (values = box.values) => {
    const {drawing, numbers, bars = {}} = box.activity.show((box.values = values));
    if (box.layer.drawing !== drawing) box.layer.innerHTML = box.layer.drawing = drawing;
    for (const [name, value] of Object.entries(numbers)) document.getElementById(`live-${name}`).textContent = written(value);
    for (const [name, value] of Object.entries(bars)) {
      document.getElementById(`bar-${name}`).style.width = `${(100 * value) / Math.max(box.sums.yy, ...Object.values(bars))}%`;
    }
    for (const [name, [index, low, high]] of Object.entries(box.activity.sliders())) {
      const slider = document.querySelector(`#sandbox [name=${name}]`);
      slider.value = (values[index] - low) / (high - low);
      slider.setAttribute("aria-valuetext", written(values[index]));
    }
  };

  const keep = () => {
    if (!box) return;
    const values = box.values.map((value) => +value.toPrecision(10));
    slopewise.gesture(box.key, (box.kept = (box.activity.written?.(values) ?? values).join(",")));
  };

  const glide = (goal) => {
    const [from, began, moving] = [box.values, performance.now(), box];
    const step = (now) => {
      // The view may have changed since the last frame, and `box` learns of that a little later.
      moving.given.ariaBusy = null;
      if (box !== moving || !box.given.isConnected) return;
      const share = Math.min(Math.max((now - began) / 800, 0), 1), eased = share * share * (3 - 2 * share);
      draw(from.map((value, index) => value + eased * (goal[index] - value)));
      share < 1 ? next() : keep();
    };
    const next = () => ((moving.given.ariaBusy = "true"), requestAnimationFrame(step));
    next();
  };

  const startDrag = (event) => {
    const spot = ({clientX, clientY}) => {
      const {left, top, width, height} = box.layer.getBoundingClientRect();
      const within = (offset, size) => Math.min(Math.max(offset, 0), size);
      return [box.x.p2l(within(clientX - left, width)), box.y.p2l(within(clientY - top, height))];
    };
    const moveTo = box.activity.grab?.(...spot(event));
    if (!moveTo) return;
    // A drag ends with the points that it began on.
    const held = box, {layer} = box;
    layer.setPointerCapture(event.pointerId);
    layer.onpointermove = (move) => box === held && draw(moveTo(...spot(move)));
    layer.onlostpointercapture = () => ((layer.onpointermove = null), box === held && keep());
    layer.onpointermove(event);
  };

  (slopewise.afterChange = slopewise.afterChange || []).push(() => {
    const given = document.querySelector("[data-sandbox]");
    const plot = document.querySelector('[data-chart="sandbox"] .js-plotly-plot');
    if (!given || !plot?._fullLayout?.xaxis) return (box = null);
    const {activity: key, ...data} = JSON.parse(given.dataset.sandbox);
    const kept = new URLSearchParams(location.search).get(key) ?? "";
    const {xaxis: x, yaxis: y} = plot._fullLayout, source = given.dataset.sandbox, same = box?.source === source;
    const layer = plot.querySelector(".sandbox") || plot.appendChild(document.createElementNS("http://www.w3.org/2000/svg", "svg"));
    layer.setAttribute("class", `sandbox sandbox-${key}`);
    layer.style.cssText = `left:${x._offset}px;top:${y._offset}px;width:${x._length}px;height:${y._length}px`;
    layer.onpointerdown = startDrag;
    box = Object.assign(same ? box : {tried: []}, data, {key, given, source, activity: ACTIVITIES[key], x, y, layer});
    // The address wins when it changes by other means, such as Back.
    if (!same || (kept !== box.seen && kept !== box.kept)) {
      const parts = kept.split(","), start = box.activity.start();
      const values = (box.activity.read?.(parts) ?? parts).map(parseFloat);
      const usable = values.length === start.length && values.every(Number.isFinite);
      [box.values, box.kept] = [usable ? values : start, kept];
    }
    box.seen = kept;
    draw();
  });

  document.addEventListener("input", ({target}) => {
    const [index, low, high] = (target.closest("#sandbox") && box?.activity.sliders()[target.name]) || [];
    if (index !== undefined) draw(box.values.with(index, low + target.value * (high - low)));
  });
  document.addEventListener("change", ({target}) => target.closest("#sandbox") && box && keep());

  slopewise.actions = Object.assign(slopewise.actions || {}, {
    snap: () => glide(box.activity.goal()),
    reset: () => glide(box.activity.home?.(box.values[0]) || box.activity.start()),
    next: () => (draw(box.activity.home((box.values[0] + 1) % box.xs.length)), keep()),
    random() {
      const anywhere = () => box.y.range[0] + Math.random() * (box.y.range[1] - box.y.range[0]), [left, right] = handles();
      box.tried = Array.from({length: 10}, anywhere).map((height) => ({height, slope: (anywhere() - height) / (right - left), at: left}));
      glide(box.activity.from(box.tried.reduce((a, b) => (rss(box.sums, a) < rss(box.sums, b) ? a : b))));
    },
  });
}
