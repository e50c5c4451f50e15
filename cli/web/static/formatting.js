// Formats numbers, times, commands and states.

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const spaced = (name) => name.replaceAll("_", " ");
export const firstLine = (text) => text.trim().split("\n", 1)[0];
export const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
export const clock = (seconds) => new Date(seconds * 1000).toLocaleTimeString([], { hourCycle: "h23" });
export const date = (seconds) =>
  new Date(seconds * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${String(word).replaceAll("'", `'"'"'`)}'`);
/** Formats a command, which is a shell string or a list of arguments, as one would type it. */
export const command = (words) => (Array.isArray(words) ? words.map(quoted).join(" ") : words);
/** Removes Markdown fences. Evidence has them because it is written for an agent's brief. */
export const unfenced = (text) => text.replace(/^`{3,}\w*(\n|$)/gm, "");

export function duration(seconds) {
  const whole = Math.floor(Math.max(seconds, 0));
  const two = (value) => String(value).padStart(2, "0");
  if (whole >= 3600) return `${Math.floor(whole / 3600)}h ${two(Math.floor(whole / 60) % 60)}m`;
  if (whole >= 60) return `${Math.floor(whole / 60)}m ${two(whole % 60)}s`;
  return whole < 10 ? `${Math.max(seconds, 0).toFixed(1)}s` : `${whole}s`;
}

export function cost(dollars, isEstimate = false) {
  if (dollars === null || dollars === undefined) return "unknown";
  return `$${dollars.toFixed(dollars > 0 && dollars < 0.01 ? 4 : 2)}${isEstimate ? " (estimated)" : ""}`;
}

const LOOKS = [
  ["good", "✓", ["passed", "verified", "done", "succeeded", "pass"]],
  ["bad", "✕", ["failed", "stuck", "fail", "replan", "unreadable", "error"]],
  ["busy", "●", ["running", "in_progress"]],
  ["warning", "?", ["waiting", "proposed"]],
  ["warning", "‖", ["paused", "pausing"]],
  ["warning", "!", ["interrupted", "cancelling", "warning", "not run"]],
  ["idle", "–", ["skipped", "cancelled"]],
];

/** Returns a state's colour and sign. The sign is for readers who cannot tell the colours apart. */
export function look(state) {
  const [tone, sign] = LOOKS.find(([, , states]) => states.includes(state)) ?? ["idle", "○"];
  return { tone, sign };
}

/** Counts the tasks in each state. */
export function countByState(items) {
  const tally = {};
  for (const { state } of items) tally[state] = (tally[state] ?? 0) + 1;
  return tally;
}
