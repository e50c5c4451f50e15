// The Setup tab: a team as a form, beside the compiler's findings and preview.

import { get, post } from "./api.js";
import { fill, h, paint } from "./dom.js";
import { field, select, text } from "./fields.js";
import { goalCard, inputFields, runCard } from "./form.js";
import { memberCards } from "./members.js";
import { action, block, button, card, failure, notice } from "./components.js";
import { previewFacts, previewGraph, problems } from "./review.js";

const TYPING_PAUSE = 200;
// This is module state, so that it survives a visit to another tab.
const element = h("div.setup");
let setupOptions;
let unsaved = false;

addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

export async function setupTab(main) {
  fill(main, element);
  if (!element.querySelector(".card")) await open("default").catch((error) => fill(element, failure(error)));
}

/** A goal that was typed is carried over if the new preset has none. */
async function open(preset, goal) {
  setupOptions = await get("setup-options");
  const opened = await get(`presets/${encodeURIComponent(preset)}`).catch((error) => error);
  if (opened instanceof Error)
    return fill(element, h("div.stack", card("Team", presetField(preset, open), failure(opened))));
  const isOwn = !setupOptions.teams.find((team) => team.name === preset).built_in;
  unsaved = Boolean(goal) && !opened.team.goal;
  if (unsaved) opened.team.goal = goal;
  editor({ ...opened, name: isOwn ? preset : freeName(preset === "default" ? "my-team" : `my-${preset}`) });
}

function freeName(stem, serial = 1) {
  const name = serial > 1 ? `${stem}-${serial}` : stem;
  return setupOptions.teams.some((team) => team.name === name) ? freeName(stem, serial + 1) : name;
}

function presetField(preset, choose) {
  const about = setupOptions.teams.find((team) => team.name === preset)?.description;
  const set = (name) => choose(name).then(() => element.querySelector("select").focus());
  return field(
    "Preset",
    select(
      { get: () => preset, set },
      setupOptions.teams.map((team) => team.name),
    ),
    about,
  );
}

/** Returns a binding for a path in nested objects. An emptied object is removed, unless it is a member. */
function bindPath(root, path, changed) {
  function set(value, depth = path.length) {
    const holder = path.slice(0, depth - 1).reduce((parent, key) => (parent[key] ??= {}), root);
    if (value === undefined) delete holder[path[depth - 1]];
    else holder[path[depth - 1]] = value;
    if (depth === 2 && !Object.keys(holder).length) set(undefined, 1);
    changed();
  }
  return { get: () => path.reduce((parent, key) => parent?.[key], root), set };
}

function editor(draft) {
  const [graph, findings, spec, inputs] = [
    h("div"),
    h("div.stack", { role: "status" }),
    h("div"),
    h("div.stack"),
  ];
  const [output, target, presets] = [h("div", { role: "alert" }), h("small"), h("div")];
  let [timer, asked, inputNames, edited] = [null, 0, "", false];

  const changed = () => {
    clearTimeout(timer);
    [timer, unsaved] = [setTimeout(review, TYPING_PAUSE), true];
  };
  const at = (...path) => bindPath(draft.team, path, () => ((edited ||= path[0] !== "goal"), changed()));
  const members = memberCards(setupOptions, at);

  async function review() {
    const turn = ++asked;
    const answer = await post("preview", draft).catch((problem) => ({ problem, findings: [] }));
    if (turn !== asked) return;
    const { preview } = answer;
    const schemas = preview || Object.keys(answer.inputs ?? {}).length ? answer.inputs : null;
    if (schemas && inputNames !== (inputNames = Object.keys(schemas).join())) {
      fill(
        inputs,
        inputFields(schemas, (name) => bindPath(draft.inputs, [name], changed)),
      );
    }
    const dropped = Object.keys(draft.inputs).filter((name) => schemas && !(name in schemas));
    for (const name of dropped) delete draft.inputs[name];
    if (dropped.length) return review();
    if (preview) members.update(preview.stages.map((stage) => stage.role).filter(Boolean));
    if (preview) paint(graph, previewGraph(preview), previewFacts(preview));
    graph.classList.toggle("stale", !preview);
    paint(findings, problems(answer, setupOptions.live));
    if (answer.text) paint(spec, block(answer.text));
    paint(target, destination(draft));
  }

  async function choose(preset) {
    if (!(edited && unsaved)) return open(preset, unsaved && draft.team.goal);
    const warning = notice({ cause: `Open ${preset}, and drop your unsaved changes?` }, "warning");
    const discard = action("Drop them", output, () => open(preset, draft.team.goal), "danger");
    warning.append(h("div.actions", discard, button("Keep editing", showPresets)));
    presets.querySelector(".notice")?.remove();
    presets.append(warning);
  }
  const showPresets = () => fill(presets, presetField(draft.preset, choose));

  async function save() {
    const { preset, seen } = await post("save", draft);
    Object.assign(draft, { preset, seen });
    [setupOptions, unsaved] = [await get("setup-options"), false];
    showPresets();
    paint(target, destination(draft));
    return notice(
      {
        cause: `Saved as the team ${draft.name}.`,
        remedy: `In a terminal: orchestrate --team ${draft.name}`,
      },
      "good",
    );
  }

  async function start() {
    // Without the live flag the server refuses to start, so the team is not saved either.
    if (setupOptions.live) await save();
    fill(output, notice({ cause: "Checking the executors and getting a checkout ready…" }, "busy"));
    location.hash = `#active/${(await post("start", draft)).run}`;
  }

  const name = field(
    "Save as",
    text({ get: () => draft.name, set: (value) => ((draft.name = value ?? ""), changed()) }),
  );
  name.append(target);
  const buttons = h(
    "div.actions",
    action("Start", output, start, "primary"),
    action("Save Draft", output, save),
  );
  showPresets();
  fill(
    element,
    h(
      "div.stack",
      card("Team", h("div.fields.two", presets, name)),
      goalCard(setupOptions, at, inputs),
      runCard(setupOptions, at),
      members.element,
    ),
    h(
      "aside.stack",
      card("Preview", graph),
      card("Checks", findings, buttons, output),
      h("section.card", h("details", { open: true }, h("summary", "The team spec"), spec)),
    ),
  );
  review();
}

function destination({ name, preset }) {
  const there = setupOptions.teams.find((team) => team.name === name);
  if (!there) return `A new file, specs/teams/${name}.yaml.`;
  if (there.built_in) return "A new file, which replaces the built-in team of this name.";
  return name === preset
    ? "Updates its file. Comments and other keys stay."
    : "That name is taken by another file.";
}
