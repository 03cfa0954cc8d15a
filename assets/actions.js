// Buttons that do more than follow a link. One with an action that is not listed here goes to the server.
window.slopewise = window.slopewise || {};

slopewise.refuse = (sentence) => slopewise.gesture("refusal", sentence);

slopewise.dialog = (title, html) => {
  const dialog = document.createElement("dialog");
  dialog.setAttribute("aria-label", title);
  dialog.innerHTML = `<form method="dialog"><h2></h2><button class="button">Close</button></form>${html}`;
  dialog.querySelector("h2").textContent = title;
  dialog.onclose = () => dialog.remove();
  dialog.onclick = (event) => event.target === dialog && dialog.close();
  document.getElementById("page").append(dialog);
  dialog.showModal();
};

slopewise.actions = Object.assign(slopewise.actions || {}, {
  async share(address) {
    const answer = await fetch("share", {method: "POST", body: new URL(address, location).href});
    slopewise.dialog("Share this analysis", await answer.text());
  },

  copy(text, button) {
    // The clipboard API exists only under HTTPS and on localhost, and an internal URL is often neither.
    const write = (event) => (event.clipboardData.setData("text/plain", text), event.preventDefault());
    document.addEventListener("copy", write, {once: true});
    const label = button.textContent;
    button.textContent = document.execCommand("copy") ? "Copied" : "Could not copy";
    setTimeout(() => (button.textContent = label), 1500);
  },

  async delete(id) {
    if (!confirm("Delete this file from the server? Links to it will stop working.")) return;
    const answer = await fetch(`upload/${id}`, {method: "DELETE"});
    answer.ok ? slopewise.go("?") : slopewise.refuse((await answer.json()).error);
  },
});

document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll("details.menu[open]")) menu.open = menu.contains(event.target);
  const button = event.target.closest?.("[data-action]");
  if (!button) return;
  const {action, value = ""} = button.dataset;
  (slopewise.actions[action] || ((value) => slopewise.gesture(action, value)))(value, button);
});
