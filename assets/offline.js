// Dash says nothing when the server does not answer, which would leave the controls ahead of the plots.
{
  const plainFetch = window.fetch;
  const report = (answered) => {
    document.getElementById("offline")?.remove();
    if (answered) return;
    const textContent = "The server did not answer, so your last change is not shown. Reload the page when it is back.";
    document.getElementById("page")?.append(Object.assign(document.createElement("p"), {id: "offline", className: "transfer", role: "alert", textContent}));
  };
  window.fetch = (address, ...rest) => {
    const answer = plainFetch(address, ...rest);
    if (String(address).includes("_dash-update-component")) answer.then(({ok}) => report(ok), () => report(false));
    return answer;
  };
}
