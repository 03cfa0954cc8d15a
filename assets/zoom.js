// Zooming into a plot of rows. A plain drag is a lasso, so a button makes the next drag a box.
window.slopewise = window.slopewise || {};
{
  const SMALLEST_BOX = 6;
  // By chart: the ranges that the server drew (`home`), and those that the user asked for.
  const zooms = new Map();
  const plotOf = (element) => element.closest(".chart").querySelector(".js-plotly-plot");
  // Plotly keeps a date's range as text, to a tenth of a millisecond.
  const sameEnds = (a, b) => Boolean(b) && a.every((end, at) => Math.abs(end - b[at]) <= 1e-6 * (a[1] - a[0]));
  const same = (a, b) => Object.keys(a).every((name) => sameEnds(a[name], b[name]));

  const offer = (chart) => {
    const plot = chart?.querySelector(".js-plotly-plot");
    if (!plot?.data) return;
    const hasRows = slopewise.hasRowImage(plot) || plot.data.some((trace) => trace.customdata?.length);
    if (!hasRows) return chart.querySelector(".zoom")?.remove();
    if (!chart.querySelector(".zoom")) {
      chart.firstElementChild.insertAdjacentHTML("afterend", `<span class="zoom">
        <button class="button" data-action="zoomOut">Zoom out</button>
        <button class="button" data-action="zoom" title="Drag a box to zoom into">Zoom</button></span>`);
    }
    chart.querySelector("[data-action=zoomOut]").hidden = !zooms.has(chart.dataset.chart);
  };

  const show = async (plot, zoom, ranges) => {
    const key = slopewise.chartKey(plot);
    zoom.changing = true;
    zooms.set(key, zoom);
    try {
      await slopewise.showRanges(plot, ranges);
    } catch (error) {
      slopewise.report(error.message);
    }
    zoom.changing = false;
    zoom.ranges = slopewise.rangesOf(plot);
    if (same(zoom.ranges, zoom.home)) zooms.delete(key);
    offer(plot.closest(".chart"));
  };

  // A zoom outlasts a redrawing on the same axes, such as marking a row. True while the ranges are about to change.
  slopewise.keepZoom = (plot) => {
    const key = slopewise.chartKey(plot), zoom = zooms.get(key);
    if (!zoom || zoom.changing) return Boolean(zoom);
    const now = slopewise.rangesOf(plot);
    if (same(now, zoom.home)) return show(plot, zoom, zoom.ranges), true;
    if (!same(now, zoom.ranges)) zooms.delete(key);
    offer(plot.closest(".chart"));
    return false;
  };

  // Panels that shared a range go on sharing it.
  const zoomInto = (plot, panel, from, to) => {
    const before = slopewise.rangesOf(plot), ranges = {...before}, box = panel.getBoundingClientRect();
    const {xaxis, yaxis} = plot._fullLayout._plots[panel.dataset.subplot];
    for (const [axis, pixels] of [[xaxis, [from.x - box.x, to.x - box.x]], [yaxis, [from.y - box.y, to.y - box.y]]]) {
      const ends = pixels.map((pixel) => axis.p2l(Math.min(Math.max(pixel, 0), axis._length))).sort((a, b) => a - b);
      const sharing = Object.keys(before).filter((name) => name[0] === axis._name[0] && sameEnds(before[name], before[axis._name]));
      if (ends[0] < ends[1]) sharing.forEach((name) => (ranges[name] = ends));
    }
    show(plot, zooms.get(slopewise.chartKey(plot)) ?? {home: before}, ranges);
  };

  const disarm = () => {
    document.querySelector(".zoom-cover")?.remove();
    document.querySelector(".zoom [aria-pressed]")?.removeAttribute("aria-pressed");
  };

  const arm = (button) => {
    const plot = plotOf(button), cover = Object.assign(document.createElement("div"), {className: "zoom-cover"});
    const band = cover.appendChild(Object.assign(document.createElement("span"), {textContent: "Drag a box to zoom into"}));
    button.ariaPressed = "true";
    button.parentElement.before(cover);
    cover.onpointerdown = (from) => {
      const origin = cover.getBoundingClientRect();
      cover.setPointerCapture(from.pointerId);
      cover.onpointermove = (to) => {
        const [left, top] = [Math.min(from.x, to.x) - origin.x, Math.min(from.y, to.y) - origin.y];
        Object.assign(band, {className: "band", textContent: ""});
        band.style.cssText = `left:${left}px;top:${top}px;width:${Math.abs(to.x - from.x)}px;height:${Math.abs(to.y - from.y)}px`;
      };
      cover.onpointerup = (to) => {
        disarm();
        const middle = document.elementsFromPoint((from.x + to.x) / 2, (from.y + to.y) / 2);
        const panel = middle.find((element) => element.matches(".nsewdrag") && plot.contains(element));
        if (panel && Math.min(Math.abs(to.x - from.x), Math.abs(to.y - from.y)) >= SMALLEST_BOX) zoomInto(plot, panel, from, to);
      };
    };
  };

  slopewise.actions = Object.assign(slopewise.actions || {}, {
    zoom(_, button) {
      const armed = button.ariaPressed;
      disarm();
      if (!armed) arm(button);
    },
    zoomOut(_, button) {
      const plot = plotOf(button), zoom = zooms.get(slopewise.chartKey(plot));
      disarm();
      if (zoom) show(plot, zoom, zoom.home);
    },
  });

  (slopewise.afterChange ||= []).push(() => {
    for (const key of zooms.keys()) if (!document.querySelector(`[data-chart="${CSS.escape(key)}"]`)) zooms.delete(key);
    // React may make another element out of a chart's, and leaves in it what it did not put there.
    for (const part of document.querySelectorAll(".zoom, .zoom-cover")) part.parentElement.matches(".chart") ? offer(part.parentElement) : part.remove();
  });
  document.addEventListener("pointerover", (event) => offer(event.target.closest?.(".chart")));
  document.addEventListener("keydown", (event) => event.key === "Escape" && disarm());
}
