// Warns before a seat lapses, and takes the page off the screen when it has, since another reader may now sit.

const ASK_EVERY = 20, WARN_AT = 120;
const seat = document.getElementById("seat").action, ending = document.getElementById("seat-ending");
let wasSeated = false;

async function ask(options = { method: "HEAD" }) {
  const { headers } = await fetch(seat, options);
  if (!headers.has("Seat-Seconds")) return;
  const seconds = Number(headers.get("Seat-Seconds"));
  if (wasSeated && !seconds) {
    location.replace(`${seat}?${new URLSearchParams({ back: location.pathname + location.search })}`);
  }
  wasSeated ||= seconds > 0;
  ending.hidden = !seconds || seconds > WARN_AT;
}

ending.querySelector("button").onclick = () => ask({ method: "POST", body: new URLSearchParams({ do: "stay" }) });
addEventListener("pageshow", () => ask());
addEventListener("visibilitychange", () => document.hidden || ask());
setInterval(ask, ASK_EVERY * 1000);
