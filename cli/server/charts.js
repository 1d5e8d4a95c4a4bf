// @ts-check
// Draws a chart to the width that it has. Each mark tells its value to the pointer and the arrow keys.
import { element } from "./common.js";

/**
 * @typedef {{label: ?string, note: ?string, x: number, values: (number | null)[]}} Row
 * @typedef {{kind: string, title: string, caption: ?string, x_label: ?string, y_label: ?string,
 *     stacked: boolean, band: boolean, log_x: boolean, log_y: boolean, time_x: boolean,
 *     percent: boolean, signed_scale: boolean, x_from: ?number, x_to: ?number, value_to: ?number,
 *     mark: ?number, step: number, series: {label: ?string, colour: string}[], rows: Row[]}} Chart
 * @typedef {{at: (value: number) => number, ticks: number[]}} Scale
 */

const LETTER = 7.4;
const NARROW = 520;
const DAY_S = 86400;

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function add(parent, tag, attributes, text = "") {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
    made.textContent = text;
    return parent.appendChild(made);
}

/** @param {number} value */
const sayNumber = (value) => value.toLocaleString("en-US", Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
/** @type {(chart: Chart, value: number) => string} */
const sayValue = (chart, value) => chart.percent ? sayNumber(100 * value) + "%" : sayNumber(value);
/** @type {(chart: Chart, value: number) => string} */
const sayTick = (chart, value) => Math.abs(value) >= 1e4 ? (value >= 1e6 ? `${sayNumber(value / 1e6)}M` : `${sayNumber(value / 1e3)}k`) : sayValue(chart, value);
/** @type {(chart: Chart, x: number) => string} */
const sayX = (chart, x) => chart.time_x ? new Date(1000 * x).toISOString().slice(0, 16).replace("T00:00", "").replace("T", " ") : sayNumber(x);
/** @type {(text: ?string, pixels: number) => string} */
const fit = (text, pixels) => !text || text.length * LETTER <= pixels ? text || "" : text.slice(0, Math.max(pixels / LETTER - 1, 1)) + "…";
/** @type {(values: (number | null)[]) => number[]} */
const known = (values) => /** @type {number[]} */ (values.filter((value) => value !== null));
/** @type {(values: (number | null)[]) => number} */
const sum = (values) => known(values).reduce((a, b) => a + b, 0);

/**
 * @param {number[]} values that it must span
 * @param {[number, number]} pixels of the least and the greatest
 * @param {{log?: boolean, time?: boolean, gap: number}} how `gap` is the least between ticks, in pixels
 * @returns {Scale}
 */
function scaleOf(values, [from, to], { log, time, gap }) {
    const warp = log ? Math.log10 : (/** @type {number} */ value) => value;
    const warped = values.map(warp).filter(isFinite);
    const low = warped.reduce((a, b) => Math.min(a, b), Infinity);
    const span = warped.reduce((a, b) => Math.max(a, b), -Infinity) - low || 1;
    const least = span * gap / Math.abs(to - from);
    const unit = time && least > DAY_S / 2 ? DAY_S : time ? 3600 : 10 ** Math.floor(Math.log10(least));
    const step = log || time ? Math.ceil(log ? least : least / unit) * (log ? 1 : unit) : ([1, 2, 5].find((n) => n * unit >= least) || 10) * unit;
    const ticks = [];
    for (let n = Math.ceil(low / step); n * step <= low + span * 1.001; n++) ticks.push(log ? 10 ** (n * step) : n * step);
    return {
        at: (value) => from + (to - from) * (warp(value) - low) / span,
        ticks: log && ticks.length < 2 ? [10 ** low, 10 ** (low + span)] : ticks,
    };
}

/** @type {(chart: Chart, row: Row, i: number) => string} */
function tipOf(chart, row, i) {
    const [value, low, high] = row.values.slice(i);
    const ranged = chart.kind === "intervals" || chart.band;
    const where = row.label || (chart.kind === "bars" || chart.kind === "intervals" ? "" : sayX(chart, row.x));
    return [where, chart.series.length > 1 && !ranged ? chart.series[i].label : ""].filter(Boolean).join(", ") +
        `: ${sayValue(chart, value || 0)}` + (ranged && low !== null && high !== null ? ` (${sayValue(chart, low)} to ${sayValue(chart, high)})` : "");
}

/** @type {(svg: Element, chart: Chart, width: number) => number} the height that it took */
function drawBars(svg, chart, width) {
    const count = chart.kind === "intervals" ? 1 : chart.series.length;
    const longest = (/** @type {(?string)[]} */ texts) => LETTER * Math.max(...texts.map((text) => (text || "").length));
    // On a phone, each label stands above its bars.
    const above = width < NARROW ? 15 : 0;
    const left = above ? 8 : Math.min(longest(chart.rows.map((row) => row.label)) + 10, width * 0.36);
    const thick = chart.stacked || count === 1 ? 16 : 9;
    const pitch = above + 8 + thick * (chart.stacked ? 1 : count);
    const bottom = pitch * chart.rows.length;
    const values = chart.rows.flatMap((row) => chart.stacked ? [sum(row.values)] : known(row.values));
    const noteRoom = Math.min(longest(chart.rows.map((row) => row.note)), width / 4);
    const x = scaleOf([0, ...values, ...known([chart.value_to, chart.mark])], [left, width - 22 - noteRoom], { gap: 60 });
    for (const tick of x.ticks) {
        add(svg, "path", { d: `M${x.at(tick)} 0V${bottom}`, class: "grid" });
        add(svg, "text", { x: x.at(tick), y: bottom + 14, class: "middle" }, sayTick(chart, tick));
    }
    chart.rows.forEach((row, at) => {
        const top = at * pitch + above + 4;
        let start = 0;
        add(svg, "text", above ? { x: left, y: top - 4 } : { x: left - 6, y: top + pitch / 2, class: "end" }, fit(row.label, above ? width - left : left - 8));
        row.values.slice(0, count).forEach((value, i) => {
            if (value === null) return;
            const ends = [x.at(start), x.at(start + value)];
            add(svg, "rect", { x: Math.min(...ends), y: top + (chart.stacked ? 0 : i * thick), width: Math.max(Math.abs(ends[1] - ends[0]), 1),
                height: thick, fill: chart.series[i].colour, "data-tip": tipOf(chart, row, i) });
            if (chart.stacked) start += value;
        });
        const [, low, high] = row.values;
        if (chart.kind === "intervals" && low !== null && high !== null) add(svg, "path", { d: `M${x.at(low)} ${top + 8}H${x.at(high)}`, class: "range" });
        add(svg, "text", { x: x.at(Math.max(start, ...known(row.values))) + 5, y: top + 12 }, fit(row.note, noteRoom + 15));
    });
    if (chart.mark) add(svg, "path", { d: `M${x.at(chart.mark)} 0V${bottom}`, class: "mark" });
    return bottom + 20;
}

/** @type {(svg: Element, chart: Chart, width: number) => number} lines, points or columns */
function drawPlot(svg, chart, width) {
    const bottom = width < NARROW ? 190 : 250;
    const columns = chart.kind === "columns";
    const labelled = columns ? !chart.time_x : chart.rows.some((row) => row.label);
    const step = columns && labelled ? 1 : chart.step;
    const xs = chart.rows.map((row, at) => columns && labelled ? at : row.x);
    const values = chart.rows.flatMap((row) => columns ? [sum(row.values)] : known(row.values));
    const x = scaleOf([...xs, ...xs.map((at) => at + step)], [52, width - 34], { log: chart.log_x, time: chart.time_x, gap: 90 });
    const y = scaleOf([0, ...values, ...known([chart.value_to, chart.mark])], [bottom, 8], { log: chart.log_y, gap: 34 });
    const every = Math.ceil(chart.rows.length * LETTER * (1 + Math.max(...chart.rows.map((row) => (row.label || "").length))) / (width - 86));
    for (const tick of y.ticks) {
        add(svg, "path", { d: `M48 ${y.at(tick)}H${width - 30}`, class: "grid" });
        add(svg, "text", { x: 44, y: y.at(tick) + 4, class: "end" }, sayTick(chart, tick));
    }
    for (const tick of labelled ? [] : x.ticks) add(svg, "text", { x: x.at(tick), y: bottom + 16, class: "middle" }, sayX(chart, tick));
    chart.rows.forEach((row, at) => labelled && at % every === 0 && add(svg, "text", { x: x.at(xs[at] + step / 2), y: bottom + 16, class: "middle" }, row.label || ""));
    chart.series.slice(0, chart.band ? 1 : undefined).forEach(({ colour }, i) => {
        const line = chart.kind === "lines" ? add(svg, "path", { stroke: colour, class: "line" }) : null;
        let path = "", joined = false;
        chart.rows.forEach((row, at) => {
            const value = row.values[i], across = x.at(xs[at]), [, low, high] = row.values;
            if (value === null || !isFinite(y.at(value) + across)) return void (joined = false);
            const mark = { fill: colour, "data-tip": tipOf(chart, row, i) };
            const base = sum(row.values.slice(0, i));
            if (chart.band && low !== null && high !== null) add(svg, "path", { d: `M${across} ${y.at(low)}V${y.at(high)}`, class: "range" });
            if (columns) add(svg, "rect", { x: across, y: y.at(base + value), width: 0.9 * (x.at(xs[at] + step) - across), height: y.at(base) - y.at(base + value), ...mark });
            else add(svg, "circle", { cx: across, cy: y.at(value), r: chart.rows.length > 60 ? 1.8 : 3, ...mark });
            path += `${joined ? "L" : "M"}${across} ${y.at(value)}`;
            joined = true;
        });
        line?.setAttribute("d", path);
    });
    if (chart.mark) add(svg, "path", { d: `M48 ${y.at(chart.mark)}H${width - 30}`, class: "mark" });
    return bottom + 22;
}

/** @type {(chart: Chart, value: number, top: number) => string} */
function shadeOf(chart, value, top) {
    const share = chart.kind === "timeline" ? 1 - 2 * value : value / top;
    if (chart.kind === "timeline" && value < 0) return "#8a8f94";
    return `rgb(${(share < 0 ? [213, 94, 0] : [8, 81, 156]).map((end) => Math.round(245 + (end - 245) * Math.min(Math.abs(share), 1)))})`;
}

/** @type {(svg: Element, chart: Chart, width: number) => number} a heat map or a timeline */
function drawGrid(svg, chart, width) {
    const timeline = chart.kind === "timeline";
    const left = Math.min(LETTER * Math.max(...chart.rows.map((row) => (row.label || "").length)) + 10, width * 0.33);
    const across = (width - left - 4) / chart.series.length, down = timeline ? 13 : 24, bottom = down * chart.rows.length;
    const top = chart.signed_scale ? 1 : chart.value_to || Math.max(...chart.rows.flatMap((row) => known(row.values))) || 1;
    const timeAt = (/** @type {number} */ i) => Math.round((Number(chart.x_from) + (Number(chart.x_to) - Number(chart.x_from)) * i / chart.series.length) / 60) * 60;
    const longest = Math.min(LETTER * Math.max(...chart.series.map(({ label }) => (label || "").length)), 150);
    const upright = !timeline && longest > across;
    chart.rows.forEach((row, at) => {
        add(svg, "text", { x: left - 5, y: (at + 0.5) * down + 4, class: "end" }, fit(row.label, left - 6));
        row.values.forEach((value, i) => {
            if (value === null) return;
            const tip = !timeline ? tipOf(chart, row, i) : `${row.label}, ${sayX(chart, timeAt(i))}: ${value < 0 ? "down" : sayValue(chart, value) + " idle"}`;
            add(svg, "rect", { x: left + i * across, y: at * down, width: across + 0.3, height: down - 1, fill: shadeOf(chart, value, top), "data-tip": tip });
            if (across >= 44) add(svg, "text", { x: left + (i + 0.5) * across, y: (at + 0.5) * down + 4, class: Math.abs(value) > 0.6 * top ? "middle light" : "middle" },
                chart.percent ? `${Math.round(100 * value)}%` : value.toFixed(top < 10 ? 2 : 0));
        });
    });
    if (timeline) {
        add(svg, "text", { x: left, y: bottom + 14 }, sayX(chart, timeAt(0)).slice(0, 10));
        add(svg, "text", { x: width - 4, y: bottom + 14, class: "end" }, sayX(chart, timeAt(chart.series.length)).slice(0, 10));
    }
    chart.series.forEach(({ label }, i) => timeline || i % Math.ceil(13 / across) || add(svg, "text", upright
        ? { transform: `translate(${left + (i + 0.5) * across + 4} ${bottom + 4}) rotate(-90)`, class: "end" }
        : { x: left + (i + 0.5) * across, y: bottom + 14, class: "middle" }, fit(label, 150)));
    return bottom + (upright ? longest + 8 : 20);
}

/** @type {(svg: Element, tip: HTMLElement) => void} */
function followMarks(svg, tip) {
    let chosen = /** @type {Element | undefined} */ (undefined);
    const marks = () => Array.from(svg.querySelectorAll("[data-tip]"));
    const choose = (/** @type {Element | undefined} */ mark) => {
        chosen?.classList.remove("chosen");
        (chosen = mark)?.classList.add("chosen");
        tip.textContent = mark?.getAttribute("data-tip") || "";
        if (!mark) return;
        const box = mark.getBoundingClientRect(), frame = svg.getBoundingClientRect();
        tip.style.left = `${Math.max(Math.min(box.right - frame.left, frame.width - tip.offsetWidth), 0)}px`;
        tip.style.top = `${box.top - frame.top - tip.offsetHeight - 4}px`;
    };
    svg.addEventListener("pointerover", ({ target }) => choose(target instanceof Element && target.hasAttribute("data-tip") ? target : undefined));
    for (const type of ["mouseleave", "blur"]) svg.addEventListener(type, () => choose(undefined));
    svg.addEventListener("keydown", (event) => {
        const move = { ArrowRight: 1, ArrowLeft: -1 }[/** @type {KeyboardEvent} */ (event).key];
        if (move) choose(marks()[chosen ? marks().indexOf(chosen) + move : 0]);
    });
}

/**
 * @param {Chart} chart
 * @param {Node[]} links to put after its caption
 */
export function drawChart(chart, links) {
    const frame = element("div", { class: "chart" });
    const svg = add(frame, "svg", { role: "img", tabindex: 0, "aria-label": `${chart.title}. The arrow keys read its values.` });
    const grid = chart.kind === "heat" || chart.kind === "timeline";
    const draw = grid ? drawGrid : chart.kind === "bars" || chart.kind === "intervals" ? drawBars : drawPlot;
    const keyed = chart.kind === "timeline" ? [0, 1, -1].map((value, i) => ({ label: ["busy", "idle", "down"][i], colour: shadeOf(chart, value, 1) }))
        : grid || chart.band || chart.kind === "intervals" || chart.series.length < 2 ? [] : chart.series;
    let drawnWidth = 0;
    followMarks(svg, frame.appendChild(element("div", { class: "tip", role: "status" })));
    new ResizeObserver(() => {
        if (!frame.clientWidth || frame.clientWidth === drawnWidth) return;
        drawnWidth = frame.clientWidth;
        requestAnimationFrame(() => {
            svg.replaceChildren();
            svg.setAttribute("height", String(draw(svg, chart, drawnWidth)));
        });
    }).observe(frame);
    return element("figure", {}, element("p", { class: "heading" }, chart.title), element("p", { class: "file" }, chart.y_label || ""), frame,
        element("p", { class: "file axis" }, chart.x_label || ""),
        element("p", { class: "legend" }, ...keyed.map(({ label, colour }) => {
            const swatch = element("i", {});
            swatch.style.background = colour;
            return element("span", {}, swatch, label || "(none)");
        })), element("figcaption", {}, chart.caption || "", ...links));
}
