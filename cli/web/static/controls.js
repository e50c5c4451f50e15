// The controls that steer a run. `steer(verb, body)` sends a command, and `output` shows the result.

import { fill, h } from "./dom.js";
import { action, button, notice } from "./components.js";

export function runButtons(run, hasStuck, output, steer) {
  const { status } = run.summary;
  const limits = h("input", {
    placeholder: "Limits, as in max_cycles=5",
    "aria-label": "Limits to raise, as NAME=VALUE",
    size: 20,
  });
  const resume = (retry_blocked) => () =>
    steer("resume", { retry_blocked, limits: limits.value.split(/\s+/).filter(Boolean) });
  const confirm = () => {
    const warning = notice(
      {
        cause: "Cancel this run?",
        remedy: "Its agents end, and it cannot be resumed. What has landed stays on its branch.",
      },
      "warning",
    );
    const keep = button("Keep it", () => (fill(output), cancel.focus()));
    warning.append(
      h(
        "div.actions",
        action("Cancel the run", output, () => steer("cancel"), "danger"),
        keep,
      ),
    );
    fill(output, warning);
    keep.focus();
  };
  const cancel = button("Cancel", confirm);
  const canGoOn =
    ["paused", "interrupted"].includes(status) || (status === "waiting" && !run.overview.questions.length);
  return [
    run.isLive && !run.overview.stopping && action("Pause", output, () => steer("pause")),
    ["paused", "failed"].includes(status) && limits,
    status === "failed" && action("Resume with these limits", output, resume(false)),
    canGoOn && action("Resume", output, resume(false), "primary"),
    hasStuck && !run.isLive && status !== "cancelled" && action("Retry stuck tasks", output, resume(true)),
    !run.hasEnded && cancel,
  ];
}

export function messageForm(output, steer) {
  const input = h("input", {
    placeholder: "Tell the agents that start next",
    "aria-label": "Message for the team",
  });
  const send = action("Send", output, () =>
    steer("say", { text: input.value }).then(() => void (input.value = "")),
  );
  input.onkeydown = (event) => void (event.key === "Enter" && !event.isComposing && send.click());
  return h("div.actions", input, send);
}
