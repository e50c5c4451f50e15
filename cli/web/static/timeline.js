// Draws a run's jobs on a timeline of the time that it was live.

import { h, svg } from "./dom.js";
import { empty } from "./components.js";
import { clipped, duration, number } from "./formatting.js";

const [ROW, TOP, MOST_ROWS, MOST_BARS] = [24, 22, 30, 500];
const KINDS = { agent: "agent", command: "command", check: "gate" };

export function timeline(all, elapsed) {
  const jobs = all.filter((job) => KINDS[job.kind]);
  if (!jobs.length) return empty("No job has started.");
  const total = Math.max(elapsed, 0.1);
  const named = Map.groupBy(jobs, (job) => job.task ?? `gate: ${job.name}`);
  const rows = named.size <= MOST_ROWS ? [...named] : packed(jobs, total);
  const height = TOP + rows.length * ROW;
  const bars = jobs.length > MOST_BARS ? merged : separate;
  const names = rows.map(([name], row) =>
    svg("text", { y: TOP + row * ROW + 16 }, svg("title", name), clipped(name, 26)),
  );
  const used = new Set(jobs.map(tone));
  return [
    h(
      "div.timeline",
      svg("svg", { width: named.size <= MOST_ROWS ? 190 : 70, height }, names),
      svg(
        "svg.lanes",
        { height, role: "img", "aria-label": `${number(jobs.length)} jobs in ${duration(total)}` },
        ticks(total, height),
        bars(rows, total, height),
      ),
    ),
    h(
      "p.legend",
      ["agent", "command", "gate", "failed"].filter((kind) => used.has(kind)).map((kind) => h(`span.${kind}`, kind)),
    ),
  ];
}

const tone = (job) => (job.failed ? "failed" : KINDS[job.kind]);

/** If there are too many tasks for a row each, those that do not overlap in time share a row. */
function packed(jobs, total) {
  const lanes = [];
  for (const job of jobs) {
    const free = lanes.find((lane) => (lane.at(-1).end ?? total) <= job.start);
    if (free || lanes.length >= MOST_ROWS) (free ?? lanes.at(-1)).push(job);
    else lanes.push([job]);
  }
  return lanes.map((lane, place) => [`lane ${place + 1}`, lane]);
}

function ticks(total, height) {
  const steps = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400];
  const step = steps.find((seconds) => total / seconds <= 8) ?? total / 8;
  return Array.from({ length: Math.ceil((total * 0.96) / step) }, (_, place) => {
    const x = `${(100 * place * step) / total}%`;
    return [
      svg("line", { x1: x, x2: x, y1: 4, y2: height }),
      svg("text.aside", { x, dx: 5, y: 13 }, duration(place * step).replace(".0s", "s")),
    ];
  });
}

const separate = (rows, total) =>
  rows.map(([, jobs], row) =>
    jobs.map((job) => {
      const took = (job.end ?? total) - job.start;
      const shape = { x: `${(100 * job.start) / total}%`, width: `${Math.max((100 * took) / total, 0.3)}%` };
      const title = [job.task, job.name, duration(took), job.failed && "failed"].filter(Boolean).join(" · ");
      return svg(
        `rect.${tone(job)}`,
        { ...shape, y: TOP + row * ROW + 4, height: ROW - 8, rx: 4 },
        svg("title", title),
      );
    }),
  );

/** Merges the bars into one SVG path for each colour, so that many jobs stay quick to draw. */
function merged(rows, total, height) {
  const paths = { agent: new Set(), command: new Set(), gate: new Set(), failed: new Set() };
  rows.forEach(([, jobs], row) => {
    for (const job of jobs) {
      const [from, to] = [job.start, job.end ?? total].map((time) => Math.round((1000 * time) / total));
      paths[tone(job)].add(
        `M${from} ${TOP + row * ROW + 4}H${Math.max(to - 0.5, from + 1)}v${ROW - 8}H${from}z`,
      );
    }
  });
  const drawn = Object.entries(paths).map(([kind, shapes]) =>
    svg(`path.${kind}`, { d: [...shapes].join("") }),
  );
  return svg("svg", { viewBox: `0 0 1000 ${height}`, preserveAspectRatio: "none" }, drawn);
}
