// Presenter mode and lessons: the keys, and paging through text that is too much for one screen.
window.slopewise = window.slopewise || {};

{
  const PIECES = "p, tbody tr, .stats, .buttons, .notice, .field, summary, .upload";
  const onStage = () => document.querySelector("#page.stage") && innerWidth > 760;
  // A page holds where each card starts, as [piece, column]. `following` holds where each would go on, if it has more.
  let pages = [[]];
  let following = [];
  let address = "";

  const hide = (element, hidden) => element.classList.toggle("off-page", hidden);

  const showColumns = (table, first) => {
    const show = (last) =>
      [...table.rows].forEach((row) => [...row.cells].forEach((cell, at) => hide(cell, at > 0 && (at < first || at > last))));
    const count = table.rows[0]?.cells.length || 0;
    let last = count - 1;
    for (show(last); last > first && table.offsetWidth > table.parentElement.clientWidth + 1; ) show(--last);
    return last + 1 < count ? last + 1 : 0;
  };

  const fit = (card, [start, column]) => {
    const pieces = [...card.querySelectorAll(PIECES)].filter(
      (piece) => !piece.parentElement.closest(`${PIECES}, .card-head, .chart, .stack:has(.chart)`),
    );
    const tables = [...card.querySelectorAll("table")];
    const show = (end) => {
      pieces.forEach((piece, at) => hide(piece, at < start || at >= end));
      return Math.max(0, ...tables.map((table) => showColumns(table, column)));
    };
    card.classList.remove("has-more");
    let end = Math.min(pieces.length, start + 24);
    let nextColumn = show(end);
    while (end > start + 1 && card.scrollHeight > card.clientHeight + 1) nextColumn = show(--end);
    const more = nextColumn ? [start, nextColumn] : end < pieces.length ? [end, 1] : null;
    card.classList.toggle("has-more", Boolean(more));
    return more;
  };

  const cardsOnStage = () => [...document.querySelectorAll("#view .cell:not(.bar) .card")];

  // A formula that would be cut off beside the toggles gets a line of its own.
  const makeRoomForFormula = (page) => {
    const formula = document.getElementById("formula");
    page.removeAttribute("data-cramped");
    page.toggleAttribute("data-cramped", formula?.scrollWidth > formula?.clientWidth);
  };

  const layOut = () => {
    if (address !== location.search) [address, pages] = [location.search, [[]]];
    following = [];
    if (!onStage()) return document.querySelectorAll(".off-page").forEach((piece) => hide(piece, false));
    const page = document.getElementById("page");
    makeRoomForFormula(page);
    following = cardsOnStage().map((card, at) => fit(card, pages.at(-1)[at] ?? [0, 1]));
    page.classList.toggle("more-pages", following.some(Boolean));
  };
  (slopewise.afterChange = slopewise.afterChange || []).push(layOut);

  const turnPage = (direction, card = following.findIndex(Boolean)) => {
    if (direction === "next" ? !following[card] : pages.length < 2) return false;
    direction === "next" ? pages.push(Object.assign([...pages.at(-1)], {[card]: following[card]})) : pages.pop();
    layOut();
    return true;
  };

  document.addEventListener(
    "click",
    (event) => {
      const direction = event.target.closest?.("[rel=next], [rel=prev]")?.getAttribute("rel");
      if (direction && turnPage(direction)) event.preventDefault(), event.stopPropagation();
      // "more ›" is drawn by the card itself, across its lower edge.
      const onMore = event.target.matches?.(".card.has-more") && event.offsetY > event.target.clientHeight - 20;
      if (onMore) turnPage("next", cardsOnStage().indexOf(event.target));
      const page = document.getElementById("page");
      if (event.target.closest?.("main")) page.removeAttribute("data-drawer");
    },
    true,
  );

  slopewise.actions = Object.assign(slopewise.actions || {}, {
    drawer() {
      if (document.getElementById("page").toggleAttribute("data-drawer")) {
        document.querySelector("#rail :is(input:checked, button)")?.focus();
        if (!onStage()) document.querySelector(".chart")?.closest(".card").scrollIntoView();
      }
    },
  });

  const KEYS = {
    ArrowRight: "[rel=next]", ArrowDown: "[rel=next]", PageDown: "[rel=next]",
    ArrowLeft: "[rel=prev]", ArrowUp: "[rel=prev]", PageUp: "[rel=prev]",
    q: "[data-action=share]", c: "[data-action=drawer]", d: ".light .to-dark, .dark .to-light", p: "[data-key=p]",
  };

  let pointed = false;
  document.addEventListener("pointerdown", () => (pointed = true));

  document.addEventListener("keydown", (event) => {
    const {key, target} = event;
    pointed &&= key !== "Tab";
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key === "Escape" && !document.querySelector(".dash-dropdown-content")) {
      document.getElementById("page").removeAttribute("data-drawer");
      document.querySelectorAll("details.menu[open]").forEach((menu) => (menu.open = false));
      if (onStage()) target.blur();
    }
    const dialog = document.querySelector("dialog[open]");
    if (dialog) return key === "q" && dialog.close();
    // A clicker sends the page keys, which have to work wherever the focus is.
    const typing = target.closest?.("input:is([type=text], [type=number], [type=search]), .dash-dropdown-content");
    // A control that was only clicked gives the keys back to the slides.
    const steering = !pointed && target.closest?.(key.startsWith("Arrow") ? "input, [role=slider], .dash-dropdown" : ".dash-dropdown");
    if (!KEYS[key] || ((typing || steering) && !key.startsWith("Page")) || (key !== "p" && !onStage())) return;
    event.preventDefault();
    if (pointed) target.blur?.();
    // The key may move the focus to a dropdown, which would take its release for the start of a search.
    document.addEventListener("keyup", (release) => release.stopPropagation(), {capture: true, once: true});
    document.querySelector(KEYS[key])?.click();
  });
}
