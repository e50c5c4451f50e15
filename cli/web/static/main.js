// The page's entry point. The address selects the tab: #setup, #active/RUN or #history/RUN.

import { get, poll } from "./api.js";
import { fill, h, paint } from "./dom.js";
import { historyTab } from "./history.js";
import { badge, empty, failure } from "./components.js";
import { runPage } from "./run.js";
import { setupTab } from "./setup.js";
import { clipped } from "./formatting.js";

const MOST_LISTED = 6;
const main = document.querySelector("main");
const links = [...document.querySelectorAll(".top nav a")];
const switcher = h("nav.filters", { "aria-label": "Unfinished runs" });
let unfinished = [];

const place = () => location.hash.slice(1).split("/").map(encodeURIComponent);

function activeTab(main, run) {
  const body = h("div");
  fill(main, switcher, body);
  if (run) runPage(body, run);
  else
    fill(body, h("section.card", empty("No run is under way. ", h("a", { href: "#setup" }, "Set one up."))));
  showUnfinished();
}

function showUnfinished() {
  const [tab, shown] = place();
  const waiting = unfinished.some((row) => row.questions);
  document.title = waiting ? "? Teamwright" : "Teamwright";
  paint(document.getElementById("unfinished"), unfinished.length || "");
  const link = (row) =>
    h(
      "a.chip",
      { href: `#active/${row.run}`, "aria-current": row.run === shown && "true" },
      badge(row.status),
      clipped(row.task || row.run, 32),
    );
  const others =
    unfinished.length > MOST_LISTED &&
    h("a", { href: "#history" }, `${unfinished.length - MOST_LISTED} more in History`);
  paint(
    switcher,
    unfinished.some((row) => row.run !== shown) && [unfinished.slice(0, MOST_LISTED).map(link), others],
  );
  if (tab === "active" && !shown && unfinished.length) location.replace(`#active/${unfinished[0].run}`);
}

async function readUnfinished() {
  const listing = await get("runs", { limit: 0 });
  unfinished = listing.unfinished.toSorted(
    (one, other) => (other.status === "running") - (one.status === "running"),
  );
  showUnfinished();
  return listing.unread ? 500 : null;
}

function route() {
  const [tab, run] = place();
  const show = new Map([
    ["setup", setupTab],
    ["active", activeTab],
    ["history", historyTab],
  ]).get(tab);
  if (!show) return location.replace(unfinished.length ? "#active" : "#setup");
  for (const link of links) link.ariaCurrent = link.hash === `#${tab}` ? "page" : null;
  document.querySelector("dialog")?.close();
  show(main, run);
  scrollTo(0, 0);
}

function shortcut(event) {
  if (
    event.target.closest("input, textarea, select, dialog") ||
    event.ctrlKey ||
    event.metaKey ||
    event.altKey
  )
    return;
  const target =
    event.key === "/"
      ? main.querySelector("[type=search]")
      : links.find((link) => link.ariaKeyShortcuts === event.key);
  if (!target) return;
  event.preventDefault();
  target.focus();
  target.click();
}

try {
  const [{ repository, live }] = await Promise.all([get("setup-options"), readUnfinished()]);
  fill(document.getElementById("repository"), repository);
  fill(
    document.getElementById("mode"),
    h(`span.badge.${live ? "good" : "idle"}`, live ? "Live runs allowed" : "Live runs off"),
  );
  addEventListener("hashchange", route);
  addEventListener("keydown", shortcut);
  route();
  poll(main, 3000, readUnfinished);
} catch (error) {
  fill(main, failure(error));
}
