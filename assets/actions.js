// Buttons that do more than follow a link. One with an action that is not listed here goes to the server.
window.slopewise = window.slopewise || {};

slopewise.refuse = (sentence) => slopewise.gesture("refusal", sentence);

slopewise.dialog = (title, html) => {
  const dialog = document.createElement("dialog");
  dialog.setAttribute("aria-label", title);
  dialog.innerHTML = `<div class="dialog-head"><h2></h2><button class="button" data-action="close">Close</button></div>${html}`;
  dialog.querySelector("h2").textContent = title;
  dialog.onclose = () => dialog.remove();
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  document.getElementById("page").append(dialog);
  dialog.showModal();
};

// Shows on the button that work is under way, and says why if it fails.
slopewise.working = async (button, work) => {
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  slopewise.report("");
  try {
    await work();
  } catch (error) {
    button.closest("dialog")?.close();
    slopewise.report(error.message);
  } finally {
    button.ariaBusy = null;
  }
};

// A header button's value, once any change that is on its way has been drawn.
slopewise.drawnValue = async (action) => {
  do await new Promise((done) => setTimeout(done, 50));
  while (document.querySelector("#view[data-dash-is-loading]"));
  return document.querySelector(`#header [data-action="${action}"]`).dataset.value;
};

slopewise.actions = Object.assign(slopewise.actions || {}, {
  close: (_, button) => button.closest("dialog").close(),

  share: (_, button) => slopewise.working(button, async () => {
    const body = new URL(await slopewise.drawnValue("share"), location).href;
    slopewise.dialog("Share this analysis", await (await slopewise.fetched("share", {method: "POST", body})).text());
  }),

  copy(text, button) {
    // The clipboard API exists only under HTTPS and on localhost, and an internal URL is often neither.
    const write = (event) => (event.clipboardData.setData("text/plain", text), event.preventDefault());
    document.addEventListener("copy", write, {once: true});
    const label = button.textContent;
    button.textContent = document.execCommand("copy") ? "Copied" : "Could not copy";
    setTimeout(() => (button.textContent = label), 1500);
  },

  delete: (order, button) => slopewise.working(button, async () => {
    const {id, name, then} = JSON.parse(order);
    if (!confirm(`Delete ${name} from the server? Links to it will stop working.`)) return;
    await slopewise.fetched(`upload/${id}`, {method: "DELETE"});
    slopewise.go(then);
  }),
});

document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll("details.menu[open]")) menu.open = menu.contains(event.target);
  const button = event.target.closest?.("[data-action]");
  if (!button) return;
  const {action, value = ""} = button.dataset;
  (slopewise.actions[action] || ((value) => slopewise.gesture(action, value)))(value, button);
});
