// @ts-check
"use strict";

/** @type {WeakMap<HTMLTableElement, Element[]>} each table's rows, as the page numbers them */
const allRows = new WeakMap();

/**
 * A heading lists the rows that come first in its rising and its falling order, of the whole table.
 * Those that are not shown at first are in the table's <template>.
 * @param {HTMLTableCellElement} heading
 */
function sortBy(heading) {
    const table = /** @type {HTMLTableElement} */ (heading.closest("table"));
    const spare = table.querySelector("template")?.content.children || [];
    const rows = allRows.get(table) || [...table.tBodies[0].rows, ...spare];
    const before = heading.getAttribute("aria-sort");
    const rising = before ? before === "descending" : heading.classList.contains("text");
    allRows.set(table, rows);
    for (const other of table.querySelectorAll("th")) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
    const order = (rising ? heading.dataset.rising : heading.dataset.falling) || "";
    table.tBodies[0].replaceChildren(...order.split(",").map((at) => rows[Number(at)]));
    const remark = table.parentElement?.nextElementSibling?.querySelector(".which");
    if (remark) remark.textContent = `in the order of “${heading.textContent}”`;
}

/** @param {string} hash unfolds the part that it names, and those around it */
function unfoldTo(hash) {
    const target = document.getElementById(hash.slice(1));
    for (let part = target; part; part = part.parentElement) {
        if (part instanceof HTMLDetailsElement) part.open = true;
        part.hidden = false;
    }
    return target;
}

/** @param {string} text hides the tables whose names and descriptions lack any of its words */
function search(text) {
    const words = text.toLowerCase().split(/\s+/);
    let found = 0;
    for (const section of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".part"))) {
        const entries = /** @type {HTMLElement[]} */ (Array.from(section.querySelectorAll(".detail[id]")));
        for (const entry of entries) {
            const told = entry.id + Array.from(entry.querySelectorAll("summary, .about"), (part) => part.textContent);
            entry.hidden = !words.every((word) => told.toLowerCase().includes(word));
            found += Number(!entry.hidden);
        }
        section.hidden = text !== "" && entries.every((entry) => entry.hidden);
    }
    /** @type {HTMLElement} */ (document.getElementById("found")).textContent = text ? `${found} found` : "";
}

for (const heading of /** @type {NodeListOf<HTMLTableCellElement>} */ (document.querySelectorAll("th[data-rising]"))) {
    heading.tabIndex = 0;
    heading.addEventListener("click", () => sortBy(heading));
    heading.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(heading));
}
for (const tools of document.querySelectorAll(".tools")) tools.removeAttribute("hidden");
document.getElementById("unfold")?.addEventListener("click", (event) => {
    const unfold = document.querySelector("details:not([open])") !== null;
    for (const part of document.querySelectorAll("details")) part.open = unfold;
    /** @type {HTMLElement} */ (event.target).textContent = unfold ? "Fold all" : "Unfold all";
});
document.getElementById("search")?.addEventListener("input", (event) =>
    search(/** @type {HTMLInputElement} */ (event.target).value.trim()));
// The browser then scrolls to the target itself, and so remembers where Back returns to.
document.addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a[href^='#']");
    if (link instanceof HTMLAnchorElement) unfoldTo(link.hash);
});
addEventListener("hashchange", () => unfoldTo(location.hash));
unfoldTo(location.hash)?.scrollIntoView();
