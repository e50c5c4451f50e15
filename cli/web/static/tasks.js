// The list of a run's tasks, with its filters.

import { openTask, taskKey } from "./task_details.js";
import { h, paint } from "./dom.js";
import { badge, button, empty, more, size, table } from "./components.js";
import { duration, number, spaced, countByState } from "./formatting.js";

const PAGE = 25;
const URGENCY = ["in_progress", "stuck", "proposed", "pending", "done", "cancelled", "skipped"];

export function taskList(run) {
  let [state, most] = [null, PAGE];
  const search = h("input", {
    type: "search",
    placeholder: "Filter",
    "aria-label": "Filter tasks",
    oninput: () => update(PAGE),
  });
  const [filters, body] = [h("div.filters", { role: "group", "aria-label": "Tasks by state" }), h("div")];

  const columns = {
    Task: (task) => button(task.id, () => openTask(run.id, task), "link"),
    State: (task) => badge(task.state),
    Cycle: (task) => run.summary.cycles > 1 && task.cycle,
    About: (task) =>
      (task.title || task.note) && [task.title && h("div", task.title), h("div.faint", task.note)],
    Role: (task) => task.role,
    Tries: (task) => task.attempts || "",
    Change: (task) => task.files > 0 && size(task.added, task.removed),
    Time: (task) => task.started_at && duration((task.ended_at ?? run.lastMoment) - task.started_at),
  };

  function filter(value, label, total) {
    const onclick = () => ((state = value), update(PAGE));
    const attributes = {
      type: "button",
      onclick,
      "aria-pressed": String(state === value),
      "data-key": label,
    };
    return h("button.chip", attributes, label, h("span.count", number(total)));
  }

  function update(shown = most) {
    most = shown;
    const words = search.value.toLowerCase().trim();
    const found = words
      ? run.tasks.filter((task) => `${task.id} ${task.title} ${task.role}`.toLowerCase().includes(words))
      : run.tasks;
    const tally = countByState(found);
    const tasks = found.filter((task) => !state || task.state === state);
    // If not all tasks are shown, the most urgent come first.
    if (tasks.length > PAGE)
      tasks.sort((one, other) => URGENCY.indexOf(one.state) - URGENCY.indexOf(other.state));
    const states = URGENCY.filter((name) => tally[name] || name === state);
    paint(
      filters,
      filter(null, "all", found.length),
      states.map((name) => filter(name, spaced(name), tally[name] ?? 0)),
    );
    paint(
      body,
      table(columns, tasks.slice(0, most), taskKey) || empty("No task fits."),
      more(tasks.length - most, () => update(most + 8 * PAGE)),
    );
  }

  function showStage(id) {
    [search.value, state] = [`${id}/`, null];
    update(PAGE);
    search.focus();
  }

  return {
    element: h("section.card.tasks", h("header", h("h2", "Tasks"), filters, search), body),
    update,
    showStage,
  };
}
