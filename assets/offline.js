// Requests to the server, and a sentence with the cause when one fails. Dash itself would say nothing.
window.slopewise = window.slopewise || {};
{
  const plainFetch = window.fetch;

  // Shown without the server's help, since the server may be what is wrong.
  slopewise.report = (textContent) => {
    document.getElementById("offline")?.remove();
    if (!textContent) return;
    const toast = Object.assign(document.createElement("p"), {id: "offline", className: "transfer", role: "alert", textContent});
    document.getElementById("page")?.append(toast);
  };

  const causeOf = async (answer) => {
    if (answer?.status === 422) return answer.text();
    const said = await answer?.json().then(({error}) => error, () => "");
    const silent = !answer || [502, 503, 504].includes(answer.status);
    return said || (silent ? "The server did not answer." : `The server answered with error ${answer.status}.`);
  };

  slopewise.fetched = async (address, options = {}) => {
    const answer = await plainFetch(address, {...options, headers: {Accept: "application/json"}}).catch(() => null);
    if (answer?.ok) return answer;
    throw new Error(await causeOf(answer));
  };

  window.fetch = (address, ...rest) => {
    const request = plainFetch(address, ...rest);
    if (String(address).includes("_dash-update-component")) {
      request.catch(() => null).then(async (answer) =>
        slopewise.report(answer?.ok ? "" : `${await causeOf(answer?.clone())} Your last change is not shown.`));
    }
    return request;
  };
}
