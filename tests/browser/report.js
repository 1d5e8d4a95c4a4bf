// The static report's page, opened as a file.
"use strict";

const assert = require("assert").strict;
const fs = require("fs");

async function openReport(fixture, partitions, users) {
    const log = fixture.log(Math.max(users, 200), (i) => [`<i>p${i % partitions}`, `a${i % 7}`, `u${i % users}`, "<i>j"]);
    fixture.qwatt("report", log, "-o", "out");
    await fixture.browser.visit(`file://${fixture.folder}/out/index.html`);
}

function countFolded(browser) {
    return browser.run(() => document.querySelectorAll("details:not([open])").length);
}

/** Whether two images have the same pixels. Run in the page. */
async function looksAlike(...sources) {
    const [first, second] = await Promise.all(sources.map(async (source) => {
        const image = Object.assign(new Image(), { src: source });
        await image.decode();
        const canvas = Object.assign(document.createElement("canvas"), { width: 880, height: 600 });
        canvas.getContext("2d").drawImage(image, 0, 0, 880, 600);
        return canvas.toDataURL();
    }));
    return first === second;
}

module.exports = {
    async "links unfold their targets, tables sort, and print unfolds all for as long as it takes"(fixture) {
        const { browser } = fixture;
        await openReport(fixture, 3, 5);
        assert.deepEqual(await browser.run(() => Array.from(document.querySelectorAll("a[href^='#']"), (link) => link.hash)
            .filter((hash) => document.querySelectorAll(`[id='${hash.slice(1)}']`).length !== 1)), []);
        assert.equal(await browser.run(() => document.querySelectorAll("main i").length), 0);
        const hours = await browser.run(() => {
            document.querySelector("#contents a[href='#usage-by-account']").click();
            const heading = document.querySelector("#usage-by-account[open] th[title=cpu_hours]");
            heading.click();
            return Array.from(heading.closest("table").tBodies[0].rows, (row) => Number(row.cells[heading.cellIndex].textContent));
        });
        const wanted = Array(7).fill(0);
        for (let i = 0; i < 200; i++) wanted[i % 7] += i % 8 + 1;
        assert.deepEqual(hours, wanted.sort((a, b) => b - a));
        const folded = await countFolded(browser);
        assert.ok(folded > 0);
        await browser.run(() => dispatchEvent(new Event("beforeprint")));
        assert.equal(await countFolded(browser), 0);
        await browser.run(() => dispatchEvent(new Event("afterprint")));
        assert.equal(await countFolded(browser), folded);
    },

    async "a chart in the page, made smaller, looks just like its file"(fixture) {
        await openReport(fixture, 3, 5);
        for (const name of ["waits", "correlations"]) {
            const embedded = await fixture.browser.run((id) => document.querySelector(`#${id} img`).src, name);
            const file = "data:image/svg+xml;base64," + fs.readFileSync(`${fixture.folder}/out/charts/${name}.svg`, "base64");
            assert.ok(embedded.length < file.length);
            assert.ok(await fixture.browser.run(looksAlike, embedded, file));
        }
    },

    async "100 partitions and 5,000 users fit a phone's width and a mail"(fixture) {
        const { browser } = fixture;
        await openReport(fixture, 100, 5000);
        await browser.resize(360, 700);
        await browser.run(() => document.querySelector("#unfold").click());
        assert.equal(await countFolded(browser), 0);
        assert.equal(await browser.run(() => document.documentElement.scrollWidth), 360);
        assert.ok(await browser.run(() => Array.from(document.querySelectorAll("tbody")).every((body) => body.rows.length <= 30)));
        assert.ok(fs.statSync(`${fixture.folder}/out/index.html`).size < 7e6);
    },
};
