// Static HTML from the server, as one Dash component, and its links as steps in the browser's history.
window.slopewise = window.slopewise || {};

slopewise.Markup = function Markup({html, className}) {
  const box = React.useRef(null);
  React.useLayoutEffect(() => {
    const stops = () => [...box.current.querySelectorAll("a, summary, input, button, [tabindex]")];
    const disclosures = () => [...box.current.querySelectorAll("details:not(.menu)")];
    const focused = stops().indexOf(document.activeElement);
    const opened = disclosures().map((details) => details.open);
    box.current.innerHTML = html;
    disclosures().forEach((details, index) => (details.open ||= Boolean(opened[index])));
    stops()[focused]?.focus({preventScroll: true});
  }, [html]);
  return React.createElement("div", {className, ref: box});
};

slopewise.go = (address) => {
  if (new URL(address, location).href.replace(/\?$/, "") === location.href.replace(/\?$/, "")) return;
  history.pushState({}, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
};

document.addEventListener("click", (event) => {
  const link = event.target.closest?.('a[href^="?"]');
  if (!link || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  slopewise.go(link.href);
});
