// Things that the user does outside any control. Each reaches the server as a key and a value.
window.slopewise = window.slopewise || {};

slopewise.gesture = (key, value) => dash_clientside.set_props("gesture", {data: {key, value, stamp: Math.random()}});

window.dash_clientside = Object.assign(window.dash_clientside || {}, {
  slopewise: {
    markRows() {
      const {triggered} = dash_clientside.callback_context;
      const {prop_id: source, value} = triggered.find((event) => event.value?.points) || {};
      const rows = (value?.points || []).map((point) => point.customdata).filter(Number.isInteger);
      if (!rows.length) return;
      const dot = source.lastIndexOf(".");
      const id = JSON.parse(source.slice(0, dot)), event = source.slice(dot + 1);
      // Forgetting the event lets the same point be clicked twice.
      dash_clientside.set_props(id, {[event]: null});
      const plot = document.querySelector(`[data-chart="${CSS.escape(id.chart)}"] .js-plotly-plot`);
      // A lasso over an image goes through pointing.js, which adds these points to the image's rows.
      if (event !== "clickData" && slopewise.hasRowImage(plot)) return;
      slopewise.gesture(event === "clickData" ? "mark:click" : "mark:lasso", rows);
    },

    // Late cards are asked for only once the plots are on the screen, so that they cannot hold them up.
    afterPaint: (shown) => new Promise((done) => requestAnimationFrame(() => setTimeout(done, 0, shown))),

    describeSystem() {
      const [dark, narrow] = ["(prefers-color-scheme: dark)", "screen and (max-width: 760px)"].map((query) => matchMedia(query));
      const system = () => ({dark: dark.matches, narrow: narrow.matches});
      dark.onchange = narrow.onchange = () => dash_clientside.set_props("system", {data: system()});
      return system();
    },
  },
});
