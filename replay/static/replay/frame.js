// Runs first in each archived page. It is a convenience: the page can undo all of it, and safety rests on headers.
(() => {
  const script = document.currentScript;
  const isPdf = script.hasAttribute("data-pdf");
  script.remove();

  const banner = location.origin.replace(/\/\/[^.]+\./, "//");
  let outermost = window;
  while (outermost !== top && outermost.parent !== top) outermost = outermost.parent;

  function frameNamed(name, frame = outermost) {
    try {
      if (frame.name === name) return frame;
    } catch {
      return null; // A frame that was blocked or sandboxed further.
    }
    for (let i = 0; i < frame.length; i++) {
      const found = frameNamed(name, frame[i]);
      if (found) return found;
    }
    return null;
  }

  // The sandbox refuses to open a window or to navigate another frame, which would leave such links dead.
  addEventListener("click", (event) => {
    const link = event.composedPath().find((node) => node.matches?.("a[href], area[href]"));
    if (!link || event.defaultPrevented || typeof link.href !== "string") return;
    if (event.ctrlKey || event.metaKey || event.shiftKey || link.hasAttribute("download")) return;
    const name = link.target || document.querySelector("base[target]")?.target || "_self";
    if (name === "_self") return;
    const frame = name === "_parent" && window !== outermost ? parent : frameNamed(name) || outermost;
    event.preventDefault();
    const plain = frame.document.createElement("a");
    plain.href = link.href;
    plain.target = "_self";
    plain.click();
  });

  if (window !== outermost || window === top) return;

  const theBanner = parent;
  function report() {
    const path = location.pathname + location.search + location.hash;
    theBanner.postMessage({ path, title: document.title, isPdf }, banner);
  }
  for (const name of ["DOMContentLoaded", "pageshow", "hashchange", "popstate"]) addEventListener(name, report);
  window.navigation?.addEventListener("currententrychange", report);
})();
