// A file that is chosen, dropped or pasted is streamed to the server. Dash's own upload would hold it all in memory.
window.slopewise = window.slopewise || {};

slopewise.upload = (file, key = "data") => {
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
    if (id) slopewise.gesture(key, id);
    else slopewise.refuse(error || `${file.name} did not reach the server. It may be too large for a proxy.`);
  };
  request.responseType = "json";
  request.open("POST", `upload?name=${encodeURIComponent(file.name)}`);
  request.setRequestHeader("Content-Type", "application/octet-stream");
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
    const key = event.target.closest?.(".card")?.querySelector("[data-upload]")?.dataset.upload;
    if (name === "drop" && event.dataTransfer.files.length) slopewise.upload(event.dataTransfer.files[0], key);
  });
}

document.addEventListener("paste", (event) => {
  const text = event.clipboardData.getData("text/plain");
  const typing = event.target.matches?.("textarea, input:not([type=radio], [type=checkbox], [type=file], [readonly])");
  if (!typing && text.trim().includes("\n")) slopewise.upload(new File([text], "Pasted cells.tsv"));
});
