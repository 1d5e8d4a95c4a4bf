// The static report's page, opened as a file.
"use strict";

const assert = require("assert").strict;
const { execFileSync } = require("child_process");
const fs = require("fs");
const { texts } = require("./use_dashboard.js");

async function openReport(fixture, partitions, users, jobs = Math.max(users, 200)) {
    const log = fixture.log(jobs, (i) => [`<i>p${i % partitions}`, `a${i % 7}`, `u${i % users}`, "<i>j"]);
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
    async "the sample's report opens with a verdict and five actions, and prints in 12 pages"(fixture) {
        const { browser } = fixture;
        fixture.qwatt("report", fixture.sample, "-o", "out", "--set", "energy.price=0.25");
        await browser.visit(`file://${fixture.folder}/out/index.html`);
        const actions = await texts(browser, ".actions li");
        assert.equal(actions.length, 5);
        for (const action of actions) assert.match(action, /Saves .*\d.*Evidence./);
        assert.ok(await browser.run(() => document.querySelector(".actions li:last-child").getBoundingClientRect().top < innerHeight));
        await fixture.checkLayout();
        const { data } = await browser.send("Page.printToPDF", { paperWidth: 8.27, paperHeight: 11.69 });
        const pages = /Pages: +(\d+)/.exec(execFileSync("pdfinfo", ["-"], { input: Buffer.from(data, "base64"), encoding: "utf8" }))[1];
        assert.ok(pages <= 12, `${pages} pages`);

        await browser.tabTo("#search");
        for (const [term, table] of [["Gantt", "nodes"], ["heat map", "wait-calendar"], ["feature importance", "wait-drivers"]]) {
            await browser.type("#search", term);
            const found = await browser.run(() => Array.from(document.querySelectorAll(".detail[id]:not([hidden])"), ({ id }) => id));
            assert.ok(found.includes(table) && found.length < 10, `${term}: ${found}`);
        }
        await browser.run(() => location.reload());
        await browser.until(() => document.readyState === "complete" && document.querySelector("#search")?.offsetParent);
        assert.ok(await browser.run(() => document.querySelector("#for-researcher a[href='#correlations']") !== null));
        assert.match(await browser.run(() => document.querySelector("#energy-by-state img").alt), /^Energy/);
        await browser.run(() => document.querySelector("#unfold").click());
        assert.doesNotMatch(await browser.run(() => document.querySelector("main").innerText), /`/);
        const heights = await browser.run(() => Array.from(document.querySelectorAll("[id*=drivers] tr"), (row) => row.offsetHeight));
        assert.ok(heights.length > 50 && Math.max(...heights) < 100, `a row is ${Math.max(...heights)} px tall`);

        // A word that is broken over two lines has two boxes.
        await browser.send("Emulation.setEmulatedMedia", { media: "print" });
        await browser.resize(720, 1000);
        const broken = await browser.run(() => Array.from(document.querySelectorAll("th, td"), (cell) => cell.firstChild)
            .filter(Boolean).flatMap((text) => Array.from(text.data.matchAll(/[A-Za-z]{4,}/g)).filter(({ 0: word, index }) => {
                const range = new Range();
                range.setStart(text, index);
                range.setEnd(text, index + word.length);
                return range.getClientRects().length > 1;
            }).map(([word]) => word)));
        await browser.send("Emulation.setEmulatedMedia", { media: "" });
        assert.deepEqual(broken, []);
    },

    async "a link unfolds its target, by keyboard too, and Back returns"(fixture) {
        const { browser } = fixture;
        await openReport(fixture, 3, 5);
        assert.deepEqual(await browser.run(() => Array.from(document.querySelectorAll("a[href^='#']"), (link) => link.hash)
            .filter((hash) => document.querySelectorAll(`[id='${hash.slice(1)}']`).length !== 1)), []);
        assert.deepEqual(await texts(browser, "main i"), []);
        await browser.tabTo("#for-planner a[href='#waits']");
        const before = await browser.run(() => scrollY);
        await browser.press("Enter");
        await browser.until(() => document.querySelector("#waits[open]") && Math.abs(document.querySelector("#waits").getBoundingClientRect().top) < 50);
        await browser.back();
        assert.equal(await browser.run(() => scrollY), before);
    },

    async "sorting orders all the rows, and ranges and weekdays by their meaning"(fixture) {
        const { browser } = fixture;
        const sorted = (table, column) => browser.run((table, column) => {
            const heading = document.querySelector(`#${table} th${column}`);
            heading.click();
            return Array.from(heading.closest("table").tBodies[0].rows, (row) => row.cells[heading.cellIndex].textContent);
        }, table, column);
        await openReport(fixture, 3, 100, 1100);
        const hours = Array(100).fill(0);
        for (let i = 0; i < 1100; i++) hours[i % 100] += i % 8 + 1;
        hours.sort((a, b) => b - a);
        assert.deepEqual((await sorted("usage-by-user", "[title=cpu_hours]")).map(Number), hours.slice(0, 30));
        assert.deepEqual((await sorted("usage-by-user", "[title=cpu_hours]")).map(Number), hours.reverse().slice(0, 30));
        assert.deepEqual([...new Set(await sorted("wait-calendar", "[title=weekday]"))].map((day) => day.slice(0, 3)), ["Mon", "Tue"]);
        const ranges = [...new Set(await sorted("wait-distribution", ".text:nth-child(2)"))];
        assert.ok(ranges.length > 3);
        assert.ok(ranges.findIndex((range) => /min/.test(range)) < ranges.findIndex((range) => /\bh\b/.test(range)), String(ranges));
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
        await fixture.checkLayout();
        await browser.run(() => document.querySelector("#unfold").click());
        assert.equal(await countFolded(browser), 0);
        assert.equal(await browser.run(() => document.documentElement.scrollWidth), 360);
        assert.ok(await browser.run(() => Array.from(document.querySelectorAll("tbody")).every((body) => body.rows.length <= 30)));
        assert.ok(fs.statSync(`${fixture.folder}/out/index.html`).size < 7e6);
    },
};
