// @ts-check
"use strict";

/**
 * @param {HTMLTableCellElement} cell
 * @returns {number | string} NaN for a missing number
 */
function sortKey(cell) {
    const value = cell.dataset.value;
    return value === undefined ? cell.textContent || "" : parseFloat(value);
}

/** @param {HTMLTableCellElement} heading */
function sortBy(heading) {
    const table = heading.closest("table");
    if (!table) return;
    const sign = heading.getAttribute("aria-sort") === "descending" ? 1 : -1;
    for (const other of table.querySelectorAll("th")) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const rows = Array.from(table.tBodies[0].rows).sort((first, second) => {
        const a = sortKey(first.cells[heading.cellIndex]);
        const b = sortKey(second.cells[heading.cellIndex]);
        if (typeof a === "string" || typeof b === "string") {
            return sign * String(a).localeCompare(String(b), undefined, { numeric: true });
        }
        return Number(isNaN(a)) - Number(isNaN(b)) || sign * (a - b) || 0;
    });
    table.tBodies[0].append(...rows);
}

/**
 * A link into a folded part unfolds it, and the parts around it.
 * @param {string} hash
 */
function reveal(hash) {
    const target = document.getElementById(hash.slice(1));
    for (let part = target; part; part = part.parentElement) {
        if (part instanceof HTMLDetailsElement) part.open = true;
    }
    target?.scrollIntoView();
}

/** @type {HTMLDetailsElement[]} */
let unfoldedForPrint = [];

/** @returns {HTMLDetailsElement[]} the parts that were folded */
function unfoldAll() {
    const folded = Array.from(document.querySelectorAll("details")).filter((part) => !part.open);
    for (const part of folded) part.open = true;
    return folded;
}

for (const heading of document.querySelectorAll("th")) {
    heading.tabIndex = 0;
    heading.addEventListener("click", () => sortBy(heading));
    heading.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(heading));
}
document.querySelector(".tools")?.removeAttribute("hidden");
document.getElementById("unfold")?.addEventListener("click", (event) => {
    const unfolded = unfoldAll().length > 0;
    for (const part of document.querySelectorAll("details")) part.open = unfolded;
    /** @type {HTMLElement} */ (event.target).textContent = unfolded ? "Fold all" : "Unfold all";
});
document.getElementById("print-summary")?.addEventListener("click", () => {
    document.body.classList.add("summary-only");
    print();
});
addEventListener("beforeprint", () => unfoldedForPrint.push(...unfoldAll()));
addEventListener("afterprint", () => {
    for (const part of unfoldedForPrint) part.open = false;
    unfoldedForPrint = [];
    document.body.classList.remove("summary-only");
});
document.addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a[href^='#']");
    if (link instanceof HTMLAnchorElement) reveal(link.hash);
});
addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);
