// Shows the compiler's findings and preview for the team in the Setup tab.

import { dag } from "./dag.js";
import { h } from "./dom.js";
import { badge, facts, notice } from "./components.js";
import { count, number } from "./formatting.js";

const NO_GOAL = { cause: "There is no goal yet.", remedy: "Say what the team should do, under Goal." };

export function previewGraph({ stages }) {
  const nodes = stages.map((stage) => ({
    id: stage.id,
    needs: stage.needs,
    detail: [stage.role ?? stage.run, ...stage.gates].join(" · "),
    stacked: stage.for_each !== null,
    backTo: stage.back_to,
  }));
  return dag(nodes);
}

export function previewFacts({ provider, workers, gates, bounds, setup }) {
  const gate = ({ name, checks }) =>
    h(
      "div",
      checks.includes(name)
        ? h("code", name)
        : [
            name,
            " ",
            checks.length ? checks.map((check) => h("code", check)) : badge("not run", "no command found"),
          ],
    );
  return facts([
    [
      "Agents",
      `${provider ?? "no executor"}, ${workers === "auto" ? "auto workers" : count(workers, "worker")}`,
    ],
    ["Agent calls", agentCalls(bounds)],
    ["Setup", setup && h("code", setup)],
    ["Final checks", gates.map(gate)],
  ]);
}

export function problems({ findings, problem, preview }, live) {
  const finding = (found) =>
    h(
      "div.finding",
      h("p", badge(found.severity), found.message),
      h("small", `${found.file}:${found.line} · ${found.rule}`),
      found.source.trim() && h("code", found.source.trim()),
    );
  const blockers = [problem, ...(preview?.problems ?? [])].filter(Boolean);
  return [
    preview && !findings.length && h("p", badge("passed", "Lint finds nothing")),
    findings.map(finding),
    blockers.map((blocker) =>
      blocker.cause === "There is no task." ? notice(NO_GOAL, "idle") : notice(blocker, "warning"),
    ),
    !live &&
      notice(
        {
          cause: "This server cannot start a run.",
          remedy: "For that: ORCHESTRATE_EXECUTE_LIVE=1 orchestrate ui",
        },
        "idle",
      ),
  ];
}

function agentCalls(bounds) {
  const least = number(bounds.min_agent_calls);
  if (!bounds.open_ended.length) return `${least} to ${number(bounds.max_agent_calls)}`;
  return `at least ${least}, and more for each item of ${bounds.open_ended.join(", ")}`;
}
