// A frame on another site can keep no cookie, so there each request says in its headers what the cookies would.
window.slopewise = window.slopewise || {};
slopewise.credentials = {};
{
  const framed = window !== top;
  const pairs = location.search.slice(1).split("&").filter(Boolean);
  const offered = pairs.findLast((pair) => pair.startsWith("key="));
  const kept = framed && location.hash.startsWith("#key=") ? location.hash.slice(1) : undefined;
  const others = pairs.filter((pair) => !pair.startsWith("key="));
  const address = (query) => location.pathname + (query.length ? `?${query.join("&")}` : "");

  // Where storage is blocked too, uploads are listed until the frame is loaded again. Their links still open.
  const owner = () => {
    const fresh = Array.from(crypto.getRandomValues(new Uint8Array(24)), (byte) => byte.toString(16).padStart(2, "0")).join("");
    try {
      return (localStorage.slopewiseOwner ??= fresh);
    } catch {
      return fresh;
    }
  };

  // The key is no part of the analysis. A frame has no address bar, and keeps it in the fragment for a reload.
  if ("refused" in document.currentScript.dataset) {
    if (kept) location.replace(address([...others, kept]));
  } else if (offered) {
    history.replaceState(null, "", address(others) + (framed ? `#${offered}` : location.hash));
  }

  if (framed) {
    slopewise.credentials = {"Slopewise-Key": (offered ?? kept ?? "").slice("key=".length), "Slopewise-Owner": owner()};

    const plainFetch = window.fetch;
    window.fetch = (resource, options = {}) => {
      const headers = new Headers(options.headers);
      for (const [name, value] of Object.entries(slopewise.credentials)) headers.set(name, value);
      return plainFetch(resource, {...options, headers});
    };

    // A link sends no headers.
    addEventListener("click", (event) => {
      const link = event.target.closest?.('a[href^="download/"]');
      if (!link || event.defaultPrevented) return;
      event.preventDefault();
      slopewise.download(link);
    });
  }
}
