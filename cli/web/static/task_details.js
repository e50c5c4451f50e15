// The dialog with the details of one task.

import { address, get, poll } from "./api.js";
import { diff } from "./diff.js";
import { fill, h, paint } from "./dom.js";
import { badge, block, button, data, empty, facts, failure, folded, gateTable } from "./components.js";
import { unfenced } from "./formatting.js";

export const taskKey = (task) => `${task.cycle}:${task.id}`;

export const artifactLink = (run, task, path) =>
  h("a", { href: address(`runs/${run}/artifact`, { task: taskKey(task), path }), download: true }, path);

export function openTask(run, row) {
  const body = h("div.task-details", empty("Loading…"));
  const heading = h(
    "header",
    h("h2", row.id),
    badge(row.state),
    button("Close", () => dialog.close()),
  );
  const dialog = h(
    "dialog",
    { "aria-label": `Task ${row.id}`, onclose: () => dialog.remove() },
    heading,
    body,
  );
  dialog.onclick = ({ target }) => target === dialog && dialog.close();
  document.body.append(dialog);
  dialog.showModal();
  get(`runs/${run}/task`, { task: taskKey(row) })
    .then((details) => sections(run, row, details), failure)
    .then((content) => fill(body, content));
}

function sections(run, row, { task, item, change, jobs }) {
  const part = (title, content) => content && content.length !== 0 && h("section", h("h3", title), content);
  const failed = (failure) =>
    h(
      "div",
      h("p", badge("failed", `attempt ${failure.attempt}: ${failure.category}`)),
      block(unfenced(failure.detail)),
    );
  const patch = h("div");
  if (change)
    diff(run, { task: taskKey(row) })
      .catch(failure)
      .then((content) => fill(patch, content));
  return [
    facts([
      ["Role", task.role ?? "a command"],
      ["Cycle", task.cycle],
      ["Attempts", task.attempts],
      ["Waiting", row.state === "pending" && row.note],
      ["Granted paths", task.granted.join(", ")],
    ]),
    part("Its item", data(item)),
    part("Handoff, in the agent's words", data(task.handoff)),
    part("Gates", gateTable(task.gates)),
    part("Failed attempts", task.failures.map(failed)),
    part("Measured change", change && patch),
    part(
      "Artifacts",
      task.artifacts.map((path) => h("p", artifactLink(run, task, path))),
    ),
    part(
      "Logs",
      jobs.map((job) =>
        folded(`${job.role ?? job.label ?? job.kind} · job ${job.job}`, () => log(run, job.job)),
      ),
    ),
  ];
}

/** Shows a job's log, and refreshes it for as long as it is open. */
function log(run, job) {
  const element = h("div");
  poll(element, 2000, async () => {
    if (element.closest("details:not([open])")) return;
    const { text, whole } = await get(`runs/${run}/log`, { job });
    const cut = !whole && empty("Only the end. `orchestrate logs` prints it all.");
    paint(element, text ? [cut, block(text)] : empty("Nothing was logged."));
  });
  return element;
}
