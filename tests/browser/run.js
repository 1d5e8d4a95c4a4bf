// @ts-check
// usage: node run.js QWATT AXE-CORE [WORD]
// Runs the tests of the files beside it in one browser. A test's name says what must hold.
"use strict";

const assert = require("assert").strict;
const { execFileSync, spawn } = require("child_process");
const { once } = require("events");
const fs = require("fs");
const os = require("os");
const path = require("path");
const { Browser } = require("./browser.js");

const program = path.resolve(process.argv[2]);
const axe = fs.readFileSync(process.argv[3], "utf8");
const only = process.argv[4] || "";
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "qwatt-browser-"));
const env = { ...process.env, TZ: "UTC", XDG_CACHE_HOME: scratch, XDG_CONFIG_HOME: scratch };

/** What a test is given. */
class Fixture {
    /** @param {Browser} browser */
    constructor(browser) {
        this.browser = browser;
        this.sample = path.resolve(__dirname, "../../data-samples/synthetic");
        this.folder = fs.mkdtempSync(path.join(scratch, "test-"));
        /** @type {import("child_process").ChildProcess[]} */
        this.servers = [];
    }

    /** @param {string[]} words */
    qwatt(...words) {
        return execFileSync(program, ["--quiet", ...words], { cwd: this.folder, env, encoding: "utf8", maxBuffer: 1 << 28 });
    }

    /**
     * Writes a log of jobs, one every ten minutes from 1 March 2025, and returns its path. Job i
     * waits for i seconds and runs for an hour on i % 8 + 1 CPUs.
     * @param {number} count
     * @param {(i: number) => string[]} names its partition, account, user and name
     */
    log(count, names) {
        const lines = Array.from({ length: count }, (_, i) => {
            const at = 1740787200 + i * 600;
            return [i + 1, ...names(i), "COMPLETED", at, at + i, at + i + 3600, i % 8 + 1].join("|");
        });
        const file = path.join(this.folder, "log");
        fs.writeFileSync(file, ["JobID|Partition|Account|User|JobName|State|Submit|Start|End|NCPUS", ...lines, ""].join("\n"));
        return file;
    }

    /** The page fits the window's width, and axe-core finds nothing serious in it. */
    async checkLayout() {
        await this.browser.send("Runtime.evaluate", { expression: axe });
        const faults = await this.browser.run(async () => {
            const { violations } = await /** @type {any} */ (window).axe.run({ resultTypes: ["violations"] });
            return violations.filter((/** @type {any} */ { impact }) => impact === "serious" || impact === "critical")
                .map((/** @type {any} */ { id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)}`);
        });
        assert.deepEqual(faults, []);
        assert.equal(await this.browser.run(() => document.documentElement.scrollWidth - innerWidth), 0);
    }

    /**
     * @param {string[]} words sources and options
     * @returns {Promise<string>} the URL
     */
    async serve(...words) {
        const server = spawn(program, ["serve", ...words, "--port", "0", "--quiet"], { env, stdio: ["ignore", "pipe", "inherit"] });
        this.servers.push(server);
        const [line] = await Promise.race([once(server.stdout, "data"), once(server, "exit")]);
        assert.match(String(line), /^http:/);
        return String(line).trim();
    }
}

/**
 * @param {Browser} browser
 * @param {(fixture: Fixture) => Promise<void>} test
 */
async function attempt(browser, test) {
    const fixture = new Fixture(browser);
    browser.complaints = [];
    browser.requests = [];
    try {
        await browser.resize(1200, 900);
        await test(fixture);
        assert.deepEqual(browser.complaints, []);
        assert.deepEqual(browser.requests.filter((url) => !/^(http:\/\/127\.0\.0\.1:|file:|data:)/.test(url)), []);
    } finally {
        await browser.visit("about:blank");
        for (const server of fixture.servers) server.kill();
    }
}

async function main() {
    const browser = new Browser(path.join(scratch, "profile"));
    try {
        await browser.openTab();
        for (const file of ["dashboard", "tasks", "report"]) {
            for (const [name, test] of Object.entries(require(`./${file}.js`)).filter(([name]) => `${file}: ${name}`.includes(only))) {
                await attempt(browser, test).then(() => console.log(`ok ${file}: ${name}`), (error) => {
                    console.log(`FAIL ${file}: ${name}\n${error.stack}`);
                    process.exitCode = 1;
                });
            }
        }
    } finally {
        await browser.close();
        fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
    }
}

main();
