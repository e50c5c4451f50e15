// Small components that all tabs share.

import { Problem } from "./api.js";
import { fill, h } from "./dom.js";
import { command, look, number, spaced, unfenced } from "./formatting.js";

export function badge(state, text = spaced(state)) {
  const { tone, sign } = look(state);
  return h(`span.badge.${tone}`, h("span", { "aria-hidden": "true" }, sign), text);
}

export const card = (title, ...content) => h("section.card", h("h2", title), content);
export const empty = (...content) => h("p.empty", content);
export const button = (text, onclick, kind = "") => h(`button.${kind}`, { type: "button", onclick }, text);
export const block = (text) => h("pre", { tabindex: 0 }, text);
export const size = (added, removed) =>
  h("span.size", h("span.good", `+${added}`), h("span.bad", `−${removed}`));

export const notice = ({ cause, remedy }, tone = "bad") =>
  h(`div.notice.${tone}`, h("strong", cause), remedy && h("p", remedy));

export const failure = (error) => (error instanceof Problem ? notice(error) : reportError(error));

/** A button that shows the result of its work in `output`, and ignores clicks while it works. */
export function action(text, output, work, kind = "") {
  return button(
    text,
    async ({ currentTarget: pressed }) => {
      if (pressed.ariaBusy) return;
      pressed.ariaBusy = "true";
      fill(output);
      fill(output, await work().catch(failure));
      pressed.ariaBusy = null;
    },
    kind,
  );
}

/** `columns` maps each heading to a function that returns a row's cell. Empty columns are left out. */
export function table(columns, rows, key = () => null) {
  const filled = Object.entries(columns)
    .map(([heading, cell]) => [heading, rows.map((row) => cell(row))])
    .filter(([, cells]) => cells.some((cell) => cell || cell === 0));
  const kind = (heading) => `of-${heading.toLowerCase().replaceAll(" ", "-")}`;
  const line = (row, place) =>
    h(
      "tr",
      { "data-key": key(row) },
      filled.map(([heading, cells]) => h(`td.${kind(heading)}`, cells[place])),
    );
  const head = h(
    "tr",
    filled.map(([heading]) => h(`th.${kind(heading)}`, { scope: "col" }, heading)),
  );
  return rows.length > 0 && h("div.scroll", h("table", h("thead", head), h("tbody", rows.map(line))));
}

export function facts(pairs) {
  const known = pairs.filter(([, value]) => value && value.length !== 0);
  return (
    known.length > 0 &&
    h(
      "dl.facts",
      known.map(([name, value]) => [h("dt", name), h("dd", value)]),
    )
  );
}

export const more = (left, onclick) =>
  left > 0 && h("p.more", button(`Show more (${number(left)} left)`, onclick));

/** A collapsed section, whose content is built when it is first opened. */
export function folded(summary, make, open = false) {
  const body = h("div.folded");
  const load = async () => body.hasChildNodes() || fill(body, await Promise.resolve(make()).catch(failure));
  return h("details", { open, ontoggle: ({ target }) => target.open && load() }, h("summary", summary), body);
}

/** Shows any JSON value, such as an agent's handoff. */
export function data(value) {
  if (Array.isArray(value))
    return (
      value.length > 0 &&
      h(
        "ul",
        value.map((each) => h("li", data(each))),
      )
    );
  if (value && typeof value === "object") {
    return facts(Object.entries(value).map(([name, each]) => [name, data(each)]));
  }
  return value !== null && value !== "" && h("span.prose", String(value));
}

export const gateTable = (gates) =>
  table(
    {
      Gate: (gate) => gate.name,
      Result: (gate) => badge({ true: "passed", false: "failed", null: "not run" }[gate.passed]),
      Evidence: (gate) => {
        const commands = (gate.commands ?? []).map(command).filter((text) => text !== gate.name);
        const detail =
          gate.detail && (gate.passed === false ? block(unfenced(gate.detail)) : h("div.faint", gate.detail));
        const parts = [
          ...commands.map((text) => h("code", text)),
          gate.flaky && badge("warning", "flaky"),
          detail,
        ];
        return parts.some(Boolean) && parts;
      },
      Tree: (gate) => gate.tree && h("code", gate.tree.slice(0, 10)),
    },
    gates,
  );
