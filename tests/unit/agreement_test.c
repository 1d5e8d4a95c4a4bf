/* The tables must agree with each other, and with arithmetic, on generated clusters. */
#include "base/util/random.h"
#include "report/analysis.h"
#include "tests/unit/support.h"

/* Time goes in slots of ten minutes. Nodes 0 to 3 are in partition a, and 2 to 5 in partition b. */
enum { SLOT_S = 600, SLOTS = 432, EPOCH = 1740787200, SEEDS = 16, TRIES = 260 };
enum { CLUSTERS = 2, NODES = 6, NODE_W = 300 };

/* What really happened, in hours. */
struct truth {
    int clusters;
    bool described, has_events, has_reasons;
    int size[CLUSTERS][NODES], used[CLUSTERS][NODES][SLOTS];
    bool down[CLUSTERS][NODES][SLOTS];
    double cpus, cpu_hours, queued_hours, idle_hours, down_hours, busy_hours;
    struct fixture fixture;
};

struct planned {
    int cluster, first_node, nodes, cpus, submit, eligible, start, end;
    char partition;
};

static int below(struct random *random, int count)
{
    return (int)random_below(random, (uint32_t)count);
}

/* Takes the job's CPUs, if its nodes are up and have them free throughout. */
static bool allocate(struct truth *truth, const struct planned *job)
{
    for (int pass = 0; pass < 2; pass++) {
        for (int node = job->first_node; node < job->first_node + job->nodes; node++) {
            for (int at = job->start; at < job->end; at++) {
                int *used = &truth->used[job->cluster][node][at];
                if (pass)
                    *used += job->cpus;
                else if (truth->down[job->cluster][node][at] ||
                         *used + job->cpus > truth->size[job->cluster][node])
                    return false;
            }
        }
    }
    return true;
}

/* Each node is full in the first slot and the last, so that the log shows its size. */
static size_t plan_jobs(struct truth *truth, struct random *random, struct planned *jobs)
{
    size_t count = 0;
    for (int i = 0; i < 2 * truth->clusters * NODES; i++) {
        int cluster = i / (2 * NODES), node = i / 2 % NODES, at = i % 2 * (SLOTS - 1);
        jobs[count] = (struct planned){cluster, node, 1,      truth->size[cluster][node], at,
                                       at,      at,   at + 1, node < 4 ? 'a' : 'b'};
        count += allocate(truth, &jobs[count]);
    }
    for (int i = 0; i < TRIES; i++) {
        struct planned job = {.cluster = below(random, truth->clusters),
                              .partition = "ab"[below(random, 2)]};
        job.nodes = 1 + below(random, 2);
        job.first_node = (job.partition == 'b' ? 2 : 0) + below(random, 5 - job.nodes);
        job.cpus = 1 + below(random, 8);
        job.submit = below(random, SLOTS - 60);
        job.eligible = job.submit + below(random, 3);
        job.start = job.eligible + below(random, 20);
        job.end = job.start + 1 + below(random, 30);
        jobs[count] = job;
        count += allocate(truth, &job);
    }
    return count;
}

/* As Slurm would log it: each job reads the meters of its whole nodes. */
static void write_job(struct truth *truth, const struct planned *job, size_t id, struct strbuf *log)
{
    double joules = (double)NODE_W * job->nodes * (job->end - job->start) * SLOT_S;
    strbuf_addf(log, "%zu|c%d|u%zu|p%zu|%c|%s|%d|%d|%d|%d|%d|%d|c%dn[%d-%d]|%.0f%s\n", id + 1,
                job->cluster, id % 5, id % 3, job->partition, id % 4 ? "COMPLETED" : "FAILED",
                EPOCH + job->submit * SLOT_S, EPOCH + job->eligible * SLOT_S,
                EPOCH + job->start * SLOT_S, EPOCH + job->end * SLOT_S, job->cpus * job->nodes,
                job->nodes, job->cluster, job->first_node, job->first_node + job->nodes - 1, joules,
                !truth->has_reasons ? ""
                : id % 7            ? "|None"
                                    : "|QOSMaxJobsPerUserLimit");
    truth->cpu_hours += job->cpus * job->nodes * (job->end - job->start) * SLOT_S / HOUR_S;
    truth->queued_hours += (job->start - job->submit) * SLOT_S / HOUR_S;
}

static void plan_nodes(struct truth *truth, struct random *random, struct strbuf *confs,
                       struct strbuf *events)
{
    strbuf_adds(events, "Cluster|NodeName|Start|End|State\n");
    for (int cluster = 0; cluster < truth->clusters; cluster++) {
        strbuf_addf(
            &confs[cluster],
            "ClusterName=c%d\nPartitionName=a Nodes=c%dn[0-3]\nPartitionName=b Nodes=c%dn[2-5]\n",
            cluster, cluster, cluster);
        for (int node = 0; node < NODES; node++) {
            int from = 1 + below(random, SLOTS - 50), to = from + 1 + below(random, 40);
            truth->cpus += truth->size[cluster][node] = 8 << below(random, 2);
            strbuf_addf(&confs[cluster], "NodeName=c%dn%d CPUs=%d\n", cluster, node,
                        truth->size[cluster][node]);
            strbuf_addf(events, "c%d|c%dn%d|%d|%d|DOWN\n", cluster, cluster, node,
                        EPOCH + from * SLOT_S, EPOCH + to * SLOT_S);
            for (int at = from; at < to; at++)
                truth->down[cluster][node][at] = truth->has_events;
        }
    }
}

/* The seed's low bits choose what is described, so that every combination comes up. */
static struct truth *generate(uint64_t seed)
{
    struct random random = random_stream(seed, 0);
    struct truth *truth = xmalloc(1, sizeof(*truth));
    struct planned jobs[TRIES + 2 * CLUSTERS * NODES];
    struct strbuf log = {0}, events = {0}, confs[CLUSTERS] = {{0}};
    *truth = (struct truth){1 + (int)(seed & 1), seed & 2, seed & 4, .has_reasons = seed & 8};
    plan_nodes(truth, &random, confs, &events);
    strbuf_addf(&log,
                "JobID|Cluster|User|Account|Partition|State|Submit|Eligible|Start|End|NCPUS|NNodes|"
                "NodeList|ConsumedEnergyRaw%s\n",
                truth->has_reasons ? "|Reason" : "");
    for (size_t i = 0, count = plan_jobs(truth, &random, jobs); i < count; i++)
        write_job(truth, &jobs[i], i, &log);
    for (int i = 0; i < truth->clusters * NODES * SLOTS; i++) {
        int cluster = i / (NODES * SLOTS), node = i / SLOTS % NODES,
            used = truth->used[cluster][node][i % SLOTS];
        bool down = truth->down[cluster][node][i % SLOTS];
        *(used   ? &truth->busy_hours
          : down ? &truth->down_hours
                 : &truth->idle_hours) += SLOT_S / HOUR_S;
    }
    const char *texts[CLUSTERS + 3] = {log.data}, **next = texts + 1;
    for (int i = 0; i < truth->clusters && truth->described; i++)
        *next++ = confs[i].data;
    *next = truth->has_events ? events.data : NULL;
    fixture_load(&truth->fixture, texts);
    strbuf_release(&log);
    strbuf_release(&events);
    for (int i = 0; i < CLUSTERS; i++)
        strbuf_release(&confs[i]);
    return truth;
}

static struct table show(const struct truth *truth, const char *name, const char *by)
{
    const struct request three_days = {.since = "2025-03-01", .until = "2025-03-04"};
    struct error error;
    struct query query;
    struct table table = {0};
    if (query_init(&query, &truth->fixture.data, &three_days, &error) ||
        analysis_run(analysis_find(name, &error), &query, by, &table, &error))
        fail_msg("%s: %s", name, error.message);
    query_release(&query);
    return table;
}

static double sum_of(const struct truth *truth, const char *name, const char *by,
                     const char *column)
{
    struct table table = show(truth, name, by);
    double sum = table_sum(&table, column);
    table_release(&table);
    return sum;
}

static void on_every_cluster(void (*check)(const struct truth *truth))
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct truth *truth = generate(seed);
        check(truth);
        fixture_release(&truth->fixture);
        free(truth);
    }
}

#define PROPERTY(name)                                   \
    static void check_##name(const struct truth *truth); \
    TEST(name)                                           \
    {                                                    \
        on_every_cluster(check_##name);                  \
    }                                                    \
    static void check_##name(const struct truth *truth)

static const char *const keys[] = {"none",    "partition", "user",
                                   "account", "state",     "cluster",
                                   "day",     "node",      "cluster,partition,day"};
static const double period_hours = SLOTS * SLOT_S / HOUR_S;

PROPERTY(hours_by_any_key_sum_to_the_total)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        assert_near(sum_of(truth, "usage", keys[i], "cpu_hours"), truth->cpu_hours, 1e-6);
        assert_near(sum_of(truth, "cluster-usage", keys[i], "cpu_hours"),
                    list_has("none,day", ',', span_of(keys[i])) ? truth->cpu_hours
                                                                : truth->cpus * period_hours,
                    1e-6);
    }
}

PROPERTY(used_and_idle_and_down_make_the_capacity)
{
    struct table nodes = show(truth, "nodes", NULL);
    double idle_hours = 0, down_hours = 0, cpu_hours = 0;
    for (size_t row = 0; row < table_rows(&nodes); row++) {
        double down = or_else(table_number_at(&nodes, row, "down_share"), 0);
        down_hours += down * period_hours;
        idle_hours += table_number_at(&nodes, row, "idle_share") * (1 - down) * period_hours;
        cpu_hours += table_number_at(&nodes, row, "cpu_share") *
                     table_number_at(&nodes, row, "cpus") * period_hours;
    }
    assert_near(truth->busy_hours + idle_hours + down_hours,
                (double)table_rows(&nodes) * period_hours, 1e-6);
    assert_near(down_hours, truth->down_hours, 1e-6);
    assert_near(cpu_hours, truth->cpu_hours, 1e-6);
    table_release(&nodes);
}

PROPERTY(every_table_has_the_same_idle_time_and_size)
{
    assert_near(sum_of(truth, "idle-energy", NULL, "idle_hours"), truth->idle_hours, 1e-6);
    assert_near(sum_of(truth, "idle-while-waiting", "none", "idle_node_hours"), truth->idle_hours,
                1e-6);
    assert_near(sum_of(truth, "idle-while-waiting", "cluster", "idle_node_hours"),
                truth->idle_hours, 1e-6);
    assert_near(sum_of(truth, "nodes", NULL, "cpus"), truth->cpus, 0);
    assert_near(sum_of(truth, "demand", "cluster", "cpus"), truth->cpus, 0);
    assert_near(sum_of(truth, "demand", "none", "cpu_share"),
                truth->cpu_hours / truth->cpus / period_hours, 1e-9);
}

PROPERTY(causes_of_waiting_sum_to_the_waiting)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(keys[i], "node") != 0)
            assert_near(sum_of(truth, "wait-causes", keys[i], "waiting_hours"), truth->queued_hours,
                        1e-6);
}

/* Jobs that share a node each report all of its energy, but together they used it once. */
PROPERTY(nobody_has_more_energy_than_the_meters)
{
    double metered_kwh = truth->busy_hours * NODE_W / 1000;
    assert_true(sum_of(truth, "energy", "none", "reported_kwh") > 1.2 * metered_kwh);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        double kwh = sum_of(truth, "energy", keys[i], "energy_kwh");
        assert_near(kwh, metered_kwh, 1e-6 * metered_kwh);
        assert_true(sum_of(truth, "energy", keys[i], "wasted_kwh") < kwh);
    }
    struct table jobs = show(truth, "jobs", NULL);
    for (size_t row = 0; row < table_rows(&jobs); row++)
        assert_true(table_number_at(&jobs, row, "energy_j") <=
                    table_number_at(&jobs, row, "energy_reported_j"));
    table_release(&jobs);
}

RUN_TESTS(CASE(hours_by_any_key_sum_to_the_total), CASE(used_and_idle_and_down_make_the_capacity),
          CASE(every_table_has_the_same_idle_time_and_size),
          CASE(causes_of_waiting_sum_to_the_waiting), CASE(nobody_has_more_energy_than_the_meters))
