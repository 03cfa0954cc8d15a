// The Export dialog, and saving a chart as a picture.
window.slopewise = window.slopewise || {};

slopewise.save = (blob, name) => {
  const link = Object.assign(document.createElement("a"), {href: URL.createObjectURL(blob), download: name});
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
};

slopewise.download = (link) => slopewise.working(link, async () => {
  slopewise.save(await (await slopewise.fetched(link.href)).blob(), link.pathname.split("/").pop());
});

slopewise.actions = Object.assign(slopewise.actions || {}, {
  export: (_, button) => slopewise.working(button, async () => {
    const address = await slopewise.drawnValue("export");
    slopewise.dialog("Export", await (await slopewise.fetched(`download/menu.html${address}`)).text());
  }),

  picture: (format, button) => slopewise.working(button, async () => {
    const key = button.closest(".chart").dataset.chart;
    // After a refusal, the address bar is ahead of what is drawn.
    const query = new URLSearchParams(document.querySelector('[data-action="export"]')?.dataset.value ?? location.search);
    query.set("chart", key);
    const figure = await (await slopewise.fetched(`download/slide.json?${query}`)).json();
    const {width, height} = figure.layout;
    const image = await Plotly.toImage(figure, {format, width, height, scale: format === "png" ? 2 : 1, imageDataOnly: true});
    const bytes = format === "png" ? Uint8Array.from(atob(image), (sign) => sign.charCodeAt(0)) : image;
    slopewise.save(new Blob([bytes]), `${key}.${format}`);
    const menu = button.closest("details");
    menu.open = false;
    menu.firstElementChild.focus();
  }),
});

document.addEventListener("click", (event) => {
  const link = event.target.closest?.(".offers a[download]");
  if (!link) return;
  event.preventDefault();
  slopewise.download(link);
});

// A chart gets its Save menu only when the pointer or the Tab key may reach it, so a redraw pays nothing.
slopewise.offerSaving = (chart) => {
  if (!chart || chart.lastElementChild?.matches(".save-chart")) return;
  chart.querySelector(".save-chart")?.remove();
  const buttons = ["svg", "png"].map((format) =>
    `<button class="button" data-action="picture" data-value="${format}">${format.toUpperCase()}</button>`);
  chart.insertAdjacentHTML("beforeend", `<details class="menu save-chart">
    <summary class="button" aria-label="Save this plot">Save</summary><div>${buttons.join("")}</div></details>`);
};
document.addEventListener("pointerover", (event) => slopewise.offerSaving(event.target.closest?.(".chart")));
document.addEventListener("keydown", (event) => {
  if (event.key === "Tab") document.querySelectorAll(".chart").forEach(slopewise.offerSaving);
});
