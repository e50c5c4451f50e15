// Shows a patch, file by file.

import { address, get } from "./api.js";
import { h } from "./dom.js";
import { empty, folded, size } from "./components.js";

const OPEN_LINES = 600;
const KINDS = { "+": "added", "-": "removed", "@": "hunk" };

export async function diff(run, query = {}) {
  const path = `runs/${run}/diff`;
  const { text, whole } = await get(path, query);
  if (!text) return empty("Nothing changed.");
  // Only git's own headings match: each line of a file's content starts with a sign or a space.
  const files = text.split(/(?<=\n)(?=diff --git )/).map((section) => section.replace(/\r?\n$/, "").split(/\r?\n/));
  let shown = 0;
  return [
    files.map((lines) => file(lines, (shown += lines.length) <= OPEN_LINES)),
    !whole && h("p.notice.warning", "This is only the start of a long diff. Download it to read the rest."),
    h(
      "p",
      h("a", { href: address(path, { ...query, download: true }), download: true }, "Download the patch"),
    ),
  ];
}

function file([heading, ...lines], open) {
  const start = lines.findIndex((line) => line.startsWith("@@"));
  const [notes, body] = start < 0 ? [lines, []] : [lines.slice(0, start), lines.slice(start)];
  const changed = (sign) => body.filter((line) => line[0] === sign).length;
  const name = heading.match(/^diff --git "?a\/(.*?)"? "?b\/\1"?$/)?.[1] ?? heading.slice("diff --git ".length);
  const content = () =>
    h(
      "pre.patch",
      { tabindex: 0 },
      notes.filter((line) => !/^(index|---|\+\+\+) /.test(line)).map((line) => h("span.hunk", line)),
      body.map((line) => h(`span.${KINDS[line[0]] ?? ""}`, line || " ")),
    );
  return folded([h("code", name), size(changed("+"), changed("-"))], content, open);
}
