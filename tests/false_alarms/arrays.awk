# Ten partitions of `count` submissions each, of which a quarter have up to 80 jobs. Each submission's
# wait, watts and failure are drawn once, for all its jobs.
#   kind=arrays   the jobs of a submission are an array
#   kind=bursts   they have ids of their own, and come a second apart
#   planted=1     submissions of over 8 GB wait longer, draw more power and fail more often
BEGIN {
    print "JobID|User|Partition|State|Submit|Start|End|NCPUS|NNodes|ReqMem|TimelimitRaw|ConsumedEnergyRaw"
    for (partition = 0; partition < 10; partition++) {
        now = EPOCH
        for (n = 0; n < count; n++) {
            now += int(-2 * HOUR * log(uniform()))
            user = below(12); gb = 2 ^ (1 + below(6)); cpus = 2 ^ below(4); limit = 1440 * (1 + below(4))
            effect = planted && gb > 8
            wait = exp(5 + 1.5 * normal()) + 2 * HOUR * effect
            watts = exp(5 + 0.3 * normal() + 0.8 * effect)
            state_name = uniform() < (planted ? (effect ? 0.8 : 0.05) : 0.25) ? "FAILED" : "COMPLETED"
            length_s = 120 + exp(7.5 + 0.7 * normal())
            jobs = uniform() < 0.75 ? 1 : 2 + int(79 * uniform() ^ 2)
            id++
            for (task = 0; task < jobs; task++) {
                submit = now + (kind == "bursts" ? task : 0)
                start = submit + int(wait * (0.95 + 0.1 * uniform()))
                run = int(length_s * (0.95 + 0.1 * uniform()))
                printf "%s|u%d|p%d|%s|%d|%d|%d|%d|1|%dG|%d|%d\n", kind == "bursts" ? id++ : id "_" task,
                    user, partition, state_name, submit, start, start + run, cpus, gb, limit, watts * run
            }
        }
    }
}
