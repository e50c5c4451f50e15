// Requests to the server. The cookie allows only reading; every change needs the token.

import { h, paint } from "./dom.js";

const given = new URLSearchParams(location.search).get("token");
if (given) {
  // Unlike a cookie, browser storage is separate for each port.
  localStorage.setItem("token", given);
  history.replaceState(null, "", location.pathname + location.hash);
}

export class Problem extends Error {
  constructor({ cause, remedy }) {
    super(cause);
    Object.assign(this, { cause, remedy });
  }
}

export const address = (path, query = {}) => `/api/${path}?${new URLSearchParams(query)}`;
export const get = (path, query) => request(address(path, query));
export const post = (path, body = {}) =>
  request(address(path), {
    method: "POST",
    headers: { Authorization: `Bearer ${localStorage.getItem("token")}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

async function request(url, options) {
  const response = await fetch(url, options).catch(() => null);
  const lost = !response || response.status === 401;
  const cause = "The server does not answer this page. Runs go on without it.";
  const remedy = "Start `orchestrate ui` and open the address that it prints.";
  paint(document.getElementById("connection"), lost && h("p", `${cause} ${remedy}`));
  if (lost) throw new Problem({ cause, remedy });
  if (response.ok) return response.json();
  const unexplained = { cause: `The server failed (${response.status}).`, remedy: "Its terminal says why." };
  throw new Problem(await response.json().catch(() => unexplained));
}

/** Calls `step` repeatedly while `element` is on the page. If it returns a number, that is the next pause. */
export function poll(element, milliseconds, step) {
  let timer;
  let busy = false;
  let again = false;
  async function turn() {
    if (busy) return void (again = true);
    clearTimeout(timer);
    busy = true;
    const pause = await step().catch((error) => error instanceof Problem || reportError(error));
    if (element.isConnected)
      timer = setTimeout(turn, again ? 0 : Number.isFinite(pause) ? pause : milliseconds);
    busy = again = false;
  }
  turn();
  return turn;
}
