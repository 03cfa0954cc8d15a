// The Share dialog's choice among the server's addresses.
document.addEventListener("change", ({target}) => {
  if (target.id !== "share-host") return;
  slopewise.working(target, async () => {
    const answer = await slopewise.fetched(`share?via=${encodeURIComponent(target.value)}`, {method: "POST", body: target.dataset.page});
    const dialog = target.closest("dialog");
    dialog.replaceChildren(dialog.firstElementChild, document.createRange().createContextualFragment(await answer.text()));
    document.getElementById("share-host")?.focus();
  });
});
