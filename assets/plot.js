// A Plotly figure as a Dash component. dcc.Graph draws each new plot twice, and has the page laid out between any two.
window.slopewise = window.slopewise || {};

{
  const script = Object.assign(document.createElement("script"), {src: "_dash-component-suites/plotly/package_data/plotly.min.js"});
  const loaded = new Promise((done) => (script.onload = done));
  document.head.append(script);

  // A hidden plot has no size, and gets Plotly's own until it is shown.
  const sizeOf = ({clientWidth: width, clientHeight: height}) => (width && height ? {width, height} : {});

  const resizing = new ResizeObserver((entries) => {
    for (const [plot, size] of entries.map(({target}) => [target, sizeOf(target)])) {
      const {width, height} = plot.layout;
      if (size.width && (size.width !== width || size.height !== height)) Plotly.relayout(plot, size);
    }
  });

  const draw = async (plot, figure, config, setProps) => {
    plot.ariaBusy = "true";
    // Plots that change together all pass each `await` before any goes on, so one layout of the page measures them all.
    await loaded;
    const layout = {...figure.layout, ...sizeOf(plot)};
    await null;
    if (!plot.isConnected) return;
    // Given a config, Plotly measures the page again.
    const isNew = !plot.layout, drawn = Plotly.react(plot, figure.data, layout, isNew ? config : undefined);
    if (isNew) {
      const rowsOf = (event) => ({points: event?.points.map(({customdata}) => ({customdata}))});
      plot.on("plotly_click", (event) => setProps({clickData: rowsOf(event)}));
      plot.on("plotly_selected", (event) => setProps({selectedData: rowsOf(event)}));
      resizing.observe(plot);
    }
    await drawn;
    plot.ariaBusy = null;
  };

  slopewise.Plot = function Plot({figure, config, attributes, setProps}) {
    const box = React.useRef(null);
    React.useLayoutEffect(() => void draw(box.current, figure, config, setProps), [figure]);
    React.useLayoutEffect(() => {
      const plot = box.current;
      return () => (resizing.unobserve(plot), window.Plotly?.purge(plot));
    }, []);
    const style = {height: figure.layout.meta?.height};
    return React.createElement("div", {...attributes, role: "figure", style}, React.createElement("div", {ref: box}));
  };
}
