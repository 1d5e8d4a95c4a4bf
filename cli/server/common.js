// @ts-check
// What the dashboard's scripts share. The URL holds the whole state: every control goes to a new
// URL, and the page draws what that says. Text from logs only ever becomes text nodes.

/**
 * @typedef {{name: string, label: string, period: boolean, values?: string[], only?: string}} Key
 * @typedef {{name: string, title: string, about: string, section: string, by: ?string,
 *     order: ?string, possible: boolean, lacks: ?string, terms: ?string}} Report
 * @typedef {{load: number, trouble: ?string, jobs: number, first: ?string, last: ?string,
 *     zone: string, anonymous: boolean, keys: Key[], tables: Report[], change_keys: string}} About
 * @typedef {{name: string, label: string, text: boolean, key: boolean, main: boolean}} Column
 * @typedef {{columns: Column[], shown: string[][], rows: Record<string, any>[], notes: string[]}} Table
 * @typedef {Table & {load: number, jobs: number, since: ?string, until: ?string, total: number,
 *     offset: number, charts: {name: string, title: string}[], metrics: string[],
 *     findings: {text: string, advice: ?string}[]}} Page
 * @typedef {Record<string, string>} State the URL's parameters
 */

export const NARROWING = ["since", "until", "partition", "account", "user", "qos", "state", "cluster"];

/** What the server says of the log. It is asked again for each view. */
export const about = /** @type {About} */ ({});

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {number} count */
export const sayCount = (count) => count.toLocaleString("en-US");
/** @param {string} name */
export const keyNamed = (name) => about.keys.find((key) => key.name === name);
/** @param {string} name */
export const reportNamed = (name) => about.tables.find((table) => table.name === name);

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function element(tag, attributes, ...children) {
    const made = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
}

/** @returns {State} */
export function current() {
    /** @type {State} */
    const state = {};
    new URLSearchParams(location.search).forEach((value, name) => (state[name] = value));
    return state;
}

/**
 * @param {State} state
 * @param {string[]} names
 * @returns {State}
 */
export function pick(state, names) {
    return Object.fromEntries(names.map((name) => [name, state[name] || ""]));
}

/** @param {State} state */
export function queryOf(state) {
    return "?" + new URLSearchParams(Object.entries(state).filter(([, value]) => value));
}

/**
 * The URL of this view with some changes, at its first page unless they say otherwise.
 * @param {State} changes
 */
export function changed(changes) {
    return queryOf({ ...current(), page: "", ...changes });
}

/**
 * The URL of another view, with this one's window and filters.
 * @param {State} state
 */
export function elsewhere(state) {
    return queryOf({ ...pick(current(), NARROWING), ...state });
}

/**
 * @param {string} url
 * @param {AbortSignal} signal
 */
export async function get(url, signal) {
    const response = await fetch(url, { signal }).catch(() => {
        throw new Error("the server does not answer; has it been stopped?");
    });
    const body = await response.json();
    if (!response.ok) throw new Error(body.error);
    return body;
}

/**
 * A message of the server, for this page: an option that has a field here is called by the field's
 * label, and a command in backquotes is shown as code.
 * @param {string} text
 */
export function worded(text) {
    return text.split(/`(qwatt [^`]*|sacct[^`]*)`/).map((part, at) => at % 2 ? element("code", {}, part)
        : part.replace(/--change (?=\S+=)/g, "").replace(/(?<![\w'-])--([a-z][a-z-]*)/g, (option, name) => {
            const field = document.querySelector(`form [name="${name === "by" ? "group" : name}"]`);
            const label = field?.closest("label")?.firstChild?.textContent?.trim();
            return label ? `“${label}”` : option;
        }));
}

/** @param {string[]} texts */
export function notes(texts) {
    return texts.map((text) => element("p", { class: "note" }, ...worded(text)));
}

/** @param {unknown} error */
export function failure(error) {
    return element("p", { class: "failed", role: "alert" }, "Cannot show this: ", ...worded(/** @type {Error} */ (error).message), ".");
}

/**
 * A part of the page that is filled when its own requests are answered.
 * @param {AbortSignal} signal
 * @param {() => Promise<Node[]>} make
 */
export function later(signal, make) {
    const part = element("div", { "aria-busy": "true" }, element("p", { class: "file" }, "Working…"));
    make().catch((error) => [failure(error)]).then((nodes) => {
        if (signal.aborted) return;
        part.replaceChildren(...nodes);
        part.removeAttribute("aria-busy");
    });
    return part;
}
