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

/** A link into a folded part unfolds it. */
function reveal() {
    const target = document.getElementById(location.hash.slice(1));
    if (target instanceof HTMLDetailsElement) target.open = true;
}

for (const heading of document.querySelectorAll("th")) {
    heading.addEventListener("click", () => sortBy(heading));
    heading.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(heading));
}
addEventListener("hashchange", reveal);
reveal();
