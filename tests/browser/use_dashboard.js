// What a person does on the dashboard, and what they see there.
"use strict";

/** Waits until the view, its parts and its charts are there. */
function settled(browser) {
    return browser.until(() => document.querySelector("main[aria-busy=false]") && !document.querySelector("main [aria-busy], .chart svg:not([height])"));
}

async function open(browser, url) {
    await browser.visit(url);
    await settled(browser);
}

async function choose(browser, name, value) {
    await browser.run((name, value) => {
        const control = document.querySelector(`#choices [name=${name}]`);
        control.value = value;
        if (control.disabled || control.value !== value) throw new Error(`${name} cannot be ${value}`);
        control.dispatchEvent(new Event("change", { bubbles: true }));
    }, name, value);
    await settled(browser);
}

async function click(browser, text) {
    await browser.run((text) => Array.from(document.querySelectorAll("main a"))
        .find((link) => link.textContent === text).click(), text);
    await settled(browser);
}

/** The first table on the page, without its total: its headings, then its rows. */
function onPage(browser) {
    return browser.run(() => Array.from(document.querySelector("#result table")?.querySelectorAll("thead tr, tbody tr") || [],
        (row) => Array.from(row.cells, (cell) => cell.textContent)));
}

/** The same of a command's output. */
function printed(fixture, command, ...words) {
    const lines = fixture.qwatt(command, "--format", "markdown", ...words).trim().split("\n");
    return lines.filter((_, at) => at !== 1).map((line) =>
        line.slice(2, -2).split(" | ").map((cell) => cell.replace(/\\(.)/g, "$1").replace(/&lt;/g, "<").replace(/&gt;/g, ">")));
}

/** The text of each element that matches. */
function texts(browser, selector) {
    return browser.run((selector) => Array.from(document.querySelectorAll(selector), (part) => part.textContent), selector);
}

module.exports = { settled, open, choose, click, onPage, printed, texts };
