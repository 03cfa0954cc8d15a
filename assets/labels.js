// Dash's controls take no label, and give radio buttons and tick boxes the roles of a list box.
window.slopewise = window.slopewise || {};

(slopewise.afterChange = slopewise.afterChange || []).push(() => {
  for (const field of document.querySelectorAll(".field")) {
    for (const input of field.querySelectorAll("[role=slider], input:is([type=text], [type=number], [type=search])")) {
      input.setAttribute("aria-label", field.getAttribute("aria-label"));
    }
    for (const part of field.querySelectorAll(":is(.segments, .ticks)[role], :is(.segments, .ticks) [role]")) {
      part.removeAttribute("role");
      part.removeAttribute("aria-selected");
    }
    // This input exists to pass the Tab key's focus on to its button, which can take it itself.
    for (const relay of field.querySelectorAll(".dash-dropdown-focus-target")) {
      relay.hidden = true;
      relay.nextElementSibling.tabIndex = 0;
    }
  }
});
