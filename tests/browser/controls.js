// Every control that can be pressed, with a name that is the same each time the screen is drawn.
(within) => {
  const PRESSABLE = `a[href], button:not(:disabled), summary, [role=slider]:not([data-disabled]), .upload, .explained,
    label:has(> * > input:is([type=radio], [type=checkbox]):enabled), input:is([type=range], .dash-input-element):enabled`;
  const kindOf = (control) =>
    control.matches("a[download]") ? "download" : control.matches(".upload") ? "upload"
      : control.matches(".dash-dropdown") ? "dropdown" : control.matches("[role=slider], [type=range]") ? "slider"
      : control.matches("input") ? "box" : "click";
  const alreadyChosen = (control) => control.matches("label:has([type=radio]:checked), [aria-current]");
  const seen = new Set(), found = [];
  document.querySelectorAll("[data-press]").forEach((control) => delete control.dataset.press);
  for (const control of document.querySelectorAll(`:is(${within}) :is(${PRESSABLE})`)) {
    if (!control.checkVisibility() || alreadyChosen(control) || control.closest(".dash-dropdown-content")) continue;
    // These come only when a plot is pointed at. test_row_images.py and test_export.py press them.
    if (control.closest(".zoom, .save-chart")) continue;
    const words = (control.matches(".dash-dropdown") ? "" : control.innerText || control.title || control.name || "").trim();
    // The rows of a table repeat one control, and so do its headings and the tiles of a list.
    const cell = control.closest("td, th, .tile");
    const table = cell?.closest("table, .tiles");
    const own = cell?.matches("td") ? `column ${cell.cellIndex} ${control.matches("a") ? words.replace(/^(?!Use$|Pin$|Unpin$).*/s, "") : ""}` : cell ? control.className : words;
    const place = control.closest(".field")?.ariaLabel || table?.id || control.closest(".card")?.querySelector("h2")?.innerText || "";
    const name = `${kindOf(control)}|${place}|${own}`;
    if (seen.has(name)) continue;
    seen.add(name);
    control.dataset.press = found.length;
    found.push(name);
  }
  return found;
}
