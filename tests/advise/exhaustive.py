#!/usr/bin/env python3
"""Compares advice on what to buy with every combination of nodes, each run through whatif.

usage: exhaustive.py QWATT FOLDER

FOLDER is what `planted.py mixed` wrote. For each goal it prints the advised cost over the least, and
for each budget the advised gain over the greatest. It fails if either is off by more than 5%.
"""
import csv
import io
import re
import subprocess
import sys
from pathlib import Path

PRICES = {"c1": 10, "m1": 27, "h1": 46}
MOST = {"c1": 9, "m1": 3, "h1": 3}
KEYS = {"c1": "partition.main.nodes", "m1": "partition.main.nodes", "h1": "partition.gpu.nodes"}


def rows(*words: str) -> list[dict[str, str]]:
    run = subprocess.run([sys.argv[1], *words, sys.argv[2], "--tz", "UTC", "--format", "csv", "--quiet"], capture_output=True, text=True)
    if run.returncode:
        sys.exit(run.stderr)
    return list(csv.DictReader(io.StringIO(run.stdout)))


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    prices = Path(sys.argv[2] + ".ini")
    prices.write_text("".join(f"[{node}]\nprice = {price}\n" for node, price in PRICES.items()))
    sweeps = [word for node, key in KEYS.items() for word in ("--sweep", f"{key}=+0..+{MOST[node]}:1:{node}")]
    plans = [(sum(int(count) * PRICES[node] for count, node in re.findall(r"\+(\d+):(\w+)", row["scenario"])), row)
             for row in rows("whatif", "--by", "none", *sweeps)]
    advise, worst = ["advise", "--only", "buy", "--prices", str(prices)], 0.0
    for figure, minutes in (("p90", 240), ("p90", 60), ("p90", 5), ("mean", 60), ("mean", 20), ("mean", 5)):
        least = min(cost for cost, row in plans if float(row[f"expected_{figure}_s"]) <= 60 * minutes)
        first = rows(*advise, "--goal", f"{figure}={minutes}m")[0]
        cost = float(first["cost"]) if first["meets_goal"] == "true" else float("inf")
        worst = max(worst, (cost - least) / max(least, 1))
        print(f"{figure} of {minutes} min: costs {cost:.0f}, and the least is {least}")
    today = float(plans[0][1]["expected_mean_s"])
    for budget in (30, 50, 80, 100, 150):
        greatest = today - min(float(row["expected_mean_s"]) for cost, row in plans if cost <= budget)
        gain = today - float(rows(*advise, "--budget", str(budget))[0]["expected_mean_s"])
        worst = max(worst, 1 - gain / greatest)
        print(f"budget of {budget}: gains {gain:.0f} s, and the greatest is {greatest:.0f} s")
    print(f"worst miss {worst:.3f}")
    sys.exit(worst > 0.05)


if __name__ == "__main__":
    main()
