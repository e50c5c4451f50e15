// The Setup tab's cards for roles, which hold the team's overrides of each role.

import { fill, h } from "./dom.js";
import { amount, choices, field, select, text } from "./fields.js";
import { button, card, folded } from "./components.js";

/** `at(...path)` returns the binding for a key of the team. `update(names)` takes the blueprint's roles. */
export function memberCards(setupOptions, at) {
  const roles = new Map(setupOptions.roles.map((role) => [role.name, role]));
  const [planners, workers, critics] = [h("div.stack"), h("div.stack"), h("div.stack")];
  const cards = new Map();
  let blueprintRoles = [];

  function update(called = blueprintRoles) {
    blueprintRoles = called;
    const members = Object.keys(at("members").get() ?? {});
    const names = [...new Set([...cards.keys(), ...members, ...blueprintRoles])].filter(
      (name) => members.includes(name) || blueprintRoles.includes(name),
    );
    for (const [name, element] of cards) if (!names.includes(name) && cards.delete(name)) element.remove();
    for (const name of names.filter((name) => !cards.has(name))) {
      const role = roles.get(name) ?? { name, function: "worker" };
      const holder = { planner: planners, worker: workers, critic: critics }[role.function];
      cards.set(name, holder.appendChild(memberCard(role, members.includes(name))));
    }
    for (const [name, element] of cards) element.classList.toggle("member", members.includes(name));
    const free = setupOptions.roles.filter((role) => role.function === "worker" && !members.includes(role.name));
    fill(
      picker,
      free.map((role) => h("option", role.name)),
    );
    for (const holder of [planners, critics]) holder.parentElement.hidden = !holder.hasChildNodes();
  }

  function memberCard(role, isMember) {
    const own = (key) => at("members", role.name, key);
    const tools = () => own("tools").get() ?? role.tools ?? setupOptions.default_tools;
    const toolSets = [
      ...setupOptions.tools,
      ...tools()
        .filter((name) => !setupOptions.tools.some((tool) => tool.name === name))
        .map((name) => ({ name })),
    ];
    const toggle = (name, on) =>
      own("tools").set(on ? [...tools(), name] : tools().filter((tool) => tool !== name));
    const remove = () => {
      at("members", role.name).set(undefined);
      cards.get(role.name).remove();
      cards.delete(role.name);
      update();
      picker.focus();
    };
    const form = () =>
      h(
        "div.fields",
        field(
          "Persona",
          text(own("persona"), { rows: 2, placeholder: "Who it is in this team. Added to its brief." }),
          "",
          "wide",
        ),
        field(
          "Executor",
          select(
            own("executor"),
            setupOptions.executors.map((executor) => executor.name),
            role.executor ?? "the team's",
          ),
        ),
        field("Model", text(own("model"), { placeholder: role.model ?? "the executor's" })),
        field("Iteration limit", amount(own("max_iterations"), role.max_iterations)),
        h(
          "div.wide.actions",
          choices("Tool sets", toolSets, (name) => tools().includes(name), toggle),
          button("Remove from the team", remove, "remove"),
        ),
      );
    const element = folded(
      [h("strong", role.name), h("span.faint", role.description)],
      form,
      role.function === "planner" || (isMember && !workers.hasChildNodes()),
    );
    element.ariaLabel = role.name;
    element.classList.add("role");
    return element;
  }

  const picker = h("select", { "aria-label": "Role to add" });
  const add = button("Add worker", () => {
    const name = picker.value;
    if (!name) return;
    at("members", name).set({});
    update();
    cards.get(name).open = true;
    cards.get(name).firstChild.focus();
  });
  const element = [
    card("Supervisor", planners),
    card(
      "Workers",
      workers,
      h("div.actions", picker, add),
      h("small", "A plan gives each task to the member that fits it."),
    ),
    card("Critics", critics),
  ];
  update();
  return { element, update };
}
