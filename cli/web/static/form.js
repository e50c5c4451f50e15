// The Setup tab's fields, except the roles'. `at(...path)` returns the binding for a key of the team.

import { h, paint } from "./dom.js";
import { amount, choices, field, select, text } from "./fields.js";
import { button, card, folded } from "./components.js";
import { command, spaced } from "./formatting.js";

const names = (options) => options.map((option) => option.name);
const plain = (description) => description.replaceAll("`", "");
const AUTONOMY = {
  approve: "You approve each plan before it starts.",
  notify: "It reports each major step, and asks nothing.",
  autonomous: "It neither asks nor reports.",
};

export function goalCard(setupOptions, at, inputs) {
  const { autonomy } = setupOptions.schema.properties;
  const level = () => at("autonomy").get() ?? autonomy.default;
  const hint = h("small", AUTONOMY[level()]);
  const choose = (name) => (at("autonomy").set(name), paint(hint, AUTONOMY[name]));
  const levels = choices(
    "Autonomy",
    autonomy.enum.map((name) => ({ name })),
    (name) => name === level(),
    choose,
    "radio",
  );
  levels.append(hint);
  return card(
    "Goal",
    field("What should the team do?", text(at("goal"), { rows: 3 })),
    inputs,
    acceptance(setupOptions, at("acceptance")),
    levels,
  );
}

function acceptance(setupOptions, binding) {
  const gates = () => binding.get() ?? [];
  const set = (changed) => (binding.set(changed.length ? changed : undefined), show());
  const toggle = (name, on) => set(on ? [...gates(), name] : gates().filter((gate) => gate !== name));
  const listed = h("ul.criteria");
  const criterion = (gate) => {
    const [kind, detail] = gate.critic
      ? [gate.critic, gate.ask]
      : (Object.entries(gate).find(([key]) => ["run", "require", "approval"].includes(key)) ??
        Object.entries(gate)[0] ??
        []);
    const remove = () => (set(gates().filter((other) => other !== gate)), input.focus());
    return h(
      "li",
      h("span.badge.idle", kind),
      h("span.prose", command(detail) ?? gate.name),
      button("Remove", remove, "link"),
    );
  };
  const show = () =>
    paint(
      listed,
      gates()
        .filter((gate) => typeof gate === "object")
        .map(criterion),
    );

  const critics = setupOptions.roles.filter((role) => role.function === "critic");
  const kinds = new Map([
    ["A command passes", (run) => ({ run })],
    ...critics.map(({ name }) => [`The ${name} agrees`, (ask) => ({ critic: name, ask })]),
    ["I say yes to", (approval) => ({ approval })],
  ]);
  const kind = h(
    "select",
    { "aria-label": "Kind of criterion" },
    [...kinds.keys()].map((kind) => h("option", kind)),
  );
  const input = h("input", { "aria-label": "Criterion", placeholder: "A criterion of your own" });
  const add = () => {
    if (input.value.trim()) set([...gates(), kinds.get(kind.value)(input.value.trim())]);
    input.value = "";
  };
  input.onkeydown = (event) => void (event.key === "Enter" && !event.isComposing && add());
  // A criterion that was typed but not yet added must still be part of the run.
  const row = h("div.actions", kind, input, button("Add", add));
  row.addEventListener(
    "focusout",
    ({ relatedTarget }) => document.hasFocus() && !row.contains(relatedTarget) && add(),
  );

  show();
  const element = choices(
    "Acceptance: what the final tree must pass",
    setupOptions.gates,
    (name) => gates().includes(name),
    toggle,
  );
  element.append(listed, row);
  return element;
}

export function runCard(setupOptions, at) {
  const { blueprint, workers, limits } = setupOptions.schema.properties;
  const limit = ([name, schema]) =>
    field(spaced(name), amount(at("limits", name), schema.default ?? "none"), plain(schema.description));
  return card(
    "How it runs",
    h(
      "div.fields",
      field("Blueprint", select(at("blueprint"), names(setupOptions.blueprints), `${blueprint.default} (default)`)),
      field("Executor", select(at("executor"), names(setupOptions.executors), "automatic")),
      field("Workers at once", amount(at("workers"), workers.default)),
    ),
    folded("Instructions for every agent", () =>
      field("Instructions", text(at("instructions"), { rows: 3 })),
    ),
    folded("Advanced limits", () => h("div.fields", Object.entries(limits.properties).map(limit))),
  );
}

export const inputFields = (schemas, at) =>
  Object.entries(schemas).map(([name, schema]) =>
    field(
      `Input: ${name}`,
      text(at(name), { placeholder: "default" in schema && JSON.stringify(schema.default) }),
      schema.description,
    ),
  );
