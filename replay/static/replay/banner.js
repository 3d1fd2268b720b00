// Keeps the address and the title in step with the frame, so that a page can be bookmarked.

function archivedUrl(path, home) {
  const elsewhere = /^\/__tombo__\/(?:\d{14}\/)?(.*)/s.exec(path);
  return new URL(elsewhere ? elsewhere[1] : home + path);
}

// The message comes from somebody else's script, so it is only ever text, or an address within this item.
addEventListener("message", ({ source, origin: sender, data }) => {
  const frame = document.querySelector("iframe");
  const { base, home, origin, publication } = frame.dataset;
  if (source !== frame.contentWindow || sender !== origin || typeof data?.path !== "string") return;
  const url = data.path.startsWith("/") && archivedUrl(data.path, home);
  if (!url || !["http:", "https:"].includes(url.protocol)) return;
  history.replaceState(null, "", base + url.href);
  document.title = data.title ? `${String(data.title).slice(0, 300)} · ${publication}` : publication;
  // The server leaves the sandbox off the frame for a PDF alone.
  if (data.isPdf || !frame.hasAttribute("sandbox")) location.reload();
});

// The server never sees the fragment.
const fragment = location.hash;
addEventListener("DOMContentLoaded", () => {
  const frame = document.querySelector("iframe");
  // A new frame, because a second navigation of this one would race with its first.
  if (fragment) frame.replaceWith(Object.assign(frame.cloneNode(), { src: frame.src + fragment }));
});
