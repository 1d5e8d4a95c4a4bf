// @ts-check
// The URL holds the whole state: every control goes to a new URL, and show() draws what that says.
// Text from logs only ever becomes text nodes.
"use strict";

/**
 * @typedef {{name: string, label: string, period: boolean, values?: string[], only?: string}} Key
 * @typedef {{name: string, title: string, about: string, section: string, by: ?string,
 *     order: ?string, possible: boolean}} Report
 * @typedef {{load: number, trouble: ?string, jobs: number, first: ?string, last: ?string,
 *     zone: string, anonymous: boolean, keys: Key[], tables: Report[]}} About
 * @typedef {{name: string, label: string, text: boolean, key: boolean}} Column
 * @typedef {{columns: Column[], shown: string[][], notes: string[]}} Table
 * @typedef {Table & {load: number, jobs: number, since: ?string, until: ?string, total: number,
 *     offset: number, charts: {name: string, title: string, caption: ?string}[],
 *     metrics: string[], metric_caption?: ?string}} Page
 * @typedef {Record<string, string>} State the URL's parameters
 */

const PAGE_ROWS = 50;
const FILTERS = ["partition", "account", "user", "qos", "state", "cluster"];
const NARROWING = ["since", "until", ...FILTERS];
/** The keys of the rows for capacity that no selected job held. They link to no jobs. */
const REMAINDER_KEYS = ["(unused)", "(filtered out)"];
const DRILL_PATH = ["partition", "account", "user"];

/** @type {About} */
let about;
/** Aborts the request that an earlier URL made. */
let inFlight = new AbortController();

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const choices = /** @type {HTMLFormElement} */ (byId("choices"));
const jobForm = /** @type {HTMLFormElement} */ (byId("job"));
const main = /** @type {HTMLElement} */ (document.querySelector("main"));
/** @param {string} name */
const menu = (name) => /** @type {HTMLSelectElement} */ (choices.elements.namedItem(name));
/** @param {number} count */
const sayCount = (count) => count.toLocaleString("en-US");
/** @param {string} name */
const keyNamed = (name) => about.keys.find((key) => key.name === name);

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
function element(tag, attributes, ...children) {
    const made = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
}

/**
 * @param {Element} parent
 * @param {(Node | string)[]} children
 */
function fill(parent, children) {
    parent.textContent = "";
    parent.append(...children);
}

/** @returns {State} */
function current() {
    /** @type {State} */
    const state = {};
    new URLSearchParams(location.search).forEach((value, name) => (state[name] = value));
    return state;
}

/** @param {State} state */
function queryOf(state) {
    return "?" + new URLSearchParams(Object.entries(state).filter(([, value]) => value));
}

/**
 * The URL of this view with some changes, at its first page unless they say otherwise.
 * @param {State} changes
 */
function changed(changes) {
    return queryOf({ ...current(), page: "", ...changes });
}

/** @param {string} url */
function go(url) {
    if (url !== location.search) history.pushState(null, "", url);
    show();
}

/**
 * A route's URL for the table in view.
 * @param {string} route
 * @param {State} extra
 */
function routeUrl(route, extra) {
    const state = current();
    const request = { ...state, table: "", metric: "", sort: "", page: "", ...extra };
    return `api/${route}/${encodeURIComponent(state.table || "usage")}${queryOf(request)}`;
}

/**
 * @param {string} url
 * @param {AbortSignal} signal
 */
async function get(url, signal) {
    const response = await fetch(url, { signal }).catch(() => {
        throw new Error("the server does not answer; has it been stopped?");
    });
    const body = await response.json();
    if (!response.ok) throw new Error(body.error);
    return body;
}

/** @param {AbortSignal} signal */
async function loadAbout(signal) {
    about = await get("api/about", signal);
    const span = about.first && about.last ? `, ${about.first.slice(0, 10)} to ${about.last.slice(0, 10)}` : "";
    const only = about.keys.filter((key) => key.only).map((key) => `; only ${key.name} ${key.only}`);
    byId("log").textContent = `${sayCount(about.jobs)} jobs${span} (${about.zone})${only.join("")}`;
    byId("trouble").hidden = !about.trouble;
    byId("trouble").textContent = `The store has changed but cannot be read, so this is older: ${about.trouble}.`;
}

/** The controls that depend on the log. They are made again only when it is read again. */
function buildChoices() {
    if (choices.dataset.load === String(about.load)) return;
    choices.dataset.load = String(about.load);
    const sections = [...new Set(about.tables.map((table) => table.section))];
    /** @param {Report} table */
    const option = (table) => new Option(table.title + (table.possible ? "" : " (not in this log)"), table.name);
    fill(menu("table"), sections.map((section) => element("optgroup", { label: section },
        ...about.tables.filter((table) => table.section === section).map(option))));
    for (const input of jobForm.querySelectorAll("input")) {
        input.disabled = about.anonymous && input.classList.contains("personal");
    }
    for (const old of document.querySelectorAll(".filter")) old.remove();
    for (const key of about.keys.filter((key) => key.values).reverse()) {
        const list = `values-${key.name}`;
        const input = element("input", { name: key.name, list, placeholder: "all", autocomplete: "off" });
        byId("filters").prepend(element("label", { class: "filter" }, key.label + " ", input));
        document.body.append(element("datalist", { id: list, class: "filter" },
            ...(key.values || []).map((value) => new Option("", value))));
    }
}

/**
 * Fills a menu, adding the chosen value if it is not among the options.
 * @param {string} name
 * @param {[string, string][]} options values and labels
 * @param {string} chosen
 */
function offer(name, options, chosen) {
    if (!options.some(([value]) => value === chosen)) options.push([chosen, chosen.replace(/,/g, ", ")]);
    fill(menu(name), options.map(([value, label]) => new Option(label, value, false, value === chosen)));
}

/**
 * @param {HTMLFormElement} form
 * @param {State} state
 */
function setInputs(form, state) {
    for (const input of form.querySelectorAll("input")) input.value = state[input.name] || "";
}

/**
 * @param {State} state
 * @param {Report | undefined} report
 */
function setChoices(state, report) {
    const by = (state.by || (report && report.by) || "").split(",").filter((key) => key && key !== "none");
    /** @param {string} name */
    const isPeriod = (name) => ["day", "week", "month"].includes(name);
    /** @type {(keys: Key[]) => [string, string][]} */
    const options = (keys) => keys.map((key) => [key.name, key.period ? `By ${key.name}` : key.label]);
    menu("table").value = report ? report.name : "";
    menu("method").value = state.method === "paper" ? "paper" : "";
    offer("group", [["", "Nothing"], ...options(about.keys.filter((key) => !key.period))],
        by.filter((key) => !isPeriod(key)).join(","));
    offer("period", [["", "No"], ...options(about.keys.filter((key) => key.period))], by.find(isPeriod) || "");
    menu("group").disabled = menu("period").disabled = !report || !report.by;
    menu("metric").disabled = true;
    setInputs(choices, state);
    fill(byId("chips"), NARROWING.filter((name) => state[name]).map((name) =>
        element("a", { href: changed({ [name]: "" }), title: "Remove" }, `${name}: ${state[name]}`)));
}

/** @param {Event} event */
function onChoice(event) {
    const { name, value } = /** @type {HTMLInputElement} */ (event.target);
    const state = current();
    if (name === "table") {
        go(changed({ table: value, by: "", metric: "", sort: "" }));
    } else if (name === "group" || name === "period") {
        const by = [menu("period").value, menu("group").value].filter(Boolean).join(",") || "none";
        const sortsByKey = keyNamed((state.sort || "").replace(/^-/, ""));
        go(changed({ by, sort: sortsByKey ? "" : state.sort }));
    } else {
        go(changed({ [name]: value.trim() }));
    }
}

/**
 * The window of one day, week or month, within the window in view.
 * @param {string} period
 * @param {string} label 2025-03-01, or 2025-03
 * @param {Page} page
 * @returns {State}
 */
function windowOf(period, label, page) {
    const state = current();
    const start = period === "month" ? label + "-01" : label;
    const next = new Date(start + "T00:00:00Z");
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
 * @param {Page} page
 * @param {string[]} cells
 * @param {string[]} by the keys of the grouping
 */
function drillUrl(page, cells, by) {
    /** @type {State} */
    const changes = {};
    for (const name of by) {
        const value = cells[page.columns.findIndex((column) => column.name === name)];
        const key = keyNamed(name);
        if (!value || !key || /[,*?]/.test(value) || !(key.period || key.values)) return null;
        if (REMAINDER_KEYS.includes(value)) return null;
        Object.assign(changes, key.period ? windowOf(name, value, page) : { [name]: value });
    }
    const state = { ...current(), ...changes };
    const deepest = Math.max(...by.map((name) => DRILL_PATH.indexOf(name)));
    const next = DRILL_PATH.slice(deepest + 1).find((name) => keyNamed(name) && !state[name]);
    return changed({ ...changes, sort: "", ...(next ? { by: next } : { table: "jobs", by: "", metric: "" }) });
}

/**
 * @param {Table} table
 * @param {(column: Column) => HTMLElement} heading
 * @param {(cells: string[], column: Column, text: string) => ?string} target a cell's link
 */
function drawTable(table, heading, target) {
    const rows = /** @type {HTMLTableElement} */ (byId("rows"));
    fill(rows.createTHead(), [element("tr", {}, ...table.columns.map(heading))]);
    fill(rows.tBodies[0], table.shown.map((cells) => element("tr", {}, ...table.columns.map((column, at) => {
        const href = cells[at] && target(cells, column, cells[at]);
        return element("td", column.text ? { class: "text" } : {},
            href ? element("a", { href }, cells[at]) : cells[at]);
    }))));
    fill(byId("notes"), table.notes.map((note) => element("p", { class: "note" }, note)));
}

/**
 * @param {Column} column
 * @param {string} sort
 */
function sortingHeading(column, sort) {
    const [first, second] = column.text ? [column.name, "-" + column.name] : ["-" + column.name, column.name];
    const heading = element("th", { class: column.text ? "text" : "", title: column.name, scope: "col" },
        element("a", { href: changed({ sort: sort === first ? second : first }) }, column.label));
    if (sort === first || sort === second) {
        heading.setAttribute("aria-sort", sort.startsWith("-") ? "descending" : "ascending");
    }
    return heading;
}

/**
 * @param {State} which the chart or the metric
 * @param {string} title
 * @param {?string} [caption]
 */
function figure(which, title, caption) {
    const url = routeUrl("chart", which);
    const image = element("img", { src: url, alt: title });
    image.addEventListener("error", () => get(url, inFlight.signal).catch((error) =>
        image.replaceWith(element("p", { class: "note" }, `${title} cannot be drawn: ${error.message}`))));
    return element("figure", {}, element("div", { class: "scroll" }, image), element("figcaption", {}, caption || "",
        ...["png", "pdf"].map((format) =>
            element("a", { href: routeUrl("chart", { ...which, format }), download: "" }, format.toUpperCase()))));
}

/**
 * @param {State} state
 * @param {Page} page
 */
function drawCharts(state, page) {
    const metrics = page.columns.filter((column) => page.metrics.includes(column.name));
    const metric = metrics.find((column) => column.name === state.metric) ||
        (page.charts.length ? undefined : metrics[0]);
    /** @type {[string, string][]} */
    const options = metrics.map((column) => [column.name, column.label]);
    if (page.charts.length || !metric) options.unshift(["", page.charts.length ? "Standard charts" : "None"]);
    offer("metric", options, metric ? metric.name : "");
    menu("metric").disabled = !metrics.length;
    /* Another page or sort order has the same charts, which would only flicker. */
    const key = routeUrl("chart", { metric: metric ? metric.name : "" }) + page.load;
    if (byId("charts").dataset.key === key) return;
    byId("charts").dataset.key = key;
    fill(byId("charts"), metric ? [figure({ metric: metric.name }, metric.label, page.metric_caption)]
        : page.charts.map((chart) => figure({ chart: chart.name }, chart.title, chart.caption)));
}

/** @param {Page} page */
function drawPages(page) {
    const number = page.offset / PAGE_ROWS + 1;
    const end = page.offset + page.shown.length;
    /** @type {[boolean, string, number][]} */
    const steps = [[number > 2, "First", 1], [number > 1, "Previous", number - 1], [end < page.total, "Next", number + 1],
        [end + PAGE_ROWS < page.total, "Last", Math.ceil(page.total / PAGE_ROWS)]];
    fill(byId("pages"), [
        page.shown.length ? `Rows ${sayCount(page.offset + 1)} to ${sayCount(end)} of ${sayCount(page.total)}.` : "No rows.",
        ...steps.filter(([wanted]) => wanted).map(([, label, to]) =>
            element("a", { href: changed({ page: String(to) }), id: label.toLowerCase() }, label)),
        element("a", { href: routeUrl("export", {}), download: "", id: "csv" }, "Download CSV"),
    ]);
}

/**
 * @param {State} state
 * @param {AbortSignal} signal
 */
async function showReport(state, signal) {
    const report = about.tables.find((table) => table.name === (state.table || "usage"));
    const by = (state.by || (report && report.by) || "none").split(",").filter((key) => key !== "none");
    setChoices(state, report);
    setTitle(report ? report.title : "No such report", report ? report.about : "");
    const overTime = by.some((name) => keyNamed(name)?.period);
    const sort = state.sort || (report && report.order && !overTime ? "-" + report.order : "");
    const offset = String((Math.max(parseInt(state.page) || 1, 1) - 1) * PAGE_ROWS);
    /** @type {Page} */
    const page = await get(routeUrl("table", { sort, offset, limit: String(PAGE_ROWS), metric: state.metric }), signal);
    byId("window").textContent = `${sayCount(page.jobs)} jobs selected` +
        (page.since ? `, from ${page.since} until ${page.until}.` : ".");
    drawCharts(state, page);
    drawTable(page, (column) => sortingHeading(column, sort), (cells, column, text) => {
        if (by.includes(column.name)) return drillUrl(page, cells, by);
        const narrows = column.text && keyNamed(column.name)?.values?.includes(text) && state[column.name] !== text;
        return narrows && !/[*?]/.test(text) ? changed({ [column.name]: text }) : null;
    });
    drawPages(page);
    return true;
}

/**
 * @param {State} state
 * @param {AbortSignal} signal
 */
async function showPrediction(state, signal) {
    const query = queryOf({ ...state, view: "" });
    setInputs(jobForm, state);
    setTitle("Predict a job", "The wait and the energy of a job not yet submitted. Fill in what you would give sbatch.");
    for (const id of ["chips", "charts", "pages"]) fill(byId(id), []);
    delete byId("charts").dataset.key;
    if (query === "?") return false;
    drawTable(await get("api/predict" + query, signal),
        (column) => element("th", { class: column.text ? "text" : "", scope: "col" }, column.label), () => null);
    return true;
}

/**
 * @param {string} title
 * @param {string} text
 */
function setTitle(title, text) {
    document.title = title + " – qwatt";
    byId("title").textContent = title;
    byId("about").textContent = text;
}

/**
 * @param {string} text
 * @param {string} kind
 */
function setStatus(text, kind) {
    byId("status").textContent = text;
    byId("status").className = kind;
}

async function show() {
    inFlight.abort();
    inFlight = new AbortController();
    const { signal } = inFlight;
    const state = current();
    const predicting = state.view === "predict";
    const slow = setTimeout(() => signal.aborted ||
        setStatus("Working… A model can take minutes on a large log; other reports stay open meanwhile.", ""), 700);
    main.setAttribute("aria-busy", "true");
    choices.hidden = predicting;
    jobForm.hidden = !predicting;
    byId("to-reports").setAttribute("aria-current", String(!predicting));
    byId("to-predict").setAttribute("aria-current", String(predicting));
    try {
        await loadAbout(signal);
        buildChoices();
        byId("result").hidden = !(await (predicting ? showPrediction : showReport)(state, signal));
        byId("window").hidden = predicting;
        setStatus("", "");
    } catch (error) {
        if (signal.aborted) return;
        byId("result").hidden = byId("window").hidden = true;
        setStatus(`Cannot show this: ${/** @type {Error} */ (error).message}`, "failed");
    } finally {
        clearTimeout(slow);
    }
    main.setAttribute("aria-busy", "false");
}

choices.addEventListener("change", onChoice);
choices.addEventListener("submit", (event) => event.preventDefault());
jobForm.addEventListener("submit", (event) => {
    event.preventDefault();
    const fields = Array.from(jobForm.querySelectorAll("input"), (input) => [input.name, input.value.trim()]);
    go(queryOf({ view: "predict", ...Object.fromEntries(fields) }));
});
document.addEventListener("click", (event) => {
    const href = event.target instanceof Element && event.target.closest("a")?.getAttribute("href");
    if (!href || !href.startsWith("?") || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(href);
});
addEventListener("popstate", show);
show();
