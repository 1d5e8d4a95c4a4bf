// The dashboard's pages for tasks.
"use strict";

const assert = require("assert").strict;
const { settled, open, click, onPage, printed, texts } = require("./use_dashboard.js");

async function submit(browser, form, fields) {
    for (const [name, value] of Object.entries(fields)) await browser.type(`#${form} [name=${name}]`, value);
    await browser.tabTo(`#${form} button`);
    await browser.press("Enter");
}

module.exports = {
    async "every page is reached by keyboard, fits a desktop and a phone, and passes axe-core"(fixture) {
        const { browser } = fixture;
        await open(browser, await fixture.serve(fixture.sample));
        const verdict = JSON.parse(fixture.qwatt("show", "overview", fixture.sample, "--format", "json")).notes;
        assert.deepEqual(await texts(browser, ".verdict"), verdict);
        // The sample's bad node is planted.
        assert.match((await texts(browser, "#actions li")).join(), /Drain node c05/);
        assert.equal((await texts(browser, "#actions li")).length, 5);
        for (const view of ["waits", "plan", "predict", "waste", "tables", "overview"]) {
            await browser.tabTo(`#to-${view}`);
            await browser.press("Enter");
            await settled(browser);
            assert.deepEqual(await browser.run(() => Array.from(document.querySelectorAll("[aria-current=true]"), ({ id }) => id)), [`to-${view}`]);
            assert.deepEqual(await texts(browser, ".failed"), []);
            for (const width of [360, 1200]) {
                await browser.resize(width, 800);
                await browser.until(() => Array.from(document.querySelectorAll(".chart svg")).every((svg) => {
                    const { x, width } = svg.getBBox();
                    return x >= -1 && x + width <= svg.clientWidth + 1;
                }));
                await fixture.checkLayout();
            }
        }
    },

    async "the list of tables marks those that the log cannot fill"(fixture) {
        const { browser } = fixture;
        await open(browser, await fixture.serve(fixture.log(9, () => ["p", "a", "u", "j"])) + "?view=tables");
        const marked = await texts(browser, "li.untrusted");
        assert.match(marked.find((text) => text.startsWith("Unused CPUs")), /Not in this log: .*TotalCPU/);
        assert.match(marked.find((text) => text.startsWith("GPU use")), /Not in this log: .*AllocTRES/);
        assert.ok(!marked.some((text) => text.startsWith("Distribution of waits")));
    },

    async "the form for a what-if gives what whatif prints, and that for advice a plan to try"(fixture) {
        const { browser } = fixture;
        const window = ["--until", "2025-02-01"], change = "partition.gpu.nodes=+1:g07";
        await open(browser, await fixture.serve(fixture.sample, ...window) + "?view=plan");
        await submit(browser, "whatif", { change });
        await settled(browser);
        const told = fixture.qwatt("whatif", fixture.sample, ...window, "--change", change).replace(/\s+/g, " ");
        assert.ok(told.startsWith((await texts(browser, ".upshot"))[0]));
        assert.match((await onPage(browser)).find(([partition]) => partition === "gpu").join(), /better/);
        await fixture.checkLayout();
        await submit(browser, "advise", { goal: "partition.gpu.p90=2h" });
        await settled(browser);
        assert.match((await onPage(browser))[1].join(), /g07/);
        await click(browser, "See it by partition");
        assert.match(await browser.run(() => document.querySelector("#whatif textarea").value), /g07/);
    },

    async "advice shows its progress, and Cancel stops the server's work on it"(fixture) {
        const { browser } = fixture;
        await open(browser, await fixture.serve(fixture.sample, "--set", "replay.runs=100") + "?view=plan");
        browser.requests = [];
        await submit(browser, "advise", { goal: "p90=10min" });
        await browser.until(() => document.querySelector("progress[value]"));
        const progress = browser.requests.find((url) => url.includes("api/progress"));
        await browser.click("#cancel");
        await settled(browser);
        assert.equal(await browser.run(() => document.querySelector("#advise [name=goal]").value), "p90=10min");
        let working = true;
        for (let tries = 0; working && tries < 300; tries++) {
            await new Promise((resolve) => setTimeout(resolve, 100));
            working = await browser.run(async (url) => Boolean((await (await fetch(url)).json()).task), progress);
        }
        assert.ok(!working);
    },

    async "the form for a job takes 8h, and gives what predict prints"(fixture) {
        const { browser } = fixture;
        const log = fixture.log(300, (i) => [`p${i % 2}`, "a", "u", "j"]);
        await open(browser, await fixture.serve(log) + "?view=predict");
        await submit(browser, "job", { partition: "p1", time: "8h", "cpus-per-task": "4" });
        await settled(browser);
        const [heading, row] = await onPage(browser);
        const [names, cells] = printed(fixture, "predict", log, "--", "-p", "p1", "-c", "4", "-t", "8:00:00");
        assert.ok(heading.length > 3);
        assert.deepEqual(row, heading.map((name) => cells[names.indexOf(name)]));
    },

    async "a job that is too large is refused with the partition that comes nearest"(fixture) {
        const { browser } = fixture;
        await open(browser, await fixture.serve(fixture.sample) + "?view=predict");
        await submit(browser, "job", { gpus: "16", nodes: "1" });
        await browser.until(() => document.querySelector("#forecast .failed"));
        assert.match((await texts(browser, "#forecast .failed"))[0], /\bgpu\b.*GPUs/);
    },
};
