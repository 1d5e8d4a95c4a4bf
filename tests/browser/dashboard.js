// The dashboard's page of one table, used as a person would, against what `qwatt show` prints.
"use strict";

const assert = require("assert").strict;
const fs = require("fs");
const { settled, open, choose, click, onPage, printed, texts } = require("./use_dashboard.js");

const MARKUP = ['<img src=x onerror="document.title=1">', "</td><script>document.title=1</script>", "a&amp;b #%2F+"];

/** The page has the rows that `show` prints, in any order, or its first 50 of them. */
async function agrees(fixture, table, ...options) {
    const [heading, ...rows] = await onPage(fixture.browser);
    const [wantedHeading, ...wanted] = printed(fixture, "show", table, fixture.sample, ...options);
    assert.deepEqual(heading, wantedHeading);
    assert.ok(rows.length > 0);
    assert.deepEqual(rows.slice().sort(), wanted.slice(0, 50).sort());
    return rows;
}

const smallLog = (fixture) => fixture.log(120, (i) => [`p${i % 2}`, `a${i % 3}`, `u${i % 5}`, "j"]);

module.exports = {
    async "table, grouping, window and metric can be changed, and each view has its URL"(fixture) {
        const { browser } = fixture;
        await open(browser, await fixture.serve(fixture.sample) + "?table=usage");
        await agrees(fixture, "usage");
        await choose(browser, "table", "waits");
        await agrees(fixture, "waits");
        await choose(browser, "group", "account");
        await agrees(fixture, "waits", "--by", "account");
        await choose(browser, "since", "2025-02-01");
        await choose(browser, "until", "2025-03-01");
        assert.match((await texts(browser, "#window"))[0], /up to, but not including, 2025-03-01/);
        const february = ["--since", "2025-02-01", "--until", "2025-03-01"];
        await agrees(fixture, "waits", "--by", "account", ...february);
        await choose(browser, "group", "");
        await choose(browser, "period", "week");
        await choose(browser, "metric", "p90_s");
        await open(browser, await browser.run(() => location.href));
        await agrees(fixture, "waits", "--by", "week", ...february);
        assert.match((await texts(browser, "figure .heading")).join("|"), /^[^|]*90[^|]*$/);
        const csv = await browser.run(async () => (await fetch(document.querySelector("#csv").href)).text());
        assert.equal(csv, fixture.qwatt("show", "waits", fixture.sample, "--by", "week", ...february, "--format", "csv"));
        // This week starts before the window, which must not grow.
        await click(browser, "2025-01-27");
        await agrees(fixture, "waits", "--since", "2025-02-01", "--until", "2025-02-03");
    },

    async "a click goes from partition to account to user to jobs to one job, and Back returns"(fixture) {
        const { browser } = fixture;
        await open(browser, await fixture.serve(fixture.sample) + "?table=usage");
        await click(browser, "gpu");
        const filters = ["--partition", "gpu"];
        const [[account]] = await agrees(fixture, "usage", "--by", "account", ...filters);
        await click(browser, account);
        filters.push("--account", account);
        const [[user, jobs]] = await agrees(fixture, "usage", "--by", "user", ...filters);
        await click(browser, user);
        const [[job]] = await agrees(fixture, "jobs", ...filters, "--user", user);
        assert.match((await texts(browser, "#pages"))[0], new RegExp(` of ${jobs}\\.`));
        await click(browser, job);
        const [id] = await browser.run(() => new URLSearchParams(location.search).getAll("id"));
        const story = fixture.qwatt("job", id, fixture.sample).replace(/\s+/g, " ");
        assert.ok(story.startsWith((await texts(browser, ".verdict"))[0]));
        assert.ok(story.includes(user));
        await fixture.checkLayout();
        await browser.back();
        await browser.back();
        await settled(browser);
        await agrees(fixture, "usage", "--by", "user", ...filters);
    },

    async "sorting orders the whole table, by keyboard too, and the heading keeps the focus"(fixture) {
        const { browser } = fixture;
        const firstCells = async () => (await onPage(browser)).slice(1).map((row) => Number(row[0]));
        await open(browser, await fixture.serve(smallLog(fixture)) + "?table=jobs");
        await browser.tabTo("#sort-wait_s");
        await browser.press("Enter");
        await settled(browser);
        assert.deepEqual(await firstCells(), Array.from({ length: 50 }, (_, i) => 120 - i));
        assert.equal(await browser.run(() => document.activeElement.id), "sort-wait_s");
        await click(browser, "Last");
        assert.deepEqual(await firstCells(), Array.from({ length: 20 }, (_, i) => 20 - i));
        await click(browser, "Wait");
        assert.deepEqual(await firstCells(), Array.from({ length: 50 }, (_, i) => 1 + i));
    },

    async "the job summary is sorted beyond its first 1,000 rows"(fixture) {
        const { browser } = fixture;
        await open(browser, await fixture.serve(fixture.log(3000, () => ["p", "a", "u", "j"])) + "?table=job-summary&sort=-queue_hours");
        assert.equal((await onPage(browser))[1][0], "3000");
        await click(browser, "Hours queued");
        assert.equal((await onPage(browser))[1][0], "1");
    },

    async "a CSV that is asked for just after typing has the filter and the order of the screen"(fixture) {
        const { browser } = fixture;
        const file = `${fixture.folder}/usage.csv`;
        await browser.send("Page.setDownloadBehavior", { behavior: "allow", downloadPath: fixture.folder });
        await open(browser, await fixture.serve(smallLog(fixture)) + "?table=usage&by=user&sort=-user");
        await browser.type("#choices [name=since]", "2025-03-01T10:00");
        await browser.click("#csv");
        await settled(browser);
        for (let tries = 0; !fs.existsSync(file) && tries < 500; tries++) await new Promise((resolve) => setTimeout(resolve, 40));
        const saved = fs.readFileSync(file, "utf8").trim().split("\n").slice(1).map((line) => line.split(",").slice(0, 2));
        assert.deepEqual(saved, (await onPage(browser)).slice(1).map((row) => row.slice(0, 2)));
        assert.deepEqual(saved.map(([user]) => user), ["u4", "u3", "u2", "u1", "u0"]);
        assert.ok(saved.every(([, jobs]) => jobs < 24));
    },

    async "a redraw keeps what is being typed, and arrow keys add one step to Back"(fixture) {
        const { browser } = fixture;
        await open(browser, await fixture.serve(smallLog(fixture)) + "?table=usage");
        await browser.type("#choices [name=since]", "1d");
        await browser.press("Tab");
        await browser.send("Input.insertText", { text: "2025-0" });
        await settled(browser);
        assert.deepEqual(await browser.run(() => [location.search.includes("since=1d"), document.activeElement.name, document.activeElement.value]),
            [true, "until", "2025-0"]);
        await open(browser, await browser.run(() => location.origin + location.pathname) + "?table=usage");
        await browser.tabTo("[name=group]");
        for (let presses = 0; presses < 3; presses++) await browser.press("ArrowDown");
        await settled(browser);
        assert.match(await browser.run(() => location.search), /by=/);
        await browser.back();
        assert.equal(await browser.run(() => location.search), "?table=usage");
    },

    async "a table has its total, and a chart tells its values to the pointer and the keys"(fixture) {
        const { browser } = fixture;
        await open(browser, await fixture.serve(smallLog(fixture)) + "?table=usage&metric=cpu_hours");
        // p0 has the jobs of 1, 3, 5 and 7 CPUs, and p1 the others: 15 of each, for an hour.
        assert.deepEqual((await texts(browser, "tfoot td")).slice(0, 2), ["All", "120"]);
        assert.ok((await texts(browser, "tfoot td")).includes("540"));
        await browser.point("[data-tip^=p0]");
        assert.deepEqual(await texts(browser, ".tip"), ["p0: 240"]);
        await browser.point("h1");
        await browser.tabTo(".chart svg");
        await browser.press("ArrowRight");
        assert.deepEqual(await texts(browser, ".tip"), ["p1: 300"]);
    },

    async "GPU tables chart GPUs at first, and energy is in kWh throughout"(fixture) {
        const { browser } = fixture;
        const url = await fixture.serve(fixture.sample);
        for (const table of ["gpu&by=user", "gpu-waits", "gpu-fit", "gpu-nodes"]) {
            await open(browser, `${url}?table=${table}`);
            assert.match((await texts(browser, "figure"))[0], /GPU/);
            assert.doesNotMatch((await texts(browser, "figure .heading"))[0], /^Jobs/);
        }
        // No GPU of the sample was stranded, and a count of jobs is no stand-in.
        await open(browser, `${url}?table=gpu-balance&by=user`);
        assert.deepEqual(await texts(browser, "figure"), []);
        for (const table of ["jobs", "energy", "job-summary"]) {
            await open(browser, `${url}?table=${table}`);
            assert.doesNotMatch((await texts(browser, "#result td")).join("|"), /\d [kM]?J\b/);
        }
    },

    async "names with markup stay text, and can be clicked through"(fixture) {
        const { browser } = fixture;
        const url = await fixture.serve(fixture.log(9, (i) => Array(4).fill(MARKUP[i % 3])));
        const markup = () => texts(browser, "main img, main script");
        for (const name of MARKUP) {
            await open(browser, url + "?table=usage");
            assert.ok((await browser.run(() => Array.from(document.querySelectorAll("[data-tip]"), (mark) => mark.dataset.tip))).some((tip) => tip.startsWith(name)));
            for (let level = 0; level < 3; level++) await click(browser, name);
            const [heading, ...rows] = await onPage(browser);
            assert.deepEqual(rows.map((row) => row[heading.indexOf("Name")]), [name, name, name]);
            await click(browser, rows[0][0]);
            assert.ok((await texts(browser, "#result"))[0].includes(name));
            assert.deepEqual(await markup(), []);
        }
        for (const view of ["overview", "waits", "waste", "predict"]) {
            await open(browser, `${url}?view=${view}`);
            assert.deepEqual(await markup(), []);
        }
    },

    async "a bad choice is explained by its field's name, and the old numbers are not left standing"(fixture) {
        const { browser } = fixture;
        await open(browser, await fixture.serve(smallLog(fixture)) + "?table=usage&by=none");
        await choose(browser, "since", "<b>soon</b>");
        assert.match((await texts(browser, ".failed"))[0], /“Since” takes a time.*<b>soon/);
        assert.deepEqual(await onPage(browser), []);
        await click(browser, "since: <b>soon</b>");
        assert.equal((await onPage(browser)).length, 2);
    },
};
