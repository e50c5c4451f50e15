// Draws a graph in layers, from left to right.

import { h, svg } from "./dom.js";
import { clipped, count, look, spaced, countByState } from "./formatting.js";

const [WIDTH, HEIGHT, ACROSS, DOWN, MARGIN, LANE] = [176, 58, 44, 14, 6, 14];
const MOST_NODES = 120;
const MOST_GROUPS = 6;

/** Nodes are `{id, needs, label, detail, state, stacked, tally, backTo, open}`. Only the first two are required. */
export function dag(given) {
  const nodes = given.length > MOST_NODES ? grouped(given) : given;
  const { places, routes, width, height } = layout(nodes);
  const loops = nodes.flatMap((node) =>
    (node.backTo ?? []).map((id) => [places.get(node.id), places.get(id)]),
  );
  const depth = height + (loops.length ? 30 : 0);
  const size = { viewBox: `0 0 ${width} ${depth}`, width, height: depth };
  const head = svg(
    "marker",
    { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 5, markerHeight: 5, orient: "auto" },
    svg("path", { d: "M0 0 8 4 0 8z" }),
  );
  return h(
    `div.dag.${width > 8 * WIDTH ? "wide" : ""}`,
    { tabindex: 0, role: "group", "aria-label": "The stages and what each needs" },
    svg(
      "svg",
      size,
      head,
      backEdges(loops, height),
      routes.map(edge),
      nodes.map((node) => box(node, places.get(node.id))),
    ),
  );
}

function depths(nodes) {
  const known = new Map(nodes.map((node) => [node.id, node]));
  const waiting = new Map(nodes.map((node) => [node.id, new Set(node.needs.filter((id) => known.has(id)))]));
  const dependents = new Map(nodes.map((node) => [node.id, []]));
  for (const [id, needs] of waiting) for (const need of needs) dependents.get(need).push(id);
  const depth = new Map(nodes.filter((node) => !waiting.get(node.id).size).map((node) => [node.id, 0]));
  // A Map's iterator also visits entries that are added during the loop, so this goes in order of depth.
  for (const [id, level] of depth) {
    for (const next of dependents.get(id)) {
      waiting.get(next).delete(id);
      if (!waiting.get(next).size) depth.set(next, level + 1);
    }
  }
  return depth;
}

/** Shrinks a graph that is too big to read: consecutive waves of stages become one node. */
function grouped(nodes) {
  const depth = depths(nodes);
  const waves = [...depth.values()].at(-1) + 1;
  const span = Math.ceil(waves / MOST_GROUPS);
  const groups = Map.groupBy(nodes, (node) => Math.floor(depth.get(node.id) / span));
  return [...groups].map(([place, members]) => {
    const [first, last] = [place * span + 1, Math.min((place + 1) * span, waves)];
    const tally = members[0].state && countByState(members);
    return {
      id: place,
      needs: place ? [place - 1] : [],
      label: first === last ? `wave ${first}` : `waves ${first} to ${last}`,
      detail: count(members.length, "stage"),
      state:
        tally && ["stuck", "in_progress", "waiting", "pending", "done", "cancelled"].find((state) => tally[state]),
      stacked: true,
      tally,
    };
  });
}

/** An edge that skips layers gets a slot in each, so that it passes between the nodes and not behind them. */
function layout(nodes) {
  const depth = depths(nodes);
  const places = new Map(
    nodes.map((node) => [node.id, { layer: depth.get(node.id), size: HEIGHT, before: [] }]),
  );
  const slots = new Map();
  const routes = nodes.flatMap((node) =>
    node.needs
      .filter((id) => places.has(id))
      .map((id) => {
        const [stops, end] = [[places.get(id)], places.get(node.id)];
        for (let layer = stops[0].layer + 1; layer < end.layer; layer++) {
          const key = `${layer} ${id}`;
          if (!slots.has(key)) slots.set(key, { layer, size: LANE, before: [stops.at(-1)] });
          stops.push(slots.get(key));
        }
        end.before.push(stops.at(-1));
        return { stops: [...stops, end], active: node.state === "in_progress" };
      }),
  );
  const layers = Object.values(Object.groupBy([...places.values(), ...slots.values()], (slot) => slot.layer));
  const extent = (layer) => layer.reduce((sum, slot) => sum + slot.size + DOWN, -DOWN);
  const height = Math.max(0, ...layers.map(extent)) + 2 * MARGIN;
  const pull = ({ before }) => before.reduce((sum, slot) => sum + slot.y, 0) / (before.length || 1);
  for (const layer of layers) {
    let top = (height - extent(layer)) / 2;
    for (const place of layer.sort((one, other) => pull(one) - pull(other))) {
      Object.assign(place, { x: MARGIN + place.layer * (WIDTH + ACROSS), y: top + place.size / 2 });
      top += place.size + DOWN;
    }
  }
  return {
    places,
    routes,
    height,
    width: Math.max(layers.length, 1) * (WIDTH + ACROSS) - ACROSS + 3 * MARGIN,
  };
}

function edge({ stops: [first, ...rest], active }) {
  let [d, y] = [`M${first.x + WIDTH} ${first.y}`, first.y];
  for (const stop of rest) {
    const bend = stop.x - ACROSS / 2;
    d += `C${bend} ${y} ${bend - 6} ${stop.y} ${stop.x - 7} ${stop.y}H${stop === rest.at(-1) ? stop.x - 1 : stop.x + WIDTH}`;
    y = stop.y;
  }
  return svg(`path.edge.${active ? "active" : ""}`, { d, "marker-end": "url(#arrow)" });
}

/** Draws the edges to where a new cycle starts. They run down behind the nodes, and join below them. */
function backEdges(loops, height) {
  const floor = height + 12;
  const real = loops.filter(([from, to]) => from && to);
  const lines = real.map(([from, to]) => {
    const [start, end] = [from.x + WIDTH / 2 + 24, to.x + WIDTH / 2 - 24];
    const d = `M${start} ${from.y}V${floor - 8}q0 8 -8 8H${end + 8}q-8 0 -8 -8V${to.y + HEIGHT / 2 + 2}`;
    return svg("path.edge.back", { d, "marker-end": "url(#arrow)" });
  });
  const label =
    real.length > 0 &&
    svg("text.aside", { x: real[0][1].x + WIDTH / 2 - 12, y: floor + 15 }, "on failure, a new cycle");
  return [lines, label];
}

function box(node, { x, y }) {
  const { tone, sign } = look(node.state);
  const label = node.label ?? node.id;
  const about = [node.id, node.state && spaced(node.state), node.detail].filter(Boolean).join(", ");
  const pressable = node.open && {
    tabindex: 0,
    role: "button",
    onclick: node.open,
    onkeydown: (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), node.open()),
  };
  const indent = node.state ? 36 : 14;
  return svg(
    `g.node.${node.state ? tone : "plain"}`,
    {
      transform: `translate(${x} ${y - HEIGHT / 2})`,
      "data-key": node.id,
      "data-state": node.state,
      ...pressable,
    },
    svg("title", about),
    node.stacked && svg("rect.shadow", { x: 5, y: -5, width: WIDTH, height: HEIGHT, rx: 10 }),
    svg("rect.face", { width: WIDTH, height: HEIGHT, rx: 10 }),
    node.state && [svg("circle", { cx: 20, cy: 20, r: 9 }), svg("text.sign", { x: 20, y: 24 }, sign)],
    svg("text.name", { x: indent, y: 25 }, clipped(label, node.state ? 17 : 20)),
    svg("text.aside", { x: 14, y: node.tally ? 42 : 45 }, clipped(node.detail ?? "", 27)),
    node.tally && progress(node.tally),
  );
}

function progress(tally) {
  const total = Object.values(tally).reduce((sum, each) => sum + each, 0);
  let x = 14;
  return ["done", "in_progress", "stuck", "waiting", "proposed", "pending", "cancelled", "skipped"]
    .filter((state) => tally[state])
    .map((state) => {
      const width = (tally[state] / total) * (WIDTH - 28);
      return svg(`rect.share.${look(state).tone}`, {
        x: (x += width) - width,
        y: HEIGHT - 10,
        width,
        height: 4,
      });
    });
}
