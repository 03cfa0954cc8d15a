// Naming, clicking and lassoing rows that are drawn as an image. Only the server knows where they are.
window.slopewise = window.slopewise || {};
{
  const LONGEST_CLICK = 8, MOST_CORNERS = 2000;

  slopewise.hasRowImage = (plot) => Boolean(plot?.layout?.images?.some((image) => image.name === "rows"));

  // Plotly lays a rectangle over each panel, to catch the pointer.
  const panelAt = ({target}) => {
    const plot = target.matches?.(".nsewdrag") && target.closest(".js-plotly-plot");
    if (!plot || !slopewise.hasRowImage(plot)) return null;
    const box = target.getBoundingClientRect();
    const ask = (question, events) => slopewise.askAbout(plot, question, {
      panel: target.dataset.subplot,
      path: events.map(({clientX, clientY}) => [(clientX - box.x) / box.width, (clientY - box.y) / box.height]),
    });
    return {plot, box, ask};
  };

  // Rings, crosses and estimates are Plotly's own points, which it names and clicks itself.
  const isOnPoint = (plot) => plot._hoverdata?.length > 0;

  const tip = Object.assign(document.createElement("div"), {className: "row-tip", role: "tooltip"});
  const showTip = ({box}, {place: [across, down], lines}) => {
    const left = box.x + across * box.width, label = document.createElement("p");
    label.append(...lines.map((textContent) => Object.assign(document.createElement("span"), {textContent})));
    tip.replaceChildren(label);
    tip.classList.toggle("leftwards", left > innerWidth * 0.6);
    Object.assign(tip.style, {left: `${left}px`, top: `${box.y + down * box.height}px`});
    document.getElementById("page").append(tip);
  };

  // One question is out at a time, and the next is about wherever the pointer is by then.
  let latest = null, asking = false, drag = null;
  const forget = () => ((latest = null), tip.remove());
  const name = async () => {
    asking = true;
    for (let done = null; latest && latest !== done; ) {
      const {panel, event} = (done = latest);
      const row = await panel.ask("nearest", [event]).catch(() => ({}));
      row.lines && latest && !isOnPoint(panel.plot) ? showTip(panel, row) : tip.remove();
    }
    asking = false;
  };

  // A label is about the drawing that was pointed at.
  (slopewise.afterChange ||= []).push(() => {
    if (latest && !(latest.panel.plot.isConnected && latest.panel.plot.data === latest.data)) forget();
  });

  document.addEventListener("pointermove", (event) => {
    if (drag) return drag.events.push(event);
    const panel = panelAt(event);
    if (!panel) return forget();
    latest = {panel, event, data: panel.plot.data};
    if (!asking) name();
  });
  for (const type of ["scroll", "keydown", "pointercancel"]) addEventListener(type, () => ((drag = null), forget()), true);
  document.documentElement.addEventListener("pointerleave", forget);

  document.addEventListener("pointerdown", (event) => {
    const panel = event.button === 0 && panelAt(event);
    drag = panel ? {panel, events: [event], onPoint: isOnPoint(panel.plot)} : null;
    forget();
  });

  const click = async ({panel, events, onPoint}) => {
    const {position} = onPoint ? {} : await panel.ask("nearest", events.slice(0, 1));
    if (position !== undefined) slopewise.gesture("mark:click", [position]);
  };

  const lasso = async ({panel, events}) => {
    if (panel.plot.layout.dragmode !== "lasso") return;
    const step = Math.ceil(events.length / MOST_CORNERS);
    const {positions} = await panel.ask("lasso", events.filter((_, at) => at % step === 0));
    // Excluded rows are crosses, and in no image.
    const points = panel.plot.data.flatMap(({selectedpoints, customdata}) => (selectedpoints ?? []).map((at) => customdata?.[at]));
    const rows = [...new Set([...positions, ...points.filter(Number.isInteger)])];
    if (rows.length) slopewise.gesture("mark:lasso", rows);
  };

  document.addEventListener("pointerup", () => {
    if (!drag) return;
    const [start] = drag.events;
    const moved = drag.events.some(({clientX, clientY}) => Math.hypot(clientX - start.clientX, clientY - start.clientY) > LONGEST_CLICK);
    (moved ? lasso : click)(drag).catch((error) => slopewise.refuse(error.message));
    drag = null;
  });
}
