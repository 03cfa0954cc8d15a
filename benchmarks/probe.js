// Times run in the page, up to the presentation (Element Timing) of the first frame in which all is drawn.
const all = (selector) => [...document.querySelectorAll(selector)];
const plots = () => all(".js-plotly-plot");
const images = () => all(".shiny-plot-output img");
const tableText = () => document.querySelector("#coef, #coefficients")?.textContent ?? "";
const busy = () => window.store?.getState().isLoading || all(".dash-graph--pending, .chart [aria-busy], .card.waiting").length > 0;
const drawn = () => plots().filter((plot) => plot._fullData?.length && plot.querySelector(".xtick")).length;
// An image of rows that was made for another size is only a stand-in, until the right one comes.
const sharp = () => plots().every(({layout, _fullLayout: {width, height}}) => layout.meta?.box?.startsWith(`${width}x${height}x`) ?? true);

const paintedWhen = (ready) =>
  new Promise((resolve) => {
    const tick = () => {
      if (!ready()) return requestAnimationFrame(tick);
      const mark = Object.assign(document.createElement("div"), {textContent: "done"}), id = `m${Math.random()}`;
      mark.setAttribute("elementtiming", id);
      mark.style = "position:fixed;top:0;right:0;z-index:99999";
      const seen = new PerformanceObserver((list) => {
        const entry = list.getEntries().find((each) => each.identifier === id);
        if (entry) seen.disconnect(), mark.remove(), resolve(entry.renderTime);
      });
      seen.observe({type: "element"});
      document.body.append(mark);
    };
    requestAnimationFrame(tick);
  });

window.firstPaint = paintedWhen(
  () => /Intercept/.test(tableText()) && (images().filter((image) => image.complete).length || drawn()) >= 4,
);

// From a click on Additive / Interaction until all four plots and the table are new.
window.toggle = async () => {
  const before = tableText(), oldImages = images().map((image) => image.src), waiting = new Set(plots());
  for (const plot of waiting) {
    const old = plot.data;
    const done = () => plot.data !== old && (waiting.delete(plot), plot.removeListener("plotly_afterplot", done));
    plot.on("plotly_afterplot", done);
  }
  const start = performance.now();
  document.querySelector("input#toggle, #toggle input, #effects input:not(:checked)").click();
  const fresh = () => images().every((image, at) => image.complete && image.src !== oldImages[at]);
  return (await paintedWhen(() => !waiting.size && tableText() !== before && fresh() && sharp())) - start;
};

// From following a link until its first cards are painted, and until the late ones are too.
window.visit = async (address) => {
  const formula = new URLSearchParams(address).get("formula"), start = performance.now();
  const arrived = () => document.querySelector("#formula").value === formula;
  const plotted = () => !all(".chart [aria-busy]").length && drawn() >= all(".chart").length;
  slopewise.go(address);
  const first = paintedWhen(() => arrived() && plotted());
  const whole = paintedWhen(() => arrived() && plotted() && !busy());
  return [(await first) - start, (await whole) - start];
};

window.calm = () => paintedWhen(() => !busy());

// From choosing a large file until its rows are painted.
let chosen = 0;
document.addEventListener("change", () => (chosen = performance.now()), true);
window.sinceChosen = async () => (await paintedWhen(() => all(".js-plotly-plot image").length > 0)) - chosen;

// From the pointer's coming to a row until its name is painted, and from the end of a drag until the zoom is.
const since = (type, ready) => new Promise((resolve) => document.addEventListener(
  type, async ({timeStamp}) => resolve((await paintedWhen(ready)) - timeStamp), {once: true, capture: true},
));
window.timeNaming = () => void (window.timed = since("pointermove", () => document.querySelector(".row-tip")));
window.timeZoom = () => {
  const source = () => document.querySelector('[data-chart="model"] image').getAttribute("href"), before = source();
  window.timed = since("pointerup", () => source() !== before);
};
