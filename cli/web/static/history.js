// The History tab.

import { get, poll } from "./api.js";
import { fill, h, paint } from "./dom.js";
import { badge, empty, more, table } from "./components.js";
import { runPage } from "./run.js";
import { cost, count, date, duration } from "./formatting.js";

const PAGE = 50;
// These are module state, so that they survive a visit to a run's page.
let [search, limit] = ["", PAGE];

const COLUMNS = {
  Status: (row) => badge(row.verified ? "verified" : row.status),
  Goal: (row) => [
    h("a", { href: `#history/${row.run}` }, row.task || row.blueprint),
    h("div.faint", row.run),
    row.unverified.map(({ detail }) => h("div.warning", `Not verified. ${detail}`)),
  ],
  Blueprint: (row) => row.blueprint,
  Team: (row) => row.team,
  Executor: (row) => row.provider,
  Started: (row) => row.started_at && date(row.started_at),
  Time: (row) => row.elapsed !== null && duration(row.elapsed),
  Cost: (row) => row.cost_usd !== null && cost(row.cost_usd, row.cost_is_estimate),
};

export function historyTab(main, run) {
  const body = h("div");
  if (run) {
    fill(main, h("p", h("a", { href: "#history" }, "← All runs")), body);
    return runPage(body, run);
  }
  const total = h("span.faint", { role: "status" });
  const oninput = ({ target }) => (([search, limit] = [target.value, PAGE]), refresh());
  const input = h("input", {
    type: "search",
    value: search,
    placeholder: "Search goal, status or team",
    "aria-label": "Search runs",
    size: 28,
    oninput,
  });
  fill(main, h("section.card", h("header", h("h1", "History"), total, input), body));
  const refresh = poll(body, 3000, async () => {
    const { runs, matching, unread } = await get("runs", { search, limit });
    const none = search
      ? empty("No run fits.")
      : empty("This repository has no runs yet. ", h("a", { href: "#setup" }, "Set one up."));
    paint(total, count(matching, "run"), unread > 0 && `, and ${count(unread, "older one")} still to read`);
    paint(
      body,
      table(COLUMNS, runs, (row) => row.run) || none,
      more(matching - runs.length, () => ((limit += 4 * PAGE), refresh())),
    );
    return unread ? 50 : null;
  });
}
