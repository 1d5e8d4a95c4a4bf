// @ts-check
// The page of any one table, with its grouping, metric, order and pages.
import { NARROWING, about, byId, changed, element, get, keyNamed, notes, pick, reportNamed, sayCount } from "./common.js";
import { chartOf, drawTable, linksOf, routeUrl, totalOf } from "./tables.js";

/**
 * @typedef {import("./common.js").Page} Page
 * @typedef {import("./common.js").State} State
 */

const PAGE_ROWS = 50;

/** @param {string} name */
export const menu = (name) => /** @type {HTMLSelectElement} */ (document.querySelector(`#choices [name=${name}]`));

/**
 * Fills a menu, adding the chosen value if it is not among the options. One that has them already
 * is left alone, as it may be in use.
 * @param {string} name
 * @param {string[][]} options values and labels
 * @param {string} chosen
 */
function offer(name, options, chosen) {
    if (!options.some(([value]) => value === chosen)) options.push([chosen, chosen.replace(/,/g, ", ")]);
    if (String(options) !== menu(name).dataset.options) menu(name).replaceChildren(...options.map(([value, label]) => new Option(label, value)));
    menu(name).dataset.options = String(options);
    menu(name).value = chosen;
}

/** @param {State} state */
export function sourceOf(state) {
    const name = state.table || "usage", report = reportNamed(name);
    const by = (state.by || report?.by || "none").split(",").filter((key) => key !== "none");
    const sort = state.sort || (report?.order && !by.some((key) => keyNamed(key)?.period) ? "-" + report.order : "");
    return { name, by, request: { ...pick(state, [...NARROWING, "by", "method", "at"]), sort } };
}

/**
 * Sets the menus, and the link to the CSV file, which is then never that of an earlier view.
 * @param {State} state
 */
export function setMenus(state) {
    const source = sourceOf(state), report = reportNamed(source.name);
    const options = (/** @type {boolean} */ period) => about.keys.filter((key) => key.period === period).map((key) => [key.name, period ? `By ${key.name}` : key.label]);
    menu("table").value = report ? report.name : "";
    menu("method").value = state.method === "paper" ? "paper" : "";
    offer("group", [["", "Nothing"], ...options(false)], source.by.filter((key) => !keyNamed(key)?.period).join(","));
    offer("period", [["", "No"], ...options(true)], source.by.find((key) => keyNamed(key)?.period) || "");
    menu("group").disabled = menu("period").disabled = !report?.by;
    byId("csv").setAttribute("href", routeUrl("export", source, {}));
}

/**
 * @param {import("./common.js").Column} column
 * @param {string} sort
 */
function sortingHeading(column, sort) {
    const [first, second] = column.text ? [column.name, "-" + column.name] : ["-" + column.name, column.name];
    const heading = element("th", { class: column.text ? "text" : "", title: column.name, scope: "col" },
        element("a", { href: changed({ sort: sort === first ? second : first }), id: `sort-${column.name}` }, column.label));
    if (sort === first || sort === second) heading.setAttribute("aria-sort", sort.startsWith("-") ? "descending" : "ascending");
    return heading;
}

/**
 * A table with no charts of its own gets that of the column which it is ranked by, or else of a main one.
 * @param {State} state
 * @param {Page} page
 */
function chooseMetric(state, page) {
    const metrics = page.columns.filter(({ name }) => page.metrics.includes(name));
    const order = reportNamed(state.table)?.order;
    const metric = metrics.find(({ name }) => name === state.metric) || (page.charts.length ? undefined
        : metrics.find(({ name }) => name === order) || metrics.find(({ name, main }) => main && name !== "jobs") || (order ? undefined : metrics[0]));
    const options = metrics.map(({ name, label }) => [name, label]);
    if (page.charts.length || !metric) options.unshift(["", page.charts.length ? "Standard charts" : "None"]);
    offer("metric", options, metric ? metric.name : "");
    menu("metric").disabled = !metrics.length;
    return metric?.name;
}

/** @param {Page} page */
function pageLinks(page) {
    const number = page.offset / PAGE_ROWS + 1;
    const end = page.offset + page.shown.length;
    /** @type {[boolean, string, number][]} */
    const steps = [[number > 2, "First", 1], [number > 1, "Previous", number - 1], [end < page.total, "Next", number + 1],
        [end + PAGE_ROWS < page.total, "Last", Math.ceil(page.total / PAGE_ROWS)]];
    return element("p", { id: "pages", class: "file" },
        page.shown.length ? `Rows ${sayCount(page.offset + 1)} to ${sayCount(end)} of ${sayCount(page.total)}.` : "No rows.",
        ...steps.filter(([wanted]) => wanted).map(([, label, to]) => element("a", { href: changed({ page: String(to) }), id: label.toLowerCase() }, label)));
}

/** The charts in view. Another page or order has the same ones, which would only flicker. */
let charts = { key: "", part: element("div", {}) };

/**
 * @param {State} state
 * @param {AbortSignal} signal
 */
export async function showTable(state, signal) {
    const source = sourceOf(state);
    const offset = String((Math.max(parseInt(state.page) || 1, 1) - 1) * PAGE_ROWS);
    /** @type {Page} */
    const page = await get(routeUrl("table", source, { offset, limit: String(PAGE_ROWS) }), signal);
    const total = await totalOf(source, page, signal);
    const metric = chooseMetric(state, page);
    const key = routeUrl("chart", source, { metric: metric || "", sort: source.name === "job-summary" ? source.request.sort : "" }) + page.load;
    if (charts.key !== key || charts.part.querySelector("[aria-busy]")) {
        charts = { key, part: element("div", { id: "charts" }, ...(metric ? [chartOf(source, { metric }, signal)]
            : page.charts.map(({ name }) => chartOf(source, { chart: name }, signal)))) };
    }
    return [
        element("p", { id: "window", class: "scope" }, `${sayCount(page.jobs)} jobs are selected` + (page.since ? `, from ${page.since} up to, but not including, ${page.until}.` : ".")),
        charts.part, ...notes(page.notes),
        drawTable(page, { heading: (column) => sortingHeading(column, source.request.sort), link: linksOf(source, page), total }), pageLinks(page),
    ];
}
