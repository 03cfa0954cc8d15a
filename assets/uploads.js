// A file that is chosen, dropped or pasted is streamed to the server. Dash's own upload would hold it all in memory.
window.slopewise = window.slopewise || {};

// On the Predict view, a table that is dropped or pasted holds new rows. Elsewhere it is a new analysis.
slopewise.uploadKey = () => {
  const predicting = new URLSearchParams(location.search).get("view") === "predict";
  return document.querySelector("#view [data-upload]")?.dataset.upload ?? (predicting ? "new" : "data");
};

// The predictions are at the foot of the view, and are drawn after the rest.
slopewise.showNewRows = (upload) => {
  const isDrawn = (card) => location.search.includes(upload) && card.querySelector(`[href*="${upload}"], .notice`);
  slopewise.destination = {id: "new-rows", block: "nearest", isDrawn};
};

slopewise.upload = (file, key = slopewise.uploadKey()) => {
  const limit = Number(document.querySelector("[data-limit]").dataset.limit);
  if (file.size > limit) return slopewise.refuse(`${file.name} is larger than the limit of ${limit / 1e9} GB.`);
  const toast = Object.assign(document.createElement("label"), {className: "transfer", role: "status"});
  const words = document.createTextNode(`Sending ${file.name}`);
  const bar = Object.assign(document.createElement("progress"), {value: 0});
  toast.append(words, bar);
  document.getElementById("page").append(toast);
  const request = new XMLHttpRequest();
  request.upload.onprogress = (event) => (bar.value = event.loaded / event.total);
  request.upload.onload = () => ((words.data = `Reading ${file.name}`), bar.removeAttribute("value"));
  request.onloadend = () => {
    toast.remove();
    const {id, error} = request.response || {};
    if (id && key === "new") slopewise.showNewRows(id);
    if (id) slopewise.gesture(key, id);
    else slopewise.refuse(error || `${file.name} did not reach the server. It may be too large for a proxy.`);
  };
  request.responseType = "json";
  request.open("POST", `upload?name=${encodeURIComponent(file.name)}&for=${key}`);
  request.setRequestHeader("Content-Type", "application/octet-stream");
  for (const [name, value] of Object.entries(slopewise.credentials)) request.setRequestHeader(name, value);
  request.send(file);
};

document.addEventListener("change", ({target}) => {
  if (!target.dataset?.upload || !target.files.length) return;
  slopewise.upload(target.files[0], target.dataset.upload);
  target.value = "";
});

for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", name === "dragover");
    document.body.classList.toggle("predicting", slopewise.uploadKey() === "new");
    if (name === "drop" && event.dataTransfer.files.length) slopewise.upload(event.dataTransfer.files[0]);
  });
}

document.addEventListener("paste", (event) => {
  const text = event.clipboardData.getData("text/plain");
  const typing = event.target.matches?.("textarea, input:not([type=radio], [type=checkbox], [type=file], [readonly])");
  if (!typing && text.trim().includes("\n")) slopewise.upload(new File([text], "Pasted cells.tsv"));
});
