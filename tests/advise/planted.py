#!/usr/bin/env python3
"""Writes the log of a made-up cluster that has one known bottleneck, or none.

usage: planted.py KIND SEED FOLDER [WEEKS [YEARLY-GROWTH]]

The jobs are scheduled by EASY backfilling on shared nodes, which has no code in common with qwatt's
simulator. FOLDER gets jobs.sacct and slurm.conf; a cap is in neither.
"""
import heapq
import math
import random
import sys
from dataclasses import dataclass, field
from pathlib import Path

START, HOUR, CPUS = 1736121600, 3600, 16


@dataclass
class Habit:
    """A kind of submission, of which there are `per_day`."""
    per_day: float
    hours: float
    partition: str = "main"
    cpus: int = 4
    nodes: int = 1
    gpus: int = 0
    gb: int = 8
    burst: int = 1
    limit_hours: float = 0  # or twice the run time


@dataclass
class Site:
    nodes: list[tuple[str, int, int, int, str]]  # name, count, GPUs, GB, partition
    habits: list[Habit]
    user_cpus: float = math.inf


@dataclass
class Job:
    submit: int
    habit: Habit
    user: int
    run: int
    limit: int
    start: int = -1
    nodes: list[str] = field(default_factory=list)


ORDINARY, PLAIN = Habit(40, 2), ("c", 8, 0, 64, "main")
SITES = {
    "none": Site([PLAIN], [ORDINARY]),
    "gpus": Site([PLAIN, ("g", 6, 2, 64, "gpu"), ("h", 1, 4, 64, "gpu")],
                 [ORDINARY, Habit(12, 2, "gpu", gpus=1), Habit(6, 3, "gpu", gpus=4)]),
    "memory": Site([PLAIN, ("m", 1, 0, 1024, "main")], [ORDINARY, Habit(6, 3, gb=900)]),
    "cap": Site([PLAIN], [Habit(20, 2), Habit(2, 2, burst=16)], user_cpus=12),
    "max-time": Site([("c", 2, 0, 64, "main"), ("s", 6, 0, 64, "short")], [Habit(40, 4), Habit(30, 0.3, "short")]),
    "long-limits": Site([PLAIN], [Habit(60, 0.5, limit_hours=48), Habit(2, 8), Habit(1.5, 1, cpus=CPUS, nodes=8)]),
    "mixed": Site([("c", 3, 0, 64, "main"), ("m", 1, 0, 1024, "main"), ("h", 1, 4, 64, "gpu")],
                  [Habit(35, 3, cpus=8), Habit(4, 3, gb=900), Habit(6, 3, "gpu", gpus=4)]),
}


def submissions(site: Site, seed: int, weeks: float, growth: float) -> list[Job]:
    draw, jobs = random.Random(seed), []
    for habit in site.habits:
        now = 0.0
        while (now := now + draw.expovariate(habit.per_day * (1 + growth) ** (now / 31557600)) * 86400) < weeks * 604800:
            user = draw.randrange(12)
            for _ in range(habit.burst):
                run = int(habit.hours * HOUR * draw.uniform(0.4, 1.6))
                jobs.append(Job(int(now), habit, user, run, int(habit.limit_hours * 60 or run // 30 + 1) * 60))
    return sorted(jobs, key=lambda job: job.submit)


def schedule(site: Site, jobs: list[Job]) -> None:
    free = {f"{name}{i + 1}": [CPUS, gpus, gb] for name, count, gpus, gb, _ in site.nodes for i in range(count)}
    partition = {name: own for name, _, _, _, own in site.nodes}
    held, ends, queue, arrived = [0] * 12, [], [], 0

    def take(room: dict[str, list[int]], job: Job, sign: int) -> None:
        for node in job.nodes:
            room[node] = [had - sign * asked for had, asked in zip(room[node], (job.habit.cpus, job.habit.gpus, job.habit.gb))]

    def place(room: dict[str, list[int]], habit: Habit, barred: list[str]) -> list[str]:
        fit = [node for node, (cpus, gpus, gb) in room.items() if partition[node[0]] == habit.partition and node not in barred
               and cpus >= habit.cpus and gpus >= habit.gpus and gb >= habit.gb]
        return fit[:habit.nodes] if len(fit) >= habit.nodes else []

    def reserve(habit: Habit) -> tuple[int, list[str]]:
        room = dict(free)
        for other in sorted((job for _, _, job in ends), key=lambda job: job.start + job.limit):
            take(room, other, -1)
            if nodes := place(room, habit, []):
                return other.start + other.limit, nodes
        raise ValueError("a job fits no node")

    while arrived < len(jobs) or queue:
        now = min(ends[0][0] if ends else math.inf, jobs[arrived].submit if arrived < len(jobs) else math.inf)
        while ends and ends[0][0] <= now:
            job = heapq.heappop(ends)[2]
            take(free, job, -1)
            held[job.user] -= job.habit.cpus * job.habit.nodes
        while arrived < len(jobs) and jobs[arrived].submit <= now:
            queue.append((arrived, jobs[arrived]))
            arrived += 1
        reserved: dict[str, tuple[int, list[str]]] = {}
        for index, job in queue:
            if held[job.user] + job.habit.cpus * job.habit.nodes > site.user_cpus:
                continue
            until, kept = reserved.get(job.habit.partition, (math.inf, []))
            job.nodes = place(free, job.habit, kept if now + job.limit > until else [])
            if job.nodes:
                job.start = int(now)
                take(free, job, 1)
                held[job.user] += job.habit.cpus * job.habit.nodes
                heapq.heappush(ends, (job.start + job.run, index, job))
            elif job.habit.partition not in reserved:
                reserved[job.habit.partition] = reserve(job.habit)
        queue = [entry for entry in queue if entry[1].start < 0]


def write(site: Site, jobs: list[Job], folder: Path) -> None:
    lines = ["JobID|User|Account|Partition|State|Submit|Eligible|Start|End|TimelimitRaw|AllocTRES|NodeList"]
    for number, job in enumerate(jobs, 1):
        habit, submit, start = job.habit, START + job.submit, START + job.start
        tres = f"cpu={habit.cpus * habit.nodes},mem={habit.gb * habit.nodes}G,node={habit.nodes}"
        lines.append(f"{number}|u{job.user}|a{job.user % 3}|{habit.partition}|COMPLETED|{submit}|{submit}|{start}|{start + job.run}|"
                     f"{job.limit // 60}|{tres}{f',gres/gpu={habit.gpus}' * bool(habit.gpus)}|{','.join(job.nodes)}")
    conf = ["SelectType=select/cons_tres", "SelectTypeParameters=CR_Core_Memory", "PriorityType=priority/basic",
            "SchedulerParameters=bf_window=10080"]
    for weight, (name, count, gpus, gb, _) in enumerate(site.nodes, 1):
        conf.append(f"NodeName={name}[1-{count}] CPUs={CPUS} RealMemory={gb * 1024} Weight={weight}{f' Gres=gpu:{gpus}' * bool(gpus)}")
    for partition in dict.fromkeys(node[4] for node in site.nodes):
        members = ",".join(f"{name}[1-{count}]" for name, count, _, _, own in site.nodes if own == partition)
        conf.append(f"PartitionName={partition} Nodes={members} MaxTime={'1:00:00' if partition == 'short' else '2-0'}")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "jobs.sacct").write_text("\n".join(lines) + "\n")
    (folder / "slurm.conf").write_text("\n".join(conf) + "\n")


def main() -> None:
    if not 4 <= len(sys.argv) <= 6 or sys.argv[1] not in SITES:
        sys.exit(f"{__doc__}\nKIND is one of: {', '.join(SITES)}")
    site = SITES[sys.argv[1]]
    weeks, growth = ([float(word) for word in sys.argv[4:]] + [10, 0][len(sys.argv) - 4:])
    jobs = submissions(site, int(sys.argv[2]), weeks, growth)
    schedule(site, jobs)
    write(site, jobs, Path(sys.argv[3]))


if __name__ == "__main__":
    main()
