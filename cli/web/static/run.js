// The page of one run, for Active and for History.

import { poll, post, Problem } from "./api.js";
import { messageForm, runButtons } from "./controls.js";
import { diff } from "./diff.js";
import { fill, h, paint } from "./dom.js";
import { openTask } from "./task_details.js";
import { Feed } from "./feed.js";
import { runGraph } from "./graph.js";
import * as panels from "./panels.js";
import { badge, card, empty, failure, folded, notice } from "./components.js";
import { questionCards } from "./questions.js";
import { taskList } from "./tasks.js";
import { timeline } from "./timeline.js";
import { clipped, date, firstLine } from "./formatting.js";

export function runPage(parent, id) {
  const run = new Feed(id);
  const [title, controls, about, counters] = [
    h("div.title"),
    h("div.actions"),
    h("div.stack"),
    h("dl.counters"),
  ];
  const [graph, jobs, lanes, changes] = [h("div"), h("div.stack"), h("div"), h("div.stack")];
  const [outcome, left, right] = [h("div.columns"), h("div.stack"), h("div.stack")];
  const output = h("div", { role: "status" });
  const stream = h("ol.events", { tabindex: 0, "aria-label": "Events, latest first" });
  const tasks = taskList(run);
  const steer = (verb, body) => post(`runs/${id}/${verb}`, body).then(() => void refresh());
  const questions = questionCards(id, (obstacle) => {
    const unresumed = obstacle && { ...obstacle, cause: `Your decision is recorded. ${obstacle.cause}` };
    fill(output, unresumed && notice(unresumed, "warning"));
    title.firstChild.focus();
    refresh();
  });
  const message = messageForm(output, steer);
  const element = h("div.stack", empty("Loading…"));
  fill(parent, element);

  // The controls and the diff are rebuilt only when these change.
  let controlsState;
  let tree;
  function draw() {
    const { summary, stopping, outages } = run.overview;
    const heading = clipped(firstLine(summary.task), 140) || summary.blueprint;
    const runFacts = [
      summary.blueprint,
      `team ${summary.team}`,
      summary.provider,
      date(summary.started_at),
      id,
    ];
    const status = stopping || (summary.verified ? "verified" : summary.status);
    paint(
      title,
      h("h1", { tabindex: -1 }, heading),
      h("p", badge(status), h("span.faint", runFacts.filter(Boolean).join(" · "))),
    );
    paint(
      about,
      summary.task.trim() !== heading &&
        summary.task &&
        h("details", h("summary", "The whole task"), h("p.prose", summary.task)),
      summary.reason &&
        summary.status !== "waiting" &&
        notice({ cause: summary.reason }, summary.status === "failed" ? "bad" : "warning"),
      outages.map((cause) => notice({ cause }, "warning")),
      summary.unverified.map(({ detail }) => notice({ cause: `Not verified. ${detail}` }, "warning")),
    );
    const hasStuck = run.tasks.some((task) => task.current && task.state === "stuck");
    const now = [summary.status, stopping, hasStuck, run.overview.questions.length > 0].join();
    if (controlsState !== now) {
      controlsState = now;
      fill(controls, runButtons(run, hasStuck, output, steer));
    }
    if (tree !== summary.tree + run.hasEnded) {
      tree = summary.tree + run.hasEnded;
      fill(
        changes,
        summary.branch &&
          card(
            "Changes",
            folded("All that has landed", () => diff(id), run.hasEnded),
          ),
      );
    }
    message.hidden = summary.status === "cancelled" || (summary.status === "passed" && !hasStuck);
    questions.update(run.overview);
    paint(graph, runGraph(run, { openTask: (task) => openTask(id, task), showStage: tasks.showStage }));
    paint(stream, panels.events(run));
    paint(outcome, panels.outcome(run));
    paint(left, panels.worthKnowing(run), panels.verdicts(run));
  }

  function tick() {
    paint(counters, panels.counters(run));
    paint(jobs, panels.runningJobs(run));
    paint(lanes, timeline([...run.jobs.values()], run.elapsed));
    paint(right, panels.costs(run), panels.artifacts(run));
    tasks.update();
  }

  const refresh = poll(element, 500, async () => {
    const began = performance.now();
    try {
      const hasNews = await run.refresh();
      if (hasNews) draw();
      if (hasNews || run.isLive) tick();
    } catch (error) {
      if (run.overview || !(error instanceof Problem)) throw error;
      return fill(element, failure(error));
    }
    if (!title.isConnected) {
      const split = h(
        "div.split",
        h("div.stack", jobs, tasks.element),
        h("section.card.stream", h("h2", "Events"), stream, message),
      );
      const head = h("header.run", title, controls);
      fill(
        element,
        head,
        output,
        about,
        questions.element,
        counters,
        outcome,
        card("Stages", graph),
        split,
        card("Timeline", lanes),
        h("div.columns", left, right),
        changes,
      );
    }
    // A large run is polled less often, so that watching it does not slow it down.
    return Math.max(run.isLive ? 500 : 1000, 4 * (performance.now() - began));
  });
}
