// @ts-check
// Shows the page that the URL names, and turns the forms' changes into new URLs.
import { menu, setMenus, showTable } from "./browse.js";
import { NARROWING, about, byId, changed, current, element, elsewhere, failure, get, keyNamed, queryOf, reportNamed, sayCount, worded } from "./common.js";
import { pages } from "./pages.js";

/** @typedef {import("./common.js").State} State */

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
/** Aborts the requests that an earlier URL made. */
let inFlight = new AbortController();
/** The menu that an arrow key last moved, and whether that has added a step to the history yet. */
let arrowed = { name: "", recorded: false };

/** @param {ParentNode} form */
const fieldsOf = (form) => /** @type {HTMLInputElement[]} */ (Array.from(form.querySelectorAll("input[name], textarea")));

/** @param {string} url */
function go(url, replace = false) {
    if (url !== (location.search || "?")) history[replace ? "replaceState" : "pushState"](null, "", url);
    show();
}

/** @param {AbortSignal} signal */
async function loadAbout(signal) {
    const load = about.load;
    Object.assign(about, await get("api/about", signal));
    const span = about.first && about.last ? `, ${about.first.slice(0, 10)} to ${about.last.slice(0, 10)}` : "";
    const only = about.keys.filter((key) => key.only).map((key) => `; only ${key.name} ${key.only}`);
    byId("log").textContent = `${sayCount(about.jobs)} jobs${span} (${about.zone})${only.join("")}`;
    byId("trouble").hidden = !about.trouble;
    byId("trouble").textContent = `The store has changed but cannot be read, so this is older: ${about.trouble}.`;
    if (load !== about.load) buildControls();
}

/** Those that depend on the log. */
function buildControls() {
    menu("table").replaceChildren(...[...new Set(about.tables.map(({ section }) => section))].map((section) =>
        element("optgroup", { label: section }, ...about.tables.filter((table) => table.section === section)
            .map((table) => new Option(table.title + (table.possible ? "" : " (not in this log)"), table.name)))));
    for (const field of fieldsOf(byId("job"))) field.disabled = about.anonymous && field.classList.contains("personal");
    for (const field of fieldsOf(byId("filters")).filter(({ name }) => NARROWING.includes(name))) {
        const values = keyNamed(field.name)?.values;
        /** @type {HTMLElement} */ (field.parentElement).hidden = !values;
        byId(`values-${field.name}`).replaceChildren(...(values || []).map((value) => new Option("", value)));
    }
    byId("change-keys").textContent = about.change_keys;
}

/**
 * A field is set only when the URL's value for it changes, so that what is being typed stays.
 * @param {State} state
 */
function setFields(state) {
    for (const field of fieldsOf(document)) {
        const value = state[field.name] || "";
        if ((field.dataset.applied || "") !== value) field.value = value;
        field.dataset.applied = value;
    }
}

/** @param {State} state */
function viewOf(state) {
    const ofTable = ["table", "by", "metric", "sort", "page"].some((name) => state[name]);
    return state.view === "queue" ? "predict" : state.view in pages ? state.view : ofTable ? "table" : "overview";
}

/** @param {State} state */
function setFrame(state) {
    const view = viewOf(state), report = reportNamed(state.table || "usage");
    const page = pages[view] || { title: report?.title || "No such table", about: report?.about || "", forms: ["choices"] };
    const title = view === "job" ? `Job ${state.id || ""}` : page.title;
    document.title = title + " – qwatt";
    byId("title").textContent = title;
    byId("about").replaceChildren(...worded(page.about));
    for (const form of main.querySelectorAll("form")) form.hidden = !page.forms.includes(form.id);
    for (const part of document.querySelectorAll(".of-table")) part.toggleAttribute("hidden", view !== "table");
    for (const link of document.querySelectorAll("nav a")) {
        const to = link.id.slice("to-".length);
        link.setAttribute("href", to === "predict" ? "?view=predict" : elsewhere({ view: to }));
        link.setAttribute("aria-current", String(to === (view === "table" ? "tables" : view)));
    }
    byId("chips").replaceChildren(...NARROWING.filter((name) => state[name] && page.forms.includes("choices")).map((name) =>
        element("a", { href: changed({ [name]: "" }), title: "Remove" }, `${name}: ${state[name]}`)));
    if (view === "table") setMenus(state);
}

async function show() {
    inFlight.abort();
    const { signal } = inFlight = new AbortController();
    const state = current();
    const slow = setTimeout(() => signal.aborted ||
        (byId("status").textContent = "Working… A model can take minutes on a large log; other pages stay open meanwhile."), 700);
    main.setAttribute("aria-busy", "true");
    setFields(state);
    if (about.load) setFrame(state);
    const nodes = await loadAbout(signal).then(() => {
        setFrame(state);
        return (pages[viewOf(state)]?.show || showTable)(state, signal);
    }).catch((error) => [failure(error)]);
    clearTimeout(slow);
    if (signal.aborted) return;
    const focused = byId("result").contains(document.activeElement) ? document.activeElement : null;
    byId("status").textContent = "";
    byId("result").replaceChildren(...nodes);
    if (focused) (document.getElementById(focused.id) || byId("title")).focus();
    main.setAttribute("aria-busy", "false");
}

/** The window and the filters as they are typed, which the URL may not have yet. */
function typed() {
    return Object.fromEntries(fieldsOf(byId("choices")).map(({ name, value }) => [name, value.trim()]));
}

/** @param {Event} event */
function onChoice(event) {
    const { name, value } = /** @type {HTMLInputElement} */ (event.target);
    const sort = current().sort || "";
    const by = [menu("period").value, menu("group").value].filter(Boolean).join(",") || "none";
    const changes = name === "table" ? { table: value, by: "", metric: "", sort: "" }
        : name === "group" || name === "period" ? { by, sort: keyNamed(sort.replace(/^-/, "")) ? "" : sort } : { [name]: value.trim() };
    go(changed(/** @type {State} */ (changes)), arrowed.name === name && arrowed.recorded);
    arrowed.recorded = true;
}

byId("choices").addEventListener("change", onChoice);
byId("choices").addEventListener("keydown", ({ key, target }) => {
    const name = target instanceof HTMLSelectElement && key.startsWith("Arrow") ? target.name : "";
    if (name !== arrowed.name) arrowed = { name, recorded: false };
});
for (const type of ["pointerdown", "focusout"]) byId("choices").addEventListener(type, () => (arrowed = { name: "", recorded: false }));
byId("csv").addEventListener("click", () => {
    if (queryOf({ ...current(), ...typed() }) !== queryOf(current())) go(changed(typed()));
});
document.addEventListener("submit", (event) => {
    const form = /** @type {HTMLFormElement} */ (event.target);
    const fields = Object.fromEntries(fieldsOf(form).map(({ name, value }) => [name, value.trim()]));
    const { view } = form.dataset;
    event.preventDefault();
    if (view) go(view === "plan" ? elsewhere({ view, ...fields, advise: form.id === "advise" ? "yes" : "" }) : queryOf({ view, ...fields }));
});
document.addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    const href = link?.getAttribute("href");
    if (!href?.startsWith("?") || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    // What was cancelled stays in its form, to be edited.
    if (link?.id === "cancel") for (const field of [...fieldsOf(byId("whatif")), ...fieldsOf(byId("advise"))]) field.dataset.applied = "";
    go(href);
});
addEventListener("popstate", show);
show();
