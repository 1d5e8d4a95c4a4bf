#!/usr/bin/python3
"""Runs days of jobs through a real Slurm in minutes, and saves what an admin could dump.

usage: run.py SITE JOBS.tsv OUT [SPEED]

SITE holds slurm.conf (nodes, partitions, policy) and setup.sh (accounts, QOS, reservations).
Needs root, a C compiler and the packages of ../mini-cluster. Everything runs in its own network,
mount and PID namespaces, on loopback, and ends with this script.
"""
import csv
import fcntl
import heapq
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
START = 1740960000  # Monday 2025-03-03, UTC
SET_UP_S, SNAPSHOT_S, MOST_LATE_S = 60, 4 * 3600, 2 * 3600
FIELDS = ("JobID,JobIDRaw,Cluster,User,Account,Partition,QOS,State,ExitCode,Submit,Eligible,Start,End,ElapsedRaw,"
          "Suspended,TimelimitRaw,Priority,Reason,Flags,Reservation,NNodes,NCPUS,ReqCPUS,ReqMem,ReqTRES,AllocTRES,"
          "NodeList,SubmitLine,JobName")
PLUMBING = """SlurmctldHost=head(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
AuthInfo=cred_expire=900
StateSaveLocation=/run/lab/state
SlurmdSpoolDir=/run/lab/spool-%n
SlurmdPidFile=/run/lab/%n.pid
SlurmctldLogFile=/run/lab/slurmctld.log
SlurmdLogFile=/dev/null
SlurmctldDebug=error
SlurmdDebug=fatal
SlurmdParameters=config_overrides
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/pgid
MessageTimeout=6000
BatchStartTimeout=6000
UnkillableStepTimeout=60000
SlurmdTimeout=0
ReturnToService=2
MinJobAge=3600
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
"""


def sh(command: str, check: bool = True) -> str:
    run = subprocess.run(command, shell=True, capture_output=True, text=True)
    if check and run.returncode:
        sys.exit(f"{command}: {run.stderr}{run.stdout}")
    return run.stdout


def wait_for(command: str) -> None:
    for _ in range(400):
        if not subprocess.run(command, shell=True, capture_output=True).returncode:
            return
        time.sleep(0.3)
    sys.exit(f"timed out on: {command}")


def daemon(command: str) -> None:
    subprocess.Popen(shlex.split(command), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def hosts_of(text: str) -> list[str]:
    if not (m := re.fullmatch(r"(\w+)\[(\d+)-(\d+)\]", text)):
        return [text]
    return [f"{m[1]}{n:0{len(m[2])}}" for n in range(int(m[2]), int(m[3]) + 1)]


def configure(site: Path, users: list[str]) -> list[str]:
    sh("ip link set lo up; ip addr add 127.0.0.2/8 dev lo; hostname head; mount -t tmpfs -o mode=755 tmpfs /run")
    sh("mkdir -p /run/lab/etc /run/lab/state /run/lab/db /run/lab/tmp /run/devices; mount --bind /sys/devices /run/devices;"
       "mount -t tmpfs tmpfs /sys; mkdir /sys/devices; mount --bind /run/devices /sys/devices")
    lines, gres, nodes = [], [], []
    for line in (site / "slurm.conf").read_text().splitlines():
        if m := re.match(r"NodeName=(\S+)(.*)", line):
            for node in hosts_of(m[1]):
                nodes.append(node)
                lines.append(f"NodeName={node} NodeAddr=127.0.0.1 Port={17000 + len(nodes)}{m[2]}")
            first = 0
            for kind, count in re.findall(r"gpu:(\w+):(\d+)", line):
                gres.append(f"NodeName={m[1]} Name=gpu Type={kind} File=/run/lab/gpu[{first}-{first + int(count) - 1}]")
                first += int(count)
        elif line.startswith("SchedulerParameters="):
            lines.append(f"{line},max_sched_time=600")  # its default of 2 s would pass in 7 ms
        else:
            lines.append(line)
    files = {
        "slurm.conf": PLUMBING + "\n".join(lines), "gres.conf": "\n".join(gres), "cgroup.conf": "CgroupPlugin=cgroup/v1",
        "slurmdbd.conf": "AuthType=auth/none\nDbdHost=localhost\nSlurmUser=root\nStorageType=accounting_storage/mysql\n"
                         "StorageHost=127.0.0.1\nStorageUser=root",
        "passwd": Path("/etc/passwd").read_text() + "\n".join(f"{u}:x:{61001 + i}:61000::/:/bin/sh" for i, u in enumerate(users)),
        "group": Path("/etc/group").read_text() + "hpc:x:61000:", "hosts": f"127.0.0.1 localhost head {' '.join(nodes)}"}
    for name, text in files.items():
        Path("/run/lab/etc", name).write_text(text + "\n")
    sh("cd /run/lab; chmod 600 etc/slurmdbd.conf; mount --bind etc /etc/slurm;"
       "for f in passwd group hosts; do mount --bind etc/$f /etc/$f; done; for i in 0 1 2 3 4 5 6 7; do mknod gpu$i c 1 3; done")
    sh(f"cc -D_GNU_SOURCE -O2 -shared -fPIC {HERE}/warp.c -o /run/lab/warp.so -ldl")
    return nodes


def start_database(site: Path) -> None:
    db = "--no-defaults --user=root --datadir=/run/lab/db --tmpdir=/run/lab/tmp --innodb-log-file-size=16M --innodb-flush-log-at-trx-commit=0"
    sh(f"mariadb-install-db {db} --skip-test-db")
    daemon(f"mariadbd {db} --socket=/run/mysql.sock --bind-address=127.0.0.1 --skip-grant-tables")
    wait_for("mariadb-admin --no-defaults -S /run/mysql.sock ping")
    daemon("slurmdbd -D")
    wait_for("sacctmgr -n show cluster")
    sh(f"sh -e {site}/setup.sh accounts")


def submit(job: dict[str, str], ids: dict[str, str], speed: float) -> None:
    """The script sleeps for the run time of its array index."""
    naps = " ".join(f"{float(s) / speed:.3f}" for s in job["run_s"].split(","))
    script = f"#!/bin/sh\nset -- {naps}\nshift ${{SLURM_ARRAY_TASK_ID:-0}}\nexec sleep $1\n"
    after = [f"--dependency=afterany:{ids[job['after']]}"] if job["after"] in ids else []
    run = subprocess.run(["sbatch", "--parsable", "-J", job["name"], *job["options"].split(), *after], input=script, cwd="/",
                         user=job["user"], group="hpc", capture_output=True, text=True,
                         env=os.environ | {"SBATCH_OUTPUT": "/dev/null"})
    if run.returncode:
        print(f"{job['name']} refused: {run.stderr.strip()}", file=sys.stderr)
    else:
        ids[job["name"]] = run.stdout.strip()


def play(jobs: list[dict[str, str]], out: Path, origin: float, speed: float) -> None:
    last = int(jobs[-1]["submit_s"])
    events = [(int(j["submit_s"]), "submit", i) for i, j in enumerate(jobs)]
    events += [(int(j["submit_s"]) + int(j["patience_s"]), "give up", i) for i, j in enumerate(jobs) if j["patience_s"]]
    events += [(t, "snapshot", 0) for t in range(SNAPSHOT_S, last + 5 * 86400, SNAPSHOT_S)]
    heapq.heapify(events)
    ids: dict[str, str] = {}
    looks = {"squeue": "squeue -r -a -o '%i|%T|%P|%u|%a|%q|%V|%S|%l|%C|%D|%m|%b|%r|%Q|%E|%N'",
             "sprio": "sprio -o '%i|%r|%Y|%A|%F|%J|%P|%Q|%T'", "sshare": "sshare -a -l -P"}
    while events:
        at, what, i = heapq.heappop(events)
        time.sleep(max(0, origin + at / speed - time.time()))
        if (time.time() - origin) * speed - at > MOST_LATE_S:
            sys.exit(sh("tail /run/lab/slurmctld.log; scontrol ping", check=False) +
                     f"the lab fell behind its clock at second {at}: free the machine, or lower the speed")
        if what == "submit":
            submit(jobs[i], ids, speed)
        elif what == "give up":
            sh(f"scancel -t PENDING {ids.get(jobs[i]['name'], 0)}", check=False)
        else:
            folder = out / "snapshots" / str(int(START + (time.time() - origin) * speed))
            folder.mkdir(parents=True)
            for name, command in looks.items():
                (folder / f"{name}.txt").write_text(sh(command, check=False))
            if at > last and not sh("squeue -h"):
                return


def restore_lost_starts() -> None:
    """Slurm 22.05 drops a start that falls while the job's first record is on its way to the database.
    At the lab's speed that is 1 or 2 jobs in 100. Their batch steps hold the time and the nodes."""
    cluster = sh("sacctmgr -nP show cluster format=cluster").strip()
    sh(f"mariadb --no-defaults -S /run/mysql.sock slurm_acct_db -e 'update {cluster}_job_table j join {cluster}_step_table s "
       "using (job_db_inx) set j.time_start = s.time_start, j.nodelist = s.nodelist where j.time_start = 0 and j.nodes_alloc < 2'")


def inside(site: Path, jobs_file: Path, out: Path, speed: float) -> None:
    os.environ.update(PATH="/usr/sbin:/usr/bin:/sbin:/bin", TZ="UTC")
    jobs = list(csv.DictReader(jobs_file.open(), delimiter="\t"))
    nodes = configure(site, sorted({j["user"] for j in jobs}))
    start_database(site)
    origin = time.time() + SET_UP_S
    os.environ.update(WARP=f"{origin} {START} {speed}", LD_PRELOAD="/run/lab/warp.so")
    daemon("slurmctld -D")
    wait_for("scontrol show config")
    for node in nodes:
        daemon(f"slurmd -D -N {node}")
    wait_for(f"[ $(sinfo -hN -t idle -o '%N %t' | grep -v '\\*' | sort -u | wc -l) = {len(nodes)} ]")
    sh(f"sh -e {site}/setup.sh running")
    if time.time() > origin:
        sys.exit("set-up took too long: the machine is too busy")
    del os.environ["LD_PRELOAD"]
    play(jobs, out, origin, speed)
    time.sleep(3)
    restore_lost_starts()
    period = "start=2025-01-01 end=2025-06-01"
    dumps = {"jobs.sacct": f"SLURM_TIME_FORMAT=%s sacct -a -D -X -P --noconvert -S 2025-01-01 -E 2025-06-01 -o {FIELDS}",
             "config/qos.txt": "sacctmgr -P show qos", "config/associations.txt": "sacctmgr -P show assoc format=Cluster,Account,ParentName,"
             "User,Partition,Share,Priority,GrpJobs,GrpTRES,GrpSubmit,GrpWall,GrpTRESMins,GrpTRESRunMins,MaxJobs,MaxTRES,"
             "MaxSubmit,MaxWall,QOS,DefaultQOS", "config/reservations.txt": f"sacctmgr -P show reservation {period} "
             "format=Cluster,Name,TRES,Start,End,Nodenames,Flags,Associations", "events.txt": f"sacctmgr -P show event {period} "
             "format=Cluster,NodeName,Start,End,State,Reason", "sdiag.txt": "sdiag", "errors.log": "tail -n 200 /run/lab/slurmctld.log",
             "sacctmgr.cfg": "sacctmgr -Q dump $(sacctmgr -nP show cluster format=cluster) file=/run/lab/dump >/dev/null; cat /run/lab/dump"}
    (out / "config").mkdir()
    for name, command in dumps.items():
        (out / name).write_text(sh(command, check=False))
    shutil.copy(site / "slurm.conf", out / "config")


def main() -> None:
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    site, jobs, out = (Path(a).resolve() for a in sys.argv[1:4])
    if os.getpid() == 1:
        if not (worker := os.fork()):
            return inside(site, jobs, out, float(sys.argv[4]) if len(sys.argv) == 5 else 300)
        while (ended := os.wait())[0] != worker:  # reap orphans: each job's end scans all of /proc
            pass
        sys.exit(os.waitstatus_to_exitcode(ended[1]))
    lock = os.open("/tmp/slurm-lab.lock", os.O_CREAT | os.O_RDWR)
    fcntl.flock(lock, fcntl.LOCK_EX)  # one run at a time: several can starve a small machine
    os.set_inheritable(lock, True)
    out.mkdir(parents=True)
    namespaces = "unshare --net --mount --uts --ipc --pid --fork --kill-child --mount-proc".split()
    os.execvp("unshare", [*namespaces, sys.executable, *sys.argv])


if __name__ == "__main__":
    main()
