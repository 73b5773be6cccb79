// Where the data comes from: the page itself, or `reckon serve`.
import { address } from "./address.js";
import { readPool } from "./data.js";
import { Model, parseTime } from "./model.js";

/** @import {Key} from "./data.js" */
/**
 * A text in place of a model says why that is not there yet.
 * @typedef {{isServed: boolean, notice: string, page(): Model | string, lifeOf(key: Key, when: string): Model | string}} Source
 * @typedef {{value: Model | string, growth: number, isLoading: boolean}} Answer
 */

const POLL_MS = 1000;
const REST_PER_LOAD = 4;
const MOST_OBJECTS_KEPT = 32;
export const LOADING = "Loading…";

/** @param {string} json @returns {Source} */
export function fileSource(json) {
  const model = new Model(readPool(json));
  return { isServed: false, notice: "", page: () => model, lifeOf: () => model };
}

/** Moves the token out of the address, which people pass on. */
function takeToken() {
  const given = new URLSearchParams(location.search).get("token");
  if (given) {
    localStorage.setItem("token", given);
    history.replaceState(null, "", location.pathname + location.hash);
  }
  return localStorage.getItem("token");
}

/** @implements {Source} */
export class ServerSource {
  isServed = true;
  notice = "";
  #token = takeToken();
  #growth = -1;
  #lastLoadMs = 0;
  /** @type {Map<string, Answer>} */ #pages = new Map();
  /** @type {Map<string, Answer>} */ #objects = new Map();

  /** @param {() => void} changed */
  constructor(changed) {
    this.changed = changed;
    this.#poll();
  }

  page() {
    const { in: namespace = "", scope: object = "", until = "" } = address;
    return this.#ask(this.#pages, 2, "events", { namespace, object, until });
  }

  /** @param {Key} key @param {string} when */
  lifeOf({ group = "", kind, namespace = "", name = "", cluster = "" }, when) {
    if (!kind || !name || (kind === "Question" && !group)) return this.page();
    const until = (/** @type {string} */ end) =>
      this.#ask(this.#objects, MOST_OBJECTS_KEPT, "object", { group, kind, namespace, name, cluster, until: end });
    const latest = until("");
    if (typeof latest === "string" || !when || !latest.isCut) return latest;
    if (/^\d+$/.test(when)) return Number(when) >= latest.data.start ? latest : until(when);
    return parseTime(when) >= latest.moments[0]?.clock ? latest : until(new Date(parseTime(when)).toISOString());
  }

  /** @param {string} path */
  async #fetch(path) {
    const response = await fetch(path, { headers: { Authorization: `Bearer ${this.#token}` } }).catch(() => {
      throw new Error("reckon serve does not answer. Is it still running?");
    });
    const text = await response.text();
    if (!response.ok) throw new Error(text.trim());
    return text;
  }

  /**
   * What is known now. An answer that the log has outgrown stays until the new one is there.
   * @param {Map<string, Answer>} kept @param {number} most @param {string} path @param {Record<string, string>} query
   */
  #ask(kept, most, path, query) {
    if (this.#growth < 0) return this.notice || LOADING;
    const url = `${path}?${new URLSearchParams(query)}`;
    const answer = kept.get(url) ?? { value: LOADING, growth: -1, isLoading: false };
    kept.delete(url);
    kept.set(url, answer);
    if (kept.size > most) kept.delete([...kept.keys()][0]);
    if (!answer.isLoading && (query.until ? answer.growth < 0 : answer.growth !== this.#growth))
      this.#load(url, answer);
    return answer.value;
  }

  /** @param {string} url @param {Answer} answer */
  async #load(url, answer) {
    const began = performance.now();
    Object.assign(answer, { growth: this.#growth, isLoading: true });
    try {
      answer.value = new Model(readPool(await this.#fetch(url)));
    } catch (error) {
      if (answer.value === LOADING) answer.value = /** @type {Error} */ (error).message;
    }
    answer.isLoading = false;
    this.#lastLoadMs = Math.max(this.#lastLoadMs, performance.now() - began);
    this.changed();
  }

  async #poll() {
    const before = [this.#growth, this.notice].join();
    try {
      // New events would take a reader's selected text away.
      const mayGrow = this.#growth < 0 || (!document.hidden && getSelection()?.isCollapsed);
      const growth = Number(await this.#fetch("growth"));
      if (mayGrow && ![...this.#pages.values()].some((answer) => answer.isLoading)) this.#growth = growth;
      this.notice = "";
    } catch (error) {
      this.notice = /** @type {Error} */ (error).message;
    }
    if (before !== [this.#growth, this.notice].join()) this.changed();
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    setTimeout(() => this.#poll(), REST_PER_LOAD * this.#lastLoadMs);
    this.#lastLoadMs = 0;
  }
}
