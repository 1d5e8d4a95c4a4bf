// @ts-check
// A table of the server's on the page: its rows, where they lead, its total, and its charts.
import { drawChart } from "./charts.js";
import { current, element, elsewhere, get, keyNamed, later, queryOf } from "./common.js";

/**
 * @typedef {import("./common.js").Column} Column
 * @typedef {import("./common.js").Table} Table
 * @typedef {import("./common.js").Page} Page
 * @typedef {import("./common.js").State} State
 * @typedef {{name: string, request: State, by: string[]}} Source a table, what it is asked, and its keys
 */

/** The keys of the rows for capacity that no selected job held. They link to no jobs. */
const REMAINDER_KEYS = ["(unused)", "(filtered out)"];
const DRILL_PATH = ["partition", "account", "user"];

/**
 * @param {string} route
 * @param {Source} source
 * @param {State} extra
 */
export function routeUrl(route, source, extra) {
    return `api/${route}/${encodeURIComponent(source.name)}${queryOf({ ...source.request, ...extra })}`;
}

/**
 * The window of one period, within the window in view.
 * @param {string} period
 * @param {string} label 2025-03-01, or 2025-03
 * @param {Page} page
 * @returns {?State} null for a quarter or a year, which may be fiscal
 */
function windowOf(period, label, page) {
    const state = current();
    const start = period === "month" ? label + "-01" : label;
    const next = new Date(start + "T00:00:00Z");
    if (!["day", "week", "month"].includes(period)) return null;
    if (period === "month") next.setUTCMonth(next.getUTCMonth() + 1);
    else next.setUTCDate(next.getUTCDate() + (period === "week" ? 7 : 1));
    const end = next.toISOString().slice(0, 10);
    return {
        since: page.since && page.since > start + " 00:00:00" ? state.since : start,
        until: page.until && page.until < end + " 00:00:00" ? state.until : end,
    };
}

/**
 * Where a click on a row's key leads: to that row's jobs, one level further down. Null if a filter
 * cannot pick out the row, as for a job name, or a name that it would read as a list or a pattern.
 * @param {Source} source
 * @param {Page} page
 * @param {Record<string, any>} row
 */
function drillUrl({ name: table, by }, page, row) {
    /** @type {State} */
    const changes = {};
    for (const name of by) {
        const value = row[name], key = keyNamed(name);
        if (!value || !key || /[,*?]/.test(value) || !(key.period || key.values) || REMAINDER_KEYS.includes(value)) return null;
        const narrower = key.period ? windowOf(name, value, page) : { [name]: value };
        if (!narrower) return null;
        Object.assign(changes, narrower);
    }
    const state = { ...current(), ...changes };
    const deepest = Math.max(...by.map((name) => DRILL_PATH.indexOf(name)));
    const next = DRILL_PATH.slice(deepest + 1).find((name) => keyNamed(name) && !state[name]);
    return elsewhere({ ...changes, ...(next ? { table, by: next, metric: state.metric } : { table: "jobs" }) });
}

/**
 * @param {Record<string, any>} row
 * @param {boolean} byTime whether to tell it from other jobs that had its id
 */
export function jobUrl(row, byTime) {
    const task = typeof row.array_index === "number" && !row.job_id.includes("_") ? `_${row.array_index}` : "";
    const until = row.submit && new Date(Date.parse(row.submit) + 1000).toISOString().replace(".000", "");
    return queryOf({ view: "job", id: row.job_id.replace(/_\[.*/, "") + task, cluster: row.cluster || "", ...(byTime && until ? { since: row.submit, until } : {}) });
}

/**
 * @param {Source} source
 * @param {Page} page
 * @returns {(row: Record<string, any>, column: Column) => ?string}
 */
export function linksOf(source, page) {
    return (row, { name }) => {
        const value = row[name];
        if (!value) return null;
        if (name === "job_id") return jobUrl(row, false);
        if (source.by.includes(name)) return drillUrl(source, page, row);
        const narrows = keyNamed(name)?.values?.includes(value) && current()[name] !== value && !/[*?]/.test(value);
        return narrows ? queryOf({ ...current(), page: "", [name]: value }) : null;
    };
}

/**
 * The same table over all the rows' jobs together, since medians and counts of users do not add up.
 * @param {Source} source
 * @param {Page} page
 * @param {AbortSignal} signal
 * @returns {Promise<?Table>}
 */
export async function totalOf(source, page, signal) {
    if (!source.by.length || page.total < 2 || page.columns.filter(({ key }) => key).length !== source.by.length) return null;
    const total = await get(routeUrl("table", source, { by: "none", sort: "", limit: "2" }), signal).catch(() => null);
    return total?.total === 1 ? total : null;
}

/**
 * @param {Table} table
 * @param {{shows?: (column: Column) => boolean, heading?: (column: Column) => HTMLElement,
 *     link?: (row: Record<string, any>, column: Column) => ?string, total?: ?Table}} how
 */
export function drawTable(table, { shows = () => true, heading, link, total }) {
    const columns = table.columns.filter(shows);
    /** @type {(from: Table, row: number, column: Column) => string} */
    const textAt = (from, row, { name }) => from.shown[row][from.columns.findIndex((column) => column.name === name)] || "";
    /** @type {(column: Column, text: string, href?: ?string) => HTMLElement} */
    const cell = (column, text, href) => element("td", { class: !column.text ? "" : text.length > 28 ? "text prose" : "text" }, href ? element("a", { href }, text) : text);
    const plain = (/** @type {Column} */ column) => element("th", { class: column.text ? "text" : "", scope: "col" }, column.label);
    return element("div", { class: "scroll", tabindex: "0" }, element("table", {},
        element("thead", {}, element("tr", {}, ...columns.map(heading || plain))),
        element("tbody", {}, ...table.rows.map((row, at) => element("tr", row.trusted === false ? { class: "untrusted" } : {},
            ...columns.map((column) => cell(column, textAt(table, at, column), link?.(row, column)))))),
        ...(total ? [element("tfoot", {}, element("tr", {}, ...columns.map((column, at) => cell(column, at ? textAt(total, 0, column) : "All"))))] : [])));
}

/**
 * @param {Source} source
 * @param {State} which the chart or the metric
 * @param {AbortSignal} signal
 */
export function chartOf(source, which, signal) {
    return later(signal, async () => [drawChart(await get(routeUrl("chart", source, { ...which, format: "json" }), signal),
        ["png", "pdf"].map((format) => element("a", { href: routeUrl("chart", source, { ...which, format }), download: "" }, format.toUpperCase())))]);
}
