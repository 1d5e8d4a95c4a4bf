# A known truth: schedules a seeded workload by EASY backfilling and prints it as SWF. It shares
# nothing with qwatt's simulator. Set cpus, jobs, gap (mean seconds between submissions), and
# perhaps seed, cap (a user's most CPUs), fair (1 to serve those with least running first) and
# service (the last six hours of each period of so many seconds are an outage, drained for).
function draw() { state = state * 16807 % 2147483647; return state / 2147483647 }

function make_workload(    i, time, burst, who, width, length_s) {
    for (i = 1; i <= jobs; i++) {
        if (burst-- <= 0) {
            time += int(-gap * log(draw()))
            who = 1 + int(12 * draw() ^ 2)
            width = 2 ^ int(5 * draw())
            length_s = 600 * 24 ^ draw()
            burst = int(12 * draw() ^ 3)
        }
        submit[i] = time; user[i] = who; size[i] = width
        run[i] = int(length_s * (0.5 + draw())); limit[i] = 600 * int(length_s / 200 + 1)
    }
}

# Sets `shadow`, when the job can start, and `spare`, what it will leave free then.
function reserve(job,    k, room, next_end) {
    for (shadow = now; ; shadow = next_end) {
        room = free; next_end = 1e18
        for (k in running)
            if (start[k] + limit[k] <= shadow) room += size[k]
            else if (start[k] + limit[k] < next_end) next_end = start[k] + limit[k]
        if (room >= size[job]) break
    }
    spare = room - size[job]
}

function sort_queue(    k, at, job) {
    for (k = 2; k <= queued; k++) {
        job = queue[k]
        for (at = k; at > 1 && used[user[queue[at - 1]]] * jobs + queue[at - 1] > used[user[job]] * jobs + job; at--)
            queue[at] = queue[at - 1]
        queue[at] = job
    }
}

function next_service_end() { return service ? (int(now / service) + 1) * service : 1e18 }

function schedule(    k, job, kept, blocked, late) {
    if (fair) sort_queue()
    for (k = 1; k <= queued; k++) {
        job = queue[k]
        late = blocked && now + limit[job] > shadow
        if (cap && used[user[job]] + size[job] > cap || now + limit[job] > next_service_end() - 21600) {
            queue[++kept] = job
        } else if (size[job] <= free && (!late || size[job] <= spare)) {
            start[job] = now; running[job] = 1; free -= size[job]; used[user[job]] += size[job]
            if (late) spare -= size[job]
        } else {
            queue[++kept] = job
            if (!blocked++) reserve(job)
        }
    }
    queued = kept
}

BEGIN {
    state = 123456 + 7919 * seed
    make_workload()
    for (free = cpus; done < jobs; schedule()) {
        now = next_service_end()
        if (arrived < jobs && submit[arrived + 1] < now) now = submit[arrived + 1]
        for (job in running) if (start[job] + run[job] < now) now = start[job] + run[job]
        for (job in running)
            if (start[job] + run[job] <= now) {
                free += size[job]; used[user[job]] -= size[job]; delete running[job]; done++
            }
        while (arrived < jobs && submit[arrived + 1] <= now) queue[++queued] = ++arrived
    }
    print "; UnixStartTime: 1700000000\n; MaxProcs: " cpus
    for (job = 1; job <= jobs; job++)
        print job, submit[job], start[job] - submit[job], run[job], size[job], -1, -1, size[job],
            limit[job], -1, 1, user[job], 1, -1, 1, 1, -1, -1
}
