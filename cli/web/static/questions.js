// A card for each question that waits for a person.

import { post } from "./api.js";
import { diff } from "./diff.js";
import { fill, h } from "./dom.js";
import { field, list, select, text } from "./fields.js";
import { action, badge, button, data, folded, more, notice, table } from "./components.js";

const PAGE = 50;

/** A card is not redrawn while its question is open, so that nothing typed in it is lost. */
export function questionCards(run, decided) {
  const [element, cards] = [h("div.stack"), new Map()];
  function update({ questions, roles }) {
    const open = new Map(questions.slice(0, PAGE).map((question) => [question.id, question]));
    for (const [id, card] of cards) if (!open.has(id) && cards.delete(id)) card.remove();
    for (const [id, question] of open) {
      if (!cards.has(id)) cards.set(id, element.appendChild(questionCard(run, question, roles, decided)));
    }
  }
  return { element, update };
}

function questionCard(run, question, roles, decided) {
  const [body, controls, output] = [h("div.stack"), h("div.actions"), h("div", { role: "alert" })];
  const { status, summary, ...handoff } = question.handoff ?? {};
  const decide = (decision) =>
    post(`runs/${run}/decide`, { question: question.id, ...decision }).then(decided);
  const back = button("Back", () => (ask(), controls.firstChild.focus()));

  function ask() {
    const change = question.diff && folded("The change", () => diff(run, { question: question.id }), true);
    const { tasks, ...others } = handoff;
    fill(body, question.plan ? [planTable(tasks), data(others)] : data(handoff), change);
    const approve = action("Approve", output, () => decide({ approved: true }), "primary");
    fill(controls, approve, question.plan && button("Edit", edit), button("Reject", reject));
    fill(output);
  }

  function edit() {
    const tasks = structuredClone(handoff.tasks);
    fill(body, planEditor(tasks, roles));
    fill(
      controls,
      action("Approve as edited", output, () => decide({ approved: true, tasks }), "primary"),
      back,
    );
    body.querySelector("summary")?.focus();
  }

  function reject() {
    const reason = h("textarea", { rows: 2 });
    body.append(field("What should change?", reason, "It goes back to the agent."));
    fill(
      controls,
      action("Send back", output, () => decide({ approved: false, reason: reason.value }), "danger"),
      back,
    );
    reason.focus();
  }

  ask();
  return h(
    "section.card.question",
    { "aria-label": `Question ${question.id}` },
    h("h2", badge("waiting", "waits for you"), question.text),
    summary && h("blockquote.prose", summary),
    question.retires &&
      notice({ cause: "It may remove these tests:", remedy: question.retires.join(", ") }, "warning"),
    body,
    output,
    controls,
  );
}

function planTable(tasks) {
  const element = h("div");
  const words = (values) => values?.length > 0 && values.map((value) => h("code", value));
  const columns = {
    Task: (task) => h("strong", task.id),
    Plan: ({ id, title, owns, needs, role, retires, ...rest }) => folded(title || "Brief", () => data(rest)),
    Role: (task) => task.role,
    Owns: (task) => words(task.owns),
    After: (task) => task.needs?.join(", "),
    Retires: (task) => words(task.retires),
  };
  const show = (most) =>
    fill(
      element,
      table(columns, tasks.slice(0, most)),
      more(tasks.length - most, () => show(most * 4)),
    );
  show(PAGE);
  return element;
}

/** Edits `tasks` in place. Fields that the editor does not show are left unchanged. */
function planEditor(tasks, roles) {
  const rows = h("div.editor");
  const name = (task) => `${task.id || "new task"} · ${task.title}`;

  function row(task, open) {
    const at = (key, blank) => ({
      get: () => task[key],
      set(value) {
        task[key] = value ?? blank;
        fill(element.firstChild, name(task));
      },
    });
    const remove = () => (tasks.splice(tasks.indexOf(task), 1), element.remove(), add.focus());
    const form = () =>
      h(
        "div.fields",
        field("Id", text(at("id", ""))),
        field("Title", text(at("title", ""))),
        field("Role", select(at("role"), roles, "the stage's")),
        field("Brief", text(at("brief", ""), { rows: 3 }), "", "wide"),
        field("Owns", list(at("owns", [])), "One path on each line."),
        field("After", list(at("needs")), "The ids of other tasks."),
        field("Retires", list(at("retires")), "Tests that it may remove."),
        h("div.wide", button("Remove task", remove)),
      );
    const element = folded(name(task), form, open);
    return element;
  }

  const add = button("Add a task", () => {
    tasks.push({ id: "", title: "", brief: "", owns: [] });
    rows.appendChild(row(tasks.at(-1), true)).firstChild.focus();
  });
  fill(
    rows,
    tasks.map((task) => row(task, tasks.length <= 3)),
  );
  return [rows, h("p", add)];
}
