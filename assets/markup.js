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

// A link goes to the server as a gesture, so that it joins whatever was typed or pressed just before it.
slopewise.go = (address, gesture = "link") => {
  const {search, hash} = new URL(address, location);
  slopewise.destination = {id: hash.slice(1), block: "center"};
  slopewise.gesture(gesture, search || "?");
};

document.addEventListener("click", (event) => {
  const link = event.target.closest?.('a[href^="?"]');
  if (!link || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  slopewise.go(link.href, link.closest("#notices [role=alert]") ? "remedy" : "link");
});

// Scroll to the destination card. `isDrawn` tells it from an older card with the same id.
(slopewise.afterChange = slopewise.afterChange || []).push(() => {
  const {id = "", block, isDrawn = () => true} = slopewise.destination ?? {};
  const card = document.getElementById(id);
  if (!card || !isDrawn(card) || document.querySelector(".card.waiting")) return;
  slopewise.destination = null;
  card.scrollIntoView({block});
});

// Leaving a text box redraws the page, which could replace a link between the press and the release.
// So the box keeps the focus until the click, and then its text and the click go together.
{
  const typing = () => document.querySelector(".dash-input-element:focus");
  const pressed = (event) => event.target.closest?.('a[href^="?"], [data-action]');
  document.addEventListener("mousedown", (event) => pressed(event) && typing() && event.preventDefault());
  document.addEventListener("click", (event) => pressed(event) && typing()?.blur(), true);
}
