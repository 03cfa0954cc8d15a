// Run a few things shortly after the page changes, once the drawing that the user waits for is done.
window.slopewise = window.slopewise || {};

{
  const jobs = (slopewise.afterChange = slopewise.afterChange || []);
  let timer = 0;
  const run = () => {
    timer = 0;
    jobs.forEach((job) => job());
    watcher.takeRecords();
  };
  const soon = () => (timer ||= setTimeout(run, 30));
  const watcher = new MutationObserver(soon);
  watcher.observe(document.body, {childList: true, subtree: true});
  addEventListener("resize", soon);
  document.addEventListener("toggle", soon, true);
  document.fonts.addEventListener("loadingdone", soon);
}
