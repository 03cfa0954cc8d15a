// Keeps each chart's image of its rows true to the chart's size and ranges. The server draws it: see figures/raster.py.
window.slopewise = window.slopewise || {};
{
  const MOST_BOXES = 40;
  const boxes = new Map(), asked = new WeakMap(), watched = new WeakSet();
  const boxOf = ({_fullLayout: {width, height}}) =>
    `${Math.round(width)}x${Math.round(height)}x${Number(Math.min(Math.max(devicePixelRatio, 1), 4).toFixed(3))}`;

  slopewise.chartKey = (plot) => plot.closest(".chart")?.dataset.chart;

  // They go with each click, so that its images come at the right size.
  slopewise.chartBoxes = () => String(new URLSearchParams([...boxes].slice(-MOST_BOXES)));

  slopewise.rangesOf = ({_fullLayout: layout}) => Object.fromEntries(
    Object.keys(layout).filter((name) => /^[xy]axis\d*$/.test(name)).map((name) => [name, layout[name].range.map((end) => layout[name].r2l(end))]),
  );

  slopewise.askAbout = async (plot, question, more = {}) => {
    const {state, look} = dash_component_api.getLayout("shown").props.data;
    const body = JSON.stringify({chart: slopewise.chartKey(plot), look, box: boxOf(plot), ranges: slopewise.rangesOf(plot), ...more});
    return (await slopewise.fetched(`rows/${question}${state}`, {method: "POST", body})).json();
  };

  // The ranges and their image change in one drawing. False if the chart was drawn anew, or asked for again, meanwhile.
  slopewise.showRanges = async (plot, ranges) => {
    const changes = Object.fromEntries(Object.entries(ranges).map(([name, ends]) => [`${name}.range`, [...ends]]));
    if (plot.layout.meta?.box) {
      const request = {box: boxOf(plot), data: plot.data};
      asked.set(plot, request);
      const {images} = await slopewise.askAbout(plot, "images", {ranges});
      if (asked.get(plot) !== request || plot.data !== request.data || !plot.isConnected) return false;
      Object.assign(changes, {images, meta: {...plot.layout.meta, box: request.box}});
    }
    await Plotly.relayout(plot, changes);
    return true;
  };

  const refresh = (plot) => {
    if (!plot._fullLayout || !plot.offsetParent || slopewise.keepZoom(plot) || !plot.layout.meta?.box) return;
    const key = slopewise.chartKey(plot), box = boxOf(plot), last = asked.get(plot);
    boxes.delete(key);
    boxes.set(key, box);
    if (plot.layout.meta.box === box || (last?.box === box && last.data === plot.data)) return;
    // If this fails the rough image stays, which is no less true.
    slopewise.showRanges(plot, slopewise.rangesOf(plot)).catch(() => {});
  };

  (slopewise.afterChange ||= []).push(() => {
    for (const plot of document.querySelectorAll(".chart .js-plotly-plot")) {
      if (plot.on && !watched.has(plot)) {
        watched.add(plot);
        plot.on("plotly_afterplot", () => setTimeout(refresh, 0, plot));
      }
      refresh(plot);
    }
  });
}
