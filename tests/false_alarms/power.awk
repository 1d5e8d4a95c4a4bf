# Three weeks of a cluster with three types of node, each of which holds two jobs. It writes the files
# log, slurm.conf, room.csv (the power of everything, with noise), nodes.csv and truth (each account's
# kWh: what its jobs added, and their part of their nodes' idle power).
function start_job(slot, node,    type, run, use, cpu) {
    type = type_of[node]; account[slot] = type == 3 ? 4 + below(2) : below(type == 2 ? 2 : 5)
    run = STEP * (1 + int(36 * exp(0.9 * normal()))); ends[slot] = now + run
    use = (0.95 - 0.15 * account[slot]) * (0.8 + 0.2 * uniform()); cpu = int(cores[type] / 2 * use * run)
    watts[slot] = (core_w[type] * cores[type] / 2 * use + (type == 3) * 2 * 220) * exp(0.15 * normal())
    if (ends[slot] > LAST) ends[slot] = now
    else printf "%d|u%d|a%d|p%d|COMPLETED|%d|%d|%d|cpu=%d,mem=1G,node=1%s|%s|%d-%02d:%02d:%02d\n", ++id, account[slot],
        account[slot], type, EPOCH + now, EPOCH + now, EPOCH + now + run, cores[type] / 2, type == 3 ? ",gres/gpu=2" : "",
        name[node], cpu / DAY, cpu % DAY / HOUR, cpu % HOUR / 60, cpu % 60 >"log"
}

function node_power(node,    slot, jobs, sum) {
    for (slot = 2 * node; slot < 2 * node + 2; slot++) {
        if (ends[slot] <= now && uniform() < demand[type_of[node]]) start_job(slot, node)
        jobs += ends[slot] > now
    }
    for (slot = 2 * node; slot < 2 * node + 2; slot++) {
        if (ends[slot] <= now) continue
        sum += watts[slot]
        kwh[account[slot]] += (watts[slot] + idle_w[type_of[node]] / jobs) * STEP / 3.6e6
    }
    return sum + idle_w[type_of[node]]
}

BEGIN {
    STEP = 300; LAST = 21 * DAY
    split("32 96 32", cores); split("110 290 420", idle_w); split("6.5 3.5 4", core_w); split("c m g", prefix)
    print "JobID|User|Account|Partition|State|Submit|Start|End|AllocTRES|NodeList|TotalCPU" >"log"
    print "NodeName=c[00-15] CPUs=32 RealMemory=128000\nNodeName=m[16-19] CPUs=96 RealMemory=1000000" >"slurm.conf"
    print "NodeName=g[20-23] CPUs=32 RealMemory=256000 Gres=gpu:4" >"slurm.conf"
    print "time,room_kw" >"room.csv"
    print "time,node,energy_j" >"nodes.csv"
    for (node = 0; node < 24; node++) name[node] = sprintf("%s%02d", prefix[type_of[node] = node < 16 ? 1 : node < 20 ? 2 : 3], node)
    for (now = 0; now <= LAST; now += STEP) {
        for (type = 1; now % (12 * HOUR) == 0 && type <= 3; type++) demand[type] = 0.03 * exp(normal())
        for (node = room = 0; node < 24; node++) {
            printf "%d,%s,%.0f\n", EPOCH + now, name[node], counter[node] >"nodes.csv"
            power = node_power(node); room += power; counter[node] += power * STEP
        }
        printf "%d,%.3f\n", EPOCH + now + STEP / 2, (room + 150) * (1 + 0.01 * normal()) / 1000 >"room.csv"
    }
    for (k = 0; k < 6; k++) print "a" k, kwh[k] >"truth"
}
