// Form controls. Each takes a binding, `{get, set}`, and sets it to `undefined` when it is emptied.

import { h } from "./dom.js";

let serial = 0;

export function field(label, control, hint = "", kind = "") {
  const id = (control.id = `field-${++serial}`);
  if (hint) control.setAttribute("aria-describedby", `${id}-hint`);
  return h(
    `div.field.${kind}`,
    h("label", { for: id }, label),
    control,
    hint && h("small", { id: `${id}-hint` }, hint),
  );
}

function typed(binding, attributes, read, shown = binding.get() ?? "") {
  const oninput = ({ target }) => binding.set(target.value.trim() ? read(target.value.trim()) : undefined);
  const control = h(attributes.rows ? "textarea" : "input", { autocomplete: "off", ...attributes, oninput });
  control.value = shown;
  return control;
}

export const text = (binding, attributes = {}) => typed(binding, attributes, String);

/** Input that is not a number, such as `10m` or `auto`, stays text. The compiler validates it. */
export const amount = (binding, placeholder) =>
  typed(binding, { placeholder }, (value) => (/^-?\d{1,15}(\.\d+)?$/.test(value) ? Number(value) : value));

export function list(binding) {
  const lines = (value) =>
    value
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  return typed(binding, { rows: 2, spellcheck: "false" }, lines, (binding.get() ?? []).join("\n"));
}

export function select(binding, names, blank) {
  const options = [...new Set([...names, binding.get()].filter(Boolean))].map((name) =>
    h("option", { value: name }, name),
  );
  const onchange = ({ target }) => binding.set(target.value || undefined);
  const control = h("select", { onchange }, blank && h("option", blank), options);
  if (blank) control.firstChild.value = "";
  control.value = binding.get() ?? "";
  return control;
}

/** A group of checkboxes or, with `radio`, of radio buttons. */
export function choices(legend, options, isChosen, choose, type = "checkbox") {
  const name = `choices-${++serial}`;
  const option = (choice) =>
    h(
      "label.choice",
      { title: choice.description },
      h("input", {
        type,
        name,
        checked: isChosen(choice.name),
        onchange: ({ target }) => choose(choice.name, target.checked),
      }),
      choice.name,
    );
  return h("fieldset.field", h("legend", legend), h("div.choices", options.map(option)));
}
