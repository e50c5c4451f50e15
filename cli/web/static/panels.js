// The read-only panels of a run's page. Each takes the run's feed.

import { artifactLink } from "./task_details.js";
import { h } from "./dom.js";
import { badge, block, card, data, empty, facts, gateTable, table } from "./components.js";
import { clock, cost, count, duration, number, unfenced } from "./formatting.js";

const MOST = 100;
const rest = (all, noun) =>
  all.length > MOST && empty(`And ${count(all.length - MOST, noun)} more: see \`orchestrate report\`.`);

export function counters(run) {
  const { summary, limits, eval_rounds, fruitless_cycles } = run.overview;
  const tasks = run.tasks.filter((task) => task.current && task.state !== "skipped");
  const { input_tokens, cached_input_tokens, output_tokens, cost_usd, cost_is_estimate } = summary.usage;
  const outOf = (limit, word = number) => limit !== null && `of ${word(limit)}`;
  const counter = (name, value, aside) =>
    h("div", h("dt", name), h("dd", value, aside && h("small", ` ${aside}`)));
  return [
    counter("Tasks done", number(tasks.filter((task) => task.state === "done").length), outOf(tasks.length)),
    counter("Cycle", summary.cycles, outOf(limits.max_cycles)),
    counter("Evaluation rounds", eval_rounds, outOf(limits.max_eval_rounds)),
    counter("Fruitless cycles", fruitless_cycles, outOf(limits.stuck_threshold_cycles)),
    counter("Time", duration(run.elapsed), outOf(limits.max_duration, duration)),
    counter("Agent calls", number(summary.agent_calls), outOf(limits.max_agent_calls)),
    counter(
      "Tokens",
      input_tokens + output_tokens ? number(input_tokens + output_tokens) : "–",
      outOf(limits.max_tokens),
    ),
    cached_input_tokens > 0 && counter("Cached tokens", number(cached_input_tokens)),
    counter(
      "Cost",
      summary.agent_calls ? cost(cost_usd, cost_is_estimate) : "–",
      outOf(limits.max_cost_usd, cost),
    ),
  ];
}

export function runningJobs(run) {
  const columns = {
    Job: ({ job }) => h("strong", job.task ?? job.label ?? job.kind),
    Who: ({ job }) => job.role ?? { check: "gate" }[job.kind] ?? job.kind,
    Executor: ({ job }) => job.executor,
    Worker: ({ worker }) => worker,
    Doing: ({ latest_line }) => latest_line && h("code", latest_line),
    Time: ({ started_at }) => duration(run.now - started_at),
  };
  const jobs = table(columns, run.activities.slice(0, MOST), ({ job }) => job.job);
  return run.isLive && card("Running now", jobs || empty("No job is running."));
}

export const events = (run) =>
  run.events.toReversed().map((event) =>
    h(
      "li",
      h("time", clock(event.at)),
      h(
        "span",
        event.spans.map(({ text, tone }) => h(`span.${tone}`, text)),
      ),
    ),
  );

export function outcome(run) {
  const { summary, verification, caveats, cycle_failure: cycleFailure, steps } = run.overview;
  const worstFirst = summary.gates.toSorted((one, other) => (one.passed === true) - (other.passed === true));
  const known = [
    ["Verified", verification],
    ["Branch", summary.branch && h("code", summary.branch)],
    ...caveats,
  ];
  return [
    run.hasEnded &&
      card("Evidence", facts(known), gateTable(worstFirst.slice(0, MOST)), rest(worstFirst, "gate")),
    run.hasEnded &&
      card(
        "Next, in a terminal",
        steps.map((step) => h("div.step", h("span.faint", step.purpose), h("code", step.command))),
      ),
    cycleFailure && card("Why the last cycle was started", block(unfenced(cycleFailure))),
  ];
}

export const worthKnowing = ({ hasEnded, overview }) =>
  !hasEnded && overview.caveats.length > 0 && card("Worth knowing", facts(overview.caveats));

export function verdicts(run) {
  const given = [...run.jobs.values()].filter((job) => job.verdict).reverse();
  const verdict = ({ name, task, cycle, verdict: { verdict, summary, status, ...others } }) =>
    h(
      "article.verdict",
      h(
        "p",
        badge(String(verdict)),
        h("strong", name),
        h("span.faint", `on ${task ?? "the final tree"}, cycle ${cycle}`),
      ),
      h("p.prose", summary),
      data(others),
    );
  return given.length > 0 && card("Verdicts", given.slice(0, MOST).map(verdict), rest(given, "verdict"));
}

export function artifacts(run) {
  const files = run.tasks.flatMap((task) => task.artifacts.map((path) => ({ task, path })));
  const columns = { File: ({ task, path }) => artifactLink(run.id, task, path), From: ({ task }) => task.id };
  return (
    files.length > 0 &&
    card(
      "Artifacts",
      table(columns, files.slice(0, MOST)),
      files.length > MOST && empty("Open a task for the rest."),
    )
  );
}

export function costs(run) {
  const byRole = Map.groupBy(
    [...run.jobs.values()].filter((job) => job.kind === "agent"),
    (job) => job.name,
  );
  const sum = (jobs, of) => jobs.reduce((total, job) => total + of(job), 0);
  const tokens =
    (key) =>
    ([, jobs]) =>
      number(sum(jobs, (job) => job.usage?.[key] ?? 0)).replace(/^0$/, "");
  const isPriced = (job) => job.end === null || Number.isFinite(job.usage?.cost_usd);
  const columns = {
    Role: ([role]) => role,
    Calls: ([, jobs]) => number(jobs.length),
    Time: ([, jobs]) => duration(sum(jobs, (job) => (job.end ?? run.elapsed) - job.start)),
    "Tokens in": tokens("input_tokens"),
    "Of those, cached": tokens("cached_input_tokens"),
    "Tokens out": tokens("output_tokens"),
    Cost: ([, jobs]) =>
      cost(
        jobs.every(isPriced) && jobs[0].usage ? sum(jobs, (job) => job.usage?.cost_usd ?? 0) : null,
        jobs.some((job) => job.usage?.cost_is_estimate),
      ),
  };
  return byRole.size > 0 && card("Cost by role", table(columns, [...byRole]));
}
