#!/usr/bin/python3
"""The benchmark's peer: paper-method importances as a notebook would get them.

usage: peer.py SACCT_FILE

Reads the generator's columns with pandas, and fits scikit-learn's forest to each partition's waits
and to its completed jobs' energy, with qwatt's default settings.
"""
import sys

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

REQUEST = ["mem_req", "gpus", "cpus", "nodes"]
MODELS = {
    "wait": REQUEST + ["timelimit", "priority", "submits_1h", "submits_3h", "submits_6h", "hour", "weekday"],
    "energy": REQUEST + ["elapsed", "cpu_time"],
}
NUMBERS = {"cpus": "ReqCPUS", "nodes": "NNodes", "timelimit": "TimelimitRaw", "priority": "Priority",
           "elapsed": "ElapsedRaw", "energy": "ConsumedEnergyRaw", "submit": "Submit",
           "eligible": "Eligible", "start": "Start"}


def seconds(text: str) -> float:
    days, _, clock = text.rpartition("-")
    parts = reversed(clock.split(":"))
    return float(days or 0) * 86400 + sum(float(part) * 60**i for i, part in enumerate(parts))


def load(path: str) -> pd.DataFrame:
    rows = pd.read_csv(path, sep="|", dtype=str)
    rows = rows[rows.Partition.notna()]
    jobs = pd.DataFrame({ours: pd.to_numeric(rows[theirs], errors="coerce") for ours, theirs in NUMBERS.items()})
    jobs["partition"] = rows.Partition
    jobs["mem_req"] = pd.to_numeric(rows.ReqMem.str.rstrip("M"), errors="coerce")
    jobs["gpus"] = pd.to_numeric(rows.ReqTRES.str.extract(r"gres/gpu=(\d+)", expand=False))
    jobs["cpu_time"] = rows.TotalCPU.map(seconds)
    jobs["wait"] = jobs.start - jobs.eligible
    jobs["energy"] = jobs.energy.where((rows.State == "COMPLETED") & jobs.energy.between(1, 1e18))
    jobs = jobs.sort_values("submit", kind="stable")
    for hours in (1, 3, 6):
        jobs[f"submits_{hours}h"] = np.arange(len(jobs)) - jobs.submit.searchsorted(jobs.submit - hours * 3600)
    calendar = pd.to_datetime(jobs.submit, unit="s").dt
    return jobs.assign(hour=calendar.hour, weekday=calendar.weekday)


def main() -> None:
    jobs = load(sys.argv[1])
    for target, features in MODELS.items():
        for partition, group in jobs.dropna(subset=[target]).groupby("partition"):
            if len(group) >= 200:
                forest = RandomForestRegressor(100, max_depth=12, min_samples_leaf=5, n_jobs=-1, random_state=1)
                forest.fit(group[features].fillna(0), group[target])
                print(target, partition, dict(zip(features, forest.feature_importances_.round(3))))


if __name__ == "__main__":
    main()
