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

  // The places in the server's queue of the requests that wait there.
  const places = new Map();
  const showPlace = (request, place) => {
    place ? places.set(request, place) : places.delete(request);
    let toast = document.getElementById("queued");
    if (!places.size) return toast?.remove();
    toast ||= document.getElementById("page").appendChild(Object.assign(document.createElement("p"), {id: "queued", className: "transfer", role: "status"}));
    const first = Math.min(...places.values());
    const words = `The server is busy with other heavy work. This is ${first === 1 ? "next" : `number ${first}`} in the queue.`;
    if (toast.textContent !== words) toast.textContent = words;
  };

  // Asks until the answer is ready: see server/queueing.py. A proxy may tire of long work first, which goes on if asked for again.
  const patiently = async (address, options, onWait = () => {}) => {
    const headers = new Headers(options.headers);
    headers.set("X-Slopewise-Ticket", "");
    headers.set("X-Slopewise-Boxes", slopewise.chartBoxes());
    try {
      for (;;) {
        // An answer that is slow to come means that the wait is over, and the work has begun.
        const asked = performance.now(), begun = setTimeout(showPlace, 700, headers, 0);
        const answer = await plainFetch(address, {...options, headers}).finally(() => clearTimeout(begun));
        const proxyTired = answer.status === 504 && performance.now() - asked > 5000 && (await plainFetch("health")).ok;
        if (answer.status !== 202 && !proxyTired) return answer;
        headers.set("X-Slopewise-Ticket", answer.headers.get("X-Slopewise-Ticket") ?? "");
        showPlace(headers, Number(answer.headers.get("X-Slopewise-Place")));
        onWait();
        if (!proxyTired) await new Promise((done) => setTimeout(done, 250));
      }
    } finally {
      showPlace(headers, 0);
    }
  };

  slopewise.fetched = async (address, options = {}) => {
    const answer = await patiently(address, {...options, headers: {Accept: "application/json"}}).catch(() => null);
    if (answer?.ok) return answer;
    throw new Error(await causeOf(answer));
  };

  // Dash ignores a request that a newer one has overtaken, but leaves it open, and the server would go on working for it.
  // It is closed a moment later, so that work which the newer one also needs is not begun again.
  const open = new Set();
  // An answer that has come meanwhile is left alone, for Dash may be reading it.
  const close = (call) => call.answered || call.control.abort();
  const drop = (which) => [...open].filter(which).forEach((call) => (open.delete(call), setTimeout(close, 500, call)));

  window.fetch = async (address, options) => {
    if (!String(address).includes("_dash-update-component")) return plainFetch(address, options);
    const card = JSON.parse(options.body).outputs.id?.later, call = {card, control: new AbortController()};
    drop((other) => other.card === card);
    open.add(call);
    // A new screen asks for its own late cards.
    const dropCards = () => card || drop((other) => other.card);
    try {
      const answer = await patiently(address, {...options, signal: call.control.signal}, dropCards);
      call.answered = true;
      if (answer.status === 200) dropCards();
      slopewise.report(answer.ok ? "" : `${await causeOf(answer.clone())} Your last change is not shown.`);
      return answer;
    } catch (error) {
      if (call.control.signal.aborted) return new Response(null, {status: 204});
      slopewise.report(`${await causeOf(null)} Your last change is not shown.`);
      throw error;
    } finally {
      open.delete(call);
    }
  };
}
