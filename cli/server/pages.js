// @ts-check
// The pages for tasks. Each gives the nodes to show, some of which are filled in later.
import { NARROWING, about, element, elsewhere, get, keyNamed, later, notes, pick, queryOf, reportNamed, sayCount, worded } from "./common.js";
import { chartOf, drawTable, jobUrl, linksOf, routeUrl, totalOf } from "./tables.js";

/**
 * @typedef {import("./common.js").Table} Table
 * @typedef {import("./common.js").Page} Page
 * @typedef {import("./common.js").State} State
 * @typedef {(state: State, signal: AbortSignal) => Promise<Node[]>} Show
 */

const MOST_ACTIONS = 5;
const JOB_FIELDS = ["time", "nodes", "ntasks", "cpus-per-task", "mem", "mem-per-cpu", "gpus", "gres", "job-name", "array", "partition", "account", "qos", "user", "cluster", "at"];

/** @type {(summary: string, ...children: Node[]) => HTMLElement} */
const folded = (summary, ...children) => element("details", {}, element("summary", {}, summary), ...children);
/** @type {(names: string) => (column: import("./common.js").Column) => boolean} */
const among = (names) => ({ name }) => names.split(",").includes(name);

/**
 * A table in brief: its findings, its first chart, and the main columns of its first rows.
 * @param {string} name
 * @param {State} state
 * @param {AbortSignal} signal
 * @param {{by?: string, rows?: number, chart?: boolean, title?: string}} how
 */
function panel(name, state, signal, { by, rows = 8, chart = true, title } = {}) {
    const report = /** @type {import("./common.js").Report} */ (reportNamed(name));
    const keys = (by || report.by || "").split(",").filter(Boolean);
    const sort = report.order && !keys.some((key) => keyNamed(key)?.period) ? "-" + report.order : "";
    const source = { name, by: keys, request: { ...pick(state, NARROWING), by: by || "", sort } };
    const heading = element("h2", {}, element("a", { href: elsewhere({ table: name, by: by || "" }) }, title || report.title));
    if (!report.possible) return element("section", {}, heading, element("p", { class: "file" }, `This cannot be shown, as ${report.lacks}.`));
    return element("section", {}, heading, later(signal, async () => {
        /** @type {Page} */
        const page = await get(routeUrl("table", source, { limit: String(rows) }), signal);
        const total = rows ? await totalOf(source, page, signal) : null;
        return [
            ...page.findings.map(({ text, advice }) => element("p", { class: "upshot" }, ...worded(`${text} ${advice || ""}`))),
            ...(chart && page.charts.length ? [chartOf(source, { chart: page.charts[0].name }, signal)] : []),
            ...(page.rows.length ? [drawTable(page, { shows: ({ main }) => main, link: linksOf(source, page), total })] : []),
            ...(rows && page.total > rows ? [element("p", { class: "file" }, `The first ${rows} of ${sayCount(page.total)} rows. The heading leads to all.`)] : []),
            ...(!page.total ? [element("p", {}, "The table has no rows."), ...notes(page.notes)] : page.notes.length ? [folded("Notes", ...notes(page.notes))] : []),
        ];
    }));
}

/** @type {Show} */
async function showOverview(state, signal) {
    const query = queryOf(pick(state, NARROWING));
    /** @type {Table} */
    const figures = await get("api/table/overview" + query, signal);
    return [
        ...figures.notes.map((text) => element("p", { class: "verdict" }, text)),
        element("ul", { class: "figures" }, ...figures.rows.flatMap((row, at) => !row.leading ? [] : [element("li", {},
            element("a", { href: elsewhere({ table: row.table }) }, figures.shown[at][0], " ", element("b", {}, row.text), " ", element("small", {}, row.remark || "")))])),
        element("section", { id: "actions" }, element("h2", {}, "What to do"), later(signal, async () => {
            /** @type {Table} */
            const actions = await get("api/table/actions" + query, signal);
            return [element("ol", { class: "actions" }, ...actions.rows.slice(0, MOST_ACTIONS).map((row) => element("li", {},
                element("b", {}, ...worded(row.action)), ` ${row.gain} `, element("a", { class: "evidence", href: elsewhere({ table: row.evidence }) }, "Evidence"),
                ...(row.changes ? [" ", element("a", { class: "evidence", href: elsewhere({ view: "plan", change: row.changes }) }, "Try it")] : []),
                element("span", { class: "advice" }, row.caveat)))), ...actions.notes.map((text) => element("p", { class: "file" }, text))];
        })),
        ...(keyNamed("account") || keyNamed("user") ? [panel("usage", state, signal, { by: keyNamed("account") ? "account" : "user", chart: false, title: "Who used the most" })] : []),
    ];
}

/** @type {Show} */
async function showWaits(state, signal) {
    return [panel("bottlenecks", state, signal), panel("waits", state, signal),
        ...(keyNamed("week") ? [panel("waits", state, signal, { by: "week", rows: 0, title: "Waits by week" })] : []),
        panel("wait-calendar", state, signal, { rows: 0 })];
}

/** @type {Show} */
async function showWaste(state, signal) {
    return ["energy", "idle-energy", "waste-owners", "gpu"].map((name) => panel(name, state, signal))
        .concat(["gpu-underuse", "failure-families", "bad-nodes"].map((name) => panel(name, state, signal, { chart: false, rows: 5 })));
}

/** @type {Show} */
async function showQueue(state, signal) {
    const query = queryOf(pick(state, JOB_FIELDS));
    return [
        ...(query === "?" ? [] : [element("section", { id: "forecast" }, element("h2", {}, "The forecast"), later(signal, async () => {
            /** @type {Table} */
            const table = await get("api/predict" + query, signal);
            if (!table.rows.some((row) => row.can_run !== false)) return [element("p", { class: "failed", role: "alert" }, ...worded(table.notes[0]))];
            return [drawTable(table, { shows: ({ main, name }) => main || name === "weighs_most" }), ...notes(table.notes)];
        }))]),
        panel("queue", pick(state, ["partition", "account", "qos", "cluster"]), signal, { rows: 30 }),
    ];
}

/** The answers of this load of the log, by URL, so that Back does not simulate again. */
const answers = new Map();

/**
 * Asks a question that takes a while. The server stops working on it when the request is aborted.
 * @param {string} route
 * @param {State} question
 * @param {AbortSignal} signal
 * @param {(table: Table & {answer: string}) => Node[]} draw
 */
function simulated(route, question, signal, draw) {
    const task = Math.random().toString(36).slice(2), key = about.load + route + queryOf(question);
    const bar = element("progress", { "aria-label": "Progress" }), doing = element("span", {}, "starting");
    const part = later(signal, async () => {
        const timer = setInterval(async () => {
            const progress = await get(`api/progress?task=${task}`, signal).catch(() => ({}));
            if (!progress.task) return;
            doing.textContent = progress.task;
            bar.setAttribute("value", String(progress.done));
        }, 300);
        const table = answers.get(key) || await get(route + queryOf({ ...question, task }), signal).finally(() => clearInterval(timer));
        clearInterval(timer);
        answers.set(key, table);
        return [...table.answer.trim().split("\n").map((/** @type {string} */ line) => element("p", { class: "upshot" }, ...worded(line))), ...draw(table), ...notes(table.notes)];
    });
    part.replaceChildren(element("p", { class: "working" }, bar, doing, element("a", { id: "cancel", href: elsewhere({ view: "plan" }) }, "Cancel")));
    return part;
}

/** @param {Table} table */
function drawPlans(table) {
    const plans = table.rows.filter((row) => row.changes);
    return !plans.length ? [] : [
        drawTable(table, { shows: among("rank,plan,cost,expected_mean_s,expected_p90_s,change_share,change_low,change_high,effect") }),
        ...plans.map((row) => folded(`${row.rank}. How to ${row.plan}`, element("p", {}, row.losers, " ", element("a", { href: elsewhere({ view: "plan", change: row.changes }) }, "See it by partition")),
            ...[row.slurm_conf, row.commands].filter(Boolean).map((lines) => element("pre", {}, lines)))),
    ];
}

/** @type {Show} */
async function showPlan(state, signal) {
    if (state.change) {
        return [simulated("api/whatif", { ...pick(state, NARROWING), change: state.change.trim().replace(/\s*[\n;]\s*/g, ";") }, signal, (table) =>
            [drawTable(table, { shows: among("partition,jobs,recorded_mean_s,replayed_mean_s,scenario_mean_s,change_share,change_low,change_high,effect,replay_error") })])];
    }
    return state.advise ? [simulated("api/advise", pick(state, [...NARROWING, "goal", "budget"]), signal, drawPlans)] : [];
}

/** @type {Show} */
async function showJob(state, signal) {
    /** @type {{headline: string, facts: Table, records: Table}} */
    const { headline, facts, records } = await get("api/job" + queryOf(pick(state, ["id", ...NARROWING])), signal);
    return [
        element("p", { class: "verdict" }, headline),
        ...(records.rows.length ? [drawTable(records, { shows: among("job_id,cluster,user,name,submit,state"), link: (row, { name }) => name === "job_id" ? jobUrl(row, true) : null })] : []),
        ...[...new Set(facts.rows.map((row) => row.section))].flatMap((section) => [element("h2", {}, section || "The job"),
            ...facts.rows.filter((row) => row.section === section).map((row) => row.item
                ? element("p", { class: "fact" }, element("b", {}, row.item), element("span", {}, row.text || ""))
                : element("p", {}, row.text.startsWith("#SBATCH") ? element("code", {}, row.text) : row.text))]),
    ];
}

/** @type {Show} */
async function showList() {
    return [...new Set(about.tables.map(({ section }) => section))].flatMap((section) => [element("h2", {}, section),
        element("ul", { class: "findings" }, ...about.tables.filter((table) => table.section === section).map((table) => element("li", table.possible ? {} : { class: "untrusted" },
            element("a", { href: elsewhere({ table: table.name }) }, table.title), table.terms ? ` (${table.terms})` : "",
            element("span", { class: "advice" }, ...worded(table.possible ? table.about : `Not in this log: ${table.lacks}.`)))))]);
}

/** @type {Record<string, {title: string, about: string, forms: string[], show: Show}>} */
export const pages = {
    overview: { title: "Overview", about: "", forms: ["choices"], show: showOverview },
    waits: { title: "Waits and bottlenecks", about: "How long jobs waited, and for what.", forms: ["choices"], show: showWaits },
    plan: { title: "What if, and advice", about: "The log is replayed under other rules. Nothing is changed on the cluster.", forms: ["choices", "whatif", "advise"], show: showPlan },
    predict: { title: "The queue, and a job's forecast", about: "For the wait and the energy of a job not yet submitted, fill in what you would give sbatch.", forms: ["job"], show: showQueue },
    waste: { title: "Waste and GPUs", about: "Where energy and GPUs go unused, and whose jobs they were.", forms: ["choices"], show: showWaste },
    job: { title: "One job", about: "", forms: [], show: showJob },
    tables: { title: "Every table", about: "", forms: [], show: showList },
};
