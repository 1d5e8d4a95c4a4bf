# A log of `jobs` whole-node jobs on one first-come queue, in a shape that strains a simulator.
#   shape=backlog   they arrive three times as fast as they can run, from very many users
#   shape=nodes     the cluster grows with the log, and jobs take up to 32 nodes
#   shape=years     they are spread over ten years
BEGIN {
    srand(1)
    nodes = shape == "nodes" ? jobs / 10 : 32
    users = shape == "backlog" ? jobs / 10 : 40
    widest = shape == "nodes" ? 32 : 1
    load = shape == "backlog" ? 3 : 0.9
    gap_s = shape == "years" ? 3650 * 86400 / jobs : 3600 * (widest + 1) / 2 / nodes / load
    now = 1735689600
    print "JobID|User|State|Submit|Start|End|TimelimitRaw|NNodes|NCPUS|NodeList"
    for (id = 1; id <= jobs; id++) {
        now -= gap_s * log(1 - rand())
        run_s = 60 + int(7080 * rand())
        width = 1 + int(widest * rand())
        # Nodes are taken in turn, so a job waits for the next few of them.
        start = start > int(now) ? start : int(now)
        for (k = 0; k < width; k++) if (free_at[(turn + k) % nodes] > start) start = free_at[(turn + k) % nodes]
        list = ""
        for (k = 0; k < width; k++) {
            free_at[turn % nodes] = start + run_s
            list = list (k ? "," : "") "n" turn++ % nodes
        }
        printf "%d|u%d|COMPLETED|%d|%d|%d|%d|%d|%d|%s\n", id, users * rand(), now, start, start + run_s,
            120 * (1 + int(4 * rand())), width, 16 * width, list
    }
}
