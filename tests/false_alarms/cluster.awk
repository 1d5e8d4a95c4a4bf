# A first-come queue on `nodes` of 4 slots, for `days` at a share `busy` of their capacity. A job takes
# the first free slot, and a submission fails as a whole, at its user's own rate.
#   fault=outage    four times, for up to an hour, every job that starts fails at once
#   fault=flaky     the same for 4 in 5 of those jobs
#   fault=licence   the same for the jobs of a third of the users
#   fault=crash     four times, every running job fails
#   fault=node      n05 fails a fifth of its jobs
#   fault=hole      for four hours, n05 fails every job at once
#   drift=1         demand and the users' rates of failure wander from week to week
#   change=DAY      from that day on, there are half as many nodes again
#   named=1         jobs have names and energy, and one that is doomed fails at any point of its run
# With named=1, these begin six days before the end:
#   plant=loop      u7's job "retry" fails eight times in a row
#   plant=node      n05 fails half of its jobs
#   plant=waits     for four days, half of the nodes take no job
#   plant=waster    30 different jobs of u3 fail, after 12 hours each
#   plant=meter     n08 to n11 read no energy
function in_outage(time,    k) {
    for (k = 0; k < 4; k++) if (time >= outage[k] && time < outage[k] + outage_s[k]) return 1
    return 0
}

function planted(what) { return plant == what && clock >= (days - 6) * DAY }

function print_job(user, name, failed, submit, start, run, node) {
    printf "%d|u%d|batch|%s|%d|%d|%d|4|n%02d|3-00:00:00", ++id, user, failed ? "FAILED" : "COMPLETED",
        EPOCH + submit, EPOCH + start, EPOCH + start + run, node
    if (named)
        printf "|%s|%s", name, (uniform() < 0.03 || (planted("meter") && int(node / 4) == 2)) ? "" : 300 * run
    print ""
}

function first_free_slot(    slot, soonest, slots) {
    slots = change && clock >= change * DAY ? 6 * nodes : 4 * nodes
    if (planted("waits") && clock < (days - 2) * DAY) slots /= 2
    for (slot = soonest = 0; slot < slots; slot++) {
        if (free_at[slot] <= clock) return slot
        if (free_at[slot] < free_at[soonest]) soonest = slot
    }
    clock = free_at[soonest]
    return soonest
}

function place_job(    slot, node, failed, run, k) {
    if (clock < now) clock = now
    slot = first_free_slot(); node = int(slot / 4)
    failed = doomed
    if (in_outage(clock) && (fault == "outage" || (fault == "flaky" && uniform() < 0.8) ||
        (fault == "licence" && user % 3 == 0))) failed = 1
    if (node == 5 && ((fault == "node" && uniform() < 0.2) ||
        (fault == "hole" && clock >= outage[0] && clock < outage[0] + 4 * HOUR))) failed = 1
    run = failed ? 5 + below(20) : 60 + int(length_s * (0.9 + 0.2 * uniform()))
    if (named && doomed) run = 5 + int(length_s * uniform())
    if (node == 5 && planted("node") && uniform() < 0.5) { failed = 1; run = 5 + below(20) }
    for (k = 0; fault == "crash" && k < 4; k++)
        if (clock < outage[k] && clock + run > outage[k]) { run = outage[k] - clock + below(30); failed = 1 }
    free_at[slot] = clock + run
    print_job(user, name, failed, now, clock, run, node)
}

BEGIN {
    print "JobID|User|Partition|State|Submit|Start|End|NCPUS|NodeList|Timelimit" (named ? "|JobName|ConsumedEnergyRaw" : "")
    for (user = 0; user < 30; user++) rate[user] = 0.25 * uniform() ^ 2
    for (k = 0; k < 4; k++) { outage[k] = int((2 + (days - 4) * uniform()) * DAY); outage_s[k] = 600 + below(3000) }
    # A submission has 3.2 jobs of 2.75 hours on average, and 92% of them do not fail at once.
    gap = 3.2 * 2.75 * HOUR * 0.92 / (4 * nodes * busy)
    while ((now += int(-gap * exp(-demand) * log(uniform()))) < days * DAY) {
        for (; drift && day < int(now / DAY); day++) {
            demand = 0.95 * demand + 0.04 * normal()
            trouble = 0.95 * trouble + 0.2 * normal()
        }
        user = below(30); doomed = uniform() < rate[user] * exp(trouble); length_s = 2 * HOUR * exp(0.8 * normal())
        if (named) name = "work" below(3)
        for (jobs = uniform() < 0.8 ? 1 : 2 + below(21); jobs > 0; jobs--) place_job()
    }
    for (k = 0; k < 30; k++) {
        at = (days - 6) * DAY + k * 4 * HOUR
        if (plant == "loop" && k < 8) print_job(7, "retry", 1, at, at, HOUR, below(nodes))
        if (plant == "waster") print_job(3, sprintf("%c%c", 97 + k % 26, 97 + int(k / 26)), 1, at, at, 12 * HOUR, below(nodes))
    }
}
