// Turns a run into DAG nodes: one for each task if a stage has few tasks, and otherwise one for the stage.

import { dag } from "./dag.js";
import { count, number, countByState } from "./formatting.js";

const MOST_TASKS = 8;
const STATES = { running: "in_progress", succeeded: "done", failed: "stuck" };

export function runGraph(run, { openTask, showStage }) {
  const byStage = Map.groupBy(
    run.tasks.filter((task) => task.current),
    (task) => task.stage,
  );
  const asking = new Set(run.overview.questions.map((question) => question.task));
  const stateOf = (task) => (asking.has(task.id) ? "waiting" : task.state);
  const isSpread = (stage) => stage.for_each && (byStage.get(stage.id)?.length ?? Infinity) <= MOST_TASKS;

  const lasts = (id) => {
    if (!isSpread(run.stages.get(id))) return [id];
    const needed = new Set(byStage.get(id).flatMap(needsOf));
    return byStage
      .get(id)
      .map((task) => task.id)
      .filter((id) => !needed.has(id));
  };
  // A repair follows all the other tasks of its stage.
  const needsOf = (task) =>
    task.repair
      ? byStage
          .get(task.stage)
          .filter((other) => !other.repair)
          .map((other) => other.id)
      : task.needs;

  const spread = (stage, before) =>
    byStage.get(stage.id).map((task) => ({
      id: task.id,
      label: task.id === stage.id ? task.id : task.id.slice(stage.id.length + 1),
      needs: needsOf(task).length ? needsOf(task) : before,
      detail: about(task) + (task.id === stage.id ? ", for each task" : ""),
      state: stateOf(task),
      stacked: task.id === stage.id,
      open: () => openTask(task),
    }));

  const whole = (stage, needs) => {
    const tasks = byStage.get(stage.id) ?? [];
    const node = { id: stage.id, needs, state: STATES[stage.state] ?? stage.state };
    if (!stage.for_each && tasks.length === 1) {
      return { ...node, state: stateOf(tasks[0]), detail: about(tasks[0]), open: () => openTask(tasks[0]) };
    }
    const tally = countByState(tasks);
    const detail = `${number(tally.done ?? 0)} of ${count(tasks.length, "task")} done`;
    const state = tally.proposed ? "proposed" : node.state;
    return { ...node, state, tally, detail, stacked: true, open: () => showStage(stage.id) };
  };

  return dag(
    [...run.stages.values()].flatMap((stage) =>
      (isSpread(stage) ? spread : whole)(stage, stage.needs.flatMap(lasts)),
    ),
  );
}

const about = (task) => (task.role ?? "command") + (task.attempts > 1 ? ` · try ${task.attempts}` : "");
