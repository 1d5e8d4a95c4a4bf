// The dashboard, used as a person would, against what `qwatt show` prints.
"use strict";

const assert = require("assert").strict;

const MARKUP = ['<img src=x onerror="document.title=1">', "</td><script>document.title=1</script>", "a&amp;b #%2F+"];

/** Waits until the view and its charts are there. */
function settled(browser) {
    return browser.until(() => document.querySelector("main[aria-busy=false]") &&
        Array.from(document.images).every((image) => image.complete));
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

/** The table on the page: its headings, then its rows. */
function onPage(browser) {
    return browser.run(() => Array.from(document.querySelectorAll("#result:not([hidden]) tr"),
        (row) => Array.from(row.cells, (cell) => cell.textContent)));
}

/** The same of a command's output. */
function printed(fixture, command, ...words) {
    const lines = fixture.qwatt(command, "--format", "markdown", ...words).trim().split("\n");
    return lines.filter((_, at) => at !== 1).map((line) =>
        line.slice(2, -2).split(" | ").map((cell) => cell.replace(/\\(.)/g, "$1").replace(/&lt;/g, "<").replace(/&gt;/g, ">")));
}

/** The page has the rows that `show` prints, in any order, or its first 50 of them. */
async function agrees(fixture, table, ...options) {
    const [heading, ...rows] = await onPage(fixture.browser);
    const [wantedHeading, ...wanted] = printed(fixture, "show", table, fixture.sample, ...options);
    assert.deepEqual(heading, wantedHeading);
    assert.ok(rows.length > 0);
    assert.deepEqual(rows.slice().sort(), wanted.slice(0, 50).sort());
    return rows;
}

function chartWidths(browser) {
    return browser.run(() => Array.from(document.images, (image) => image.naturalWidth));
}

module.exports = {
    async "report, grouping, window and metric can be changed, and each view has its URL"(fixture) {
        const { browser } = fixture;
        await open(browser, await fixture.serve(fixture.sample));
        await agrees(fixture, "usage");
        await choose(browser, "table", "waits");
        await agrees(fixture, "waits");
        await choose(browser, "group", "account");
        await agrees(fixture, "waits", "--by", "account");
        await choose(browser, "since", "2025-02-01");
        await choose(browser, "until", "2025-03-01");
        const february = ["--since", "2025-02-01", "--until", "2025-03-01"];
        await agrees(fixture, "waits", "--by", "account", ...february);
        await choose(browser, "group", "");
        await choose(browser, "period", "week");
        await choose(browser, "metric", "p90_s");
        await open(browser, await browser.run(() => location.href));
        await agrees(fixture, "waits", "--by", "week", ...february);
        assert.deepEqual((await chartWidths(browser)).map(Boolean), [true]);
        assert.match(await browser.run(() => document.images[0].src), /metric=p90_s/);
        const csv = await browser.run(async () => (await fetch(document.querySelector("#csv").href)).text());
        assert.equal(csv, fixture.qwatt("show", "waits", fixture.sample, "--by", "week", ...february, "--format", "csv"));
        // This week starts before the window, which must not grow.
        await click(browser, "2025-01-27");
        await agrees(fixture, "waits", "--since", "2025-02-01", "--until", "2025-02-03");
    },

    async "a click goes from partition to account to user to jobs, and Back returns"(fixture) {
        const { browser } = fixture;
        await open(browser, await fixture.serve(fixture.sample));
        await click(browser, "gpu");
        const filters = ["--partition", "gpu"];
        const [[account]] = await agrees(fixture, "usage", "--by", "account", ...filters);
        await click(browser, account);
        filters.push("--account", account);
        const [[user, jobs]] = await agrees(fixture, "usage", "--by", "user", ...filters);
        await click(browser, user);
        await agrees(fixture, "jobs", ...filters, "--user", user);
        assert.match(await browser.run(() => document.querySelector("#pages").textContent), new RegExp(` of ${jobs}\\.`));
        await browser.run(() => new Promise((resolve) => {
            addEventListener("popstate", () => resolve(true));
            history.back();
        }));
        await settled(browser);
        await agrees(fixture, "usage", "--by", "user", ...filters);
    },

    async "sorting orders the whole table, not just the page"(fixture) {
        const { browser } = fixture;
        const firstCells = async () => (await onPage(browser)).slice(1).map((row) => Number(row[0]));
        await open(browser, await fixture.serve(fixture.log(120, () => ["p", "a", "u", "j"])) + "?table=jobs");
        await click(browser, "Wait");
        assert.deepEqual(await firstCells(), Array.from({ length: 50 }, (_, i) => 120 - i));
        await click(browser, "Last");
        assert.deepEqual(await firstCells(), Array.from({ length: 20 }, (_, i) => 20 - i));
        await click(browser, "Wait");
        assert.deepEqual(await firstCells(), Array.from({ length: 50 }, (_, i) => 1 + i));
    },

    async "names with markup stay text, and can be clicked through"(fixture) {
        const { browser } = fixture;
        await open(browser, await fixture.serve(fixture.log(9, (i) => Array(4).fill(MARKUP[i % 3]))));
        assert.ok((await chartWidths(browser)).every(Boolean));
        for (const name of MARKUP) {
            await open(browser, await browser.run(() => location.origin + location.pathname));
            for (let level = 0; level < 3; level++) await click(browser, name);
            const [heading, ...rows] = await onPage(browser);
            assert.deepEqual(rows.map((row) => row[heading.indexOf("Name")]), [name, name, name]);
            assert.equal(await browser.run(() => document.querySelectorAll("main img, main script").length), 0);
        }
    },

    async "the form for a job gives what predict prints"(fixture) {
        const { browser } = fixture;
        const log = fixture.log(300, (i) => [`p${i % 2}`, "a", "u", "j"]);
        await open(browser, await fixture.serve(log) + "?view=predict");
        await browser.run(() => {
            const form = document.querySelector("#job");
            form.elements.partition.value = "p1";
            form.elements["cpus-per-task"].value = "4";
            form.querySelector("button").click();
        });
        await settled(browser);
        assert.deepEqual(await onPage(browser), printed(fixture, "predict", log, "--", "-p", "p1", "-c", "4"));
    },

    async "a bad choice is explained, and the old numbers are not left standing"(fixture) {
        const { browser } = fixture;
        await open(browser, await fixture.serve(fixture.log(9, () => ["p", "a", "u", "j"])));
        await choose(browser, "since", "<b>soon</b>");
        assert.match(await browser.run(() => document.querySelector("#status").textContent), /since takes a time.*<b>soon/);
        assert.deepEqual(await onPage(browser), []);
        await click(browser, "since: <b>soon</b>");
        assert.equal((await onPage(browser)).length, 2);
    },
};
