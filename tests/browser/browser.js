// @ts-check
// One tab of headless Chromium, driven over the DevTools pipe, so that only Node.js is needed.
"use strict";

const { spawn } = require("child_process");
const { once } = require("events");

const PATIENCE_MS = Number(process.env.PATIENCE_S || 240) * 1000;
const KEY_CODES = { Tab: 9, Enter: 13, ArrowRight: 39, ArrowDown: 40 };
const FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--no-proxy-server", "--hide-scrollbars", "--remote-debugging-pipe",
];

class Browser {
    /** @param {string} profile an empty folder */
    constructor(profile) {
        // Chromium refuses to start its sandbox as root.
        const asRoot = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
        this.child = spawn(process.env.CHROMIUM || "chromium", [...FLAGS, ...asRoot, `--user-data-dir=${profile}`],
            { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
        /** @type {Map<number, {resolve: Function, reject: Function}>} */
        this.waiting = new Map();
        /** @type {string[]} uncaught errors and refusals by a page's security policy */
        this.complaints = [];
        /** @type {string[]} every URL that pages asked for */
        this.requests = [];
        /** @type {string | undefined} */
        this.session = undefined;
        this.lastId = 0;
        let unread = "";
        this.child.stdio[4].setEncoding("utf8").on("data", (/** @type {string} */ text) => {
            const messages = (unread + text).split("\0");
            unread = messages.pop() || "";
            for (const message of messages) this.receive(JSON.parse(message));
        });
        this.ended = once(this.child, "exit").finally(() => {
            for (const { reject } of this.waiting.values()) reject(new Error("Chromium has ended"));
        });
    }

    /** @param {{id?: number, method?: string, params?: any, result?: any, error?: any}} message */
    receive({ id, method, params, result, error }) {
        const caller = this.waiting.get(id || 0);
        this.waiting.delete(id || 0);
        if (caller && error) caller.reject(new Error(error.message));
        else if (caller) caller.resolve(result);
        else if (method === "Network.requestWillBeSent") this.requests.push(params.request.url);
        else if (method === "Runtime.exceptionThrown") this.complaints.push(params.exceptionDetails.exception.description);
        else if (method === "Log.entryAdded" && params.entry.source === "security") this.complaints.push(params.entry.text);
    }

    /**
     * @param {string} method
     * @param {object} params
     * @returns {Promise<any>}
     */
    send(method, params = {}) {
        const id = ++this.lastId;
        this.child.stdio[3].write(JSON.stringify({ id, method, params, sessionId: this.session }) + "\0");
        return new Promise((resolve, reject) => this.waiting.set(id, { resolve, reject }));
    }

    async openTab() {
        const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });
        this.session = (await this.send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
        for (const domain of ["Page", "Runtime", "Log", "Network"]) await this.send(`${domain}.enable`);
    }

    /**
     * Runs a function in the page, and gives what it returns.
     * @param {Function} action
     * @param {any[]} values its arguments
     */
    async run(action, ...values) {
        const expression = `(${action})(...${JSON.stringify(values)})`;
        const reply = await this.send("Runtime.evaluate", { expression, returnByValue: true, awaitPromise: true });
        if (reply.exceptionDetails) throw new Error(reply.exceptionDetails.exception.description);
        return reply.result.value;
    }

    /** @param {Function} condition run in the page */
    async until(condition) {
        for (const end = Date.now() + PATIENCE_MS; !(await this.run(condition));) {
            if (Date.now() > end) throw new Error(`never: ${condition}`);
            await new Promise((resolve) => setTimeout(resolve, 40));
        }
    }

    /** @param {string} url */
    async visit(url) {
        const { errorText } = await this.send("Page.navigate", { url });
        if (errorText) throw new Error(`${url}: ${errorText}`);
        await this.until(() => document.readyState === "complete");
    }

    /**
     * @param {number} width
     * @param {number} height
     */
    resize(width, height) {
        return this.send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: false });
    }

    /** @param {keyof KEY_CODES} key pressed and released, as on a keyboard */
    async press(key) {
        const event = { key, code: key, windowsVirtualKeyCode: KEY_CODES[key] };
        await this.send("Input.dispatchKeyEvent", { type: "keyDown", text: key === "Enter" ? "\r" : "", ...event });
        await this.send("Input.dispatchKeyEvent", { type: "keyUp", ...event });
    }

    /**
     * Presses Tab until an element that matches has the focus.
     * @param {string} selector
     */
    async tabTo(selector) {
        for (let presses = 0; !(await this.run((/** @type {string} */ wanted) => document.activeElement?.matches(wanted), selector)); presses++) {
            if (presses > 400) throw new Error(`the keyboard does not reach ${selector}`);
            await this.press("Tab");
        }
    }

    /**
     * @param {string} selector
     * @param {string} text typed in place of what the field holds
     */
    async type(selector, text) {
        await this.run((/** @type {string} */ wanted) => {
            const field = /** @type {HTMLInputElement} */ (document.querySelector(wanted));
            field.focus();
            field.select();
        }, selector);
        await this.send("Input.insertText", { text });
    }

    /**
     * Moves the mouse to the middle of an element.
     * @param {string} selector
     */
    async point(selector) {
        const place = await this.run((/** @type {string} */ wanted) => {
            const target = /** @type {Element} */ (document.querySelector(wanted));
            target.scrollIntoView({ block: "nearest" });
            const { x, y, width, height } = target.getClientRects()[0];
            return { x: x + width / 2, y: y + height / 2 };
        }, selector);
        await this.send("Input.dispatchMouseEvent", { type: "mouseMoved", ...place });
        return place;
    }

    /** @param {string} selector */
    async click(selector) {
        const place = await this.point(selector);
        for (const type of ["mousePressed", "mouseReleased"]) await this.send("Input.dispatchMouseEvent", { type, button: "left", clickCount: 1, ...place });
    }

    back() {
        return this.run(() => new Promise((resolve) => {
            addEventListener("popstate", () => setTimeout(resolve, 200));
            history.back();
        }));
    }

    async close() {
        this.session = undefined;
        this.send("Browser.close").catch(() => {});
        await this.ended;
    }
}

module.exports = { Browser };
