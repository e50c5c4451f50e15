// The page's copy of one run. Each refresh fetches only what has changed.

import { get } from "./api.js";

const MOST_EVENTS = 500;

export class Feed {
  version = 0;
  tasks = [];
  stages = new Map();
  jobs = new Map();
  events = [];
  #rows = new Map();
  #order = [];

  constructor(id) {
    this.id = id;
  }

  /** Returns whether the run has changed. */
  async refresh() {
    const update = await get(`runs/${this.id}`, { since: this.version });
    Object.assign(this, { now: update.now, activities: update.activities });
    if (update.version === this.version) return false;
    this.version = update.version;
    this.overview = update.overview ?? this.overview;
    this.#order = update.order ?? this.#order;
    for (const [map, rows] of [
      [this.#rows, update.tasks],
      [this.stages, update.stages],
      [this.jobs, update.jobs],
    ]) {
      for (const [key, row] of Object.entries(rows)) map.set(key, row);
    }
    this.tasks = this.#order.map((key) => this.#rows.get(key));
    // A server that has reread the journal sends its events again, so ours are dropped.
    const kept = update.events[0]?.number <= this.events.at(-1)?.number ? [] : this.events;
    this.events = [...kept, ...update.events].slice(-MOST_EVENTS);
    return true;
  }

  get summary() {
    return this.overview.summary;
  }

  get isLive() {
    return this.summary.status === "running";
  }

  get hasEnded() {
    return ["passed", "failed", "cancelled"].includes(this.summary.status);
  }

  /** The present, or the moment at which the run stopped. */
  get lastMoment() {
    return this.isLive ? this.now : this.overview.updated_at;
  }

  get elapsed() {
    return this.summary.elapsed + Math.max(this.lastMoment - this.overview.updated_at, 0);
  }
}
