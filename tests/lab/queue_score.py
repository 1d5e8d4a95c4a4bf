#!/usr/bin/env python3
"""Scores `qwatt show queue` against what then happened.

usage: queue_score.py QWATT MOMENTS SOURCE...

MOMENTS is a number, for so many moments spread over the later half of the log, or the lab's
squeue.txt.gz, whose snapshots after the first day give the moments and Slurm's own estimates. The
error is the mean |ln(1 + estimated) - ln(1 + actual)| of the seconds that were left to wait.
"""
import csv
import gzip
import io
import math
import subprocess
import sys
from collections import defaultdict
from datetime import datetime, timezone
from statistics import mean

Row = dict[str, str]
DAY_S = 86400


def seconds(text: str) -> float:
    return datetime.fromisoformat(text.rstrip("Z") + "+00:00").timestamp()


def show(qwatt: str, table: str, *words: str) -> list[Row]:
    run = subprocess.run([qwatt, "show", table, *words, "--tz", "UTC", "--format", "csv"],
                         capture_output=True, text=True)
    if run.returncode:
        sys.exit(f"qwatt failed: {run.stderr.strip()[-200:]}")
    return list(csv.DictReader(io.StringIO(run.stdout)))


def slurm_estimates(path: str) -> dict[float, dict[str, float]]:
    """By moment and job, the start that squeue gave."""
    estimates: dict[float, dict[str, float]] = defaultdict(dict)
    for row in csv.DictReader(gzip.open(path, "rt"), delimiter="|"):
        if row["STATE"] == "PENDING" and row["START_TIME"][:1].isdigit():
            estimates[float(row["TIME"])][row["JOBID"]] = seconds(row["START_TIME"])
    return {moment: jobs for moment, jobs in estimates.items() if moment >= min(estimates) + DAY_S}


def error(estimate: float, actual: float, now: float) -> float:
    return abs(math.log1p(max(0, estimate - now)) - math.log1p(actual - now))


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    qwatt, moments, *sources = sys.argv[1:]
    starts = {(job["job_id"], job["submit"]): seconds(job["start"])
              for job in show(qwatt, "jobs", *sources) if job["start"]}
    if moments.isdigit():
        times = sorted(starts.values())
        first, last = times[len(times) // 2], times[-len(times) // 20]
        slurm: dict[float, dict[str, float]] = {
            round(first + (last - first) * i / int(moments)): {} for i in range(int(moments))}
    else:
        slurm = slurm_estimates(moments)
    asked, covered, ours, pairs = 0, [], [], []
    for now, theirs in sorted(slurm.items()):
        moment = datetime.fromtimestamp(now, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S")
        for row in show(qwatt, "queue", *sources, "--now", moment):
            if (actual := starts.get((row["job_id"], row["submit"]))) is None:
                continue
            asked += 1
            if not row["start_p50"]:
                continue
            covered.append(not row["start_p90"] or actual <= seconds(row["start_p90"]))
            ours.append(error(seconds(row["start_p50"]), actual, now))
            if row["job_id"] in theirs:
                pairs.append((ours[-1], error(theirs[row["job_id"]], actual, now)))
    print("jobs,answered,covered,error,error_beside_slurm,slurm_error")
    beside = f"{mean(p[0] for p in pairs):.3f},{mean(p[1] for p in pairs):.3f}" if pairs else ","
    print(f"{asked},{len(ours) / asked:.3f},{mean(covered):.3f},{mean(ours):.3f},{beside}")


if __name__ == "__main__":
    main()
