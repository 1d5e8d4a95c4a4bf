/* Energy against arithmetic: shares that add up, and the power line that readings were made from.
 */
#include "model/energy/energy.h"
#include "model/energy/power_fit.h"

#include "base/util/random.h"
#include "tests/unit/support.h"

enum { NODES = 4, MOST_JOBS = 400, SPAN_S = 20000, EPOCH = 1740787200 };

struct planned {
    int first_node, nodes, start, end, cpus, gpus; /* resources on each node */
};

struct schedule {
    struct planned jobs[MOST_JOBS];
    int count;
    int cpus[NODES][SPAN_S], gpus[NODES][SPAN_S]; /* held, second by second */
};

/* Starts fall on a coarse grid, so that many jobs arrive and leave in the same second. */
static struct schedule *plan(uint64_t seed, int count, bool with_gpus)
{
    struct random random = random_stream(seed, 0);
    struct schedule *schedule = xcalloc(1, sizeof(*schedule));
    for (; schedule->count < count; schedule->count++) {
        struct planned *job = &schedule->jobs[schedule->count];
        job->first_node = (int)random_below(&random, NODES);
        job->nodes = 1 + (int)random_below(&random, NODES - job->first_node);
        job->start = 50 * (int)random_below(&random, (SPAN_S - 500) / 50);
        job->end = job->start + 50 * (1 + (int)random_below(&random, 8));
        job->cpus = 1 + (int)random_below(&random, 16);
        job->gpus = with_gpus ? (int)random_below(&random, 3) : 0;
        for (int node = job->first_node; node < job->first_node + job->nodes; node++) {
            for (int second = job->start; second < job->end; second++) {
                schedule->cpus[node][second] += job->cpus;
                schedule->gpus[node][second] += job->gpus;
            }
        }
    }
    return schedule;
}

/* As Slurm would log it: each job reads the whole of its nodes. Every `blank`th has no reading. */
static void load(struct fixture *fixture, const struct schedule *schedule, struct power_line line,
                 int blank)
{
    struct strbuf log = {0};
    strbuf_adds(&log, "JobID|State|Submit|Start|End|AllocTRES|NodeList|ConsumedEnergyRaw\n");
    for (int i = 0; i < schedule->count; i++) {
        const struct planned *job = &schedule->jobs[i];
        double joules = 0;
        for (int node = job->first_node; node < job->first_node + job->nodes; node++)
            for (int at = job->start; at < job->end; at++)
                joules += power_line_at(
                    line, (struct node_load){schedule->cpus[node][at], schedule->gpus[node][at]});
        strbuf_addf(&log, "%d|FAILED|%d|%d|%d|cpu=%d,gres/gpu=%d,node=%d|n[%d-%d]|%.0f\n", i + 1,
                    EPOCH + job->start, EPOCH + job->start, EPOCH + job->end,
                    job->cpus * job->nodes, job->gpus * job->nodes, job->nodes, job->first_node,
                    job->first_node + job->nodes - 1, i % blank == blank - 1 ? 0 : joules);
    }
    fixture_load(fixture, (const char *const[]){log.data, NULL});
    strbuf_release(&log);
}

/* Second by second, by 10 W a CPU and 250 W a GPU. */
static double own_joules(const struct schedule *schedule, const struct planned *job, double watts)
{
    double joules = 0;
    for (int node = job->first_node; node < job->first_node + job->nodes; node++)
        for (int at = job->start; at < job->end; at++)
            joules += watts * (10 * job->cpus + 250 * job->gpus) /
                      (10 * schedule->cpus[node][at] + 250 * schedule->gpus[node][at]);
    return joules;
}

TEST(shares_add_up_to_the_nodes_energy_on_random_schedules)
{
    for (int seed = 0; seed < 24; seed++) {
        struct schedule *schedule = plan(seed, 20 + 15 * seed, seed % 2);
        struct fixture fixture;
        double shared_j = 0, busy_s = 0;
        load(&fixture, schedule, (struct power_line){.base_w = 300}, seed % 3 ? MOST_JOBS + 1 : 5);
        const struct job_energy *energies = energy_of(&fixture.data);
        assert_int_equal(fixture.data.count, schedule->count);
        for (size_t i = 0; i < fixture.data.count; i++) {
            const struct planned *job =
                &schedule->jobs[strtol(fixture.data.jobs[i].id, NULL, 10) - 1];
            assert_near(energies[i].joules / own_joules(schedule, job, 300), 1, 1e-6);
            shared_j += energies[i].joules;
        }
        for (int node = 0; node < NODES; node++)
            for (int at = 0; at < SPAN_S; at++)
                busy_s += schedule->cpus[node][at] > 0;
        assert_near(shared_j / (300 * busy_s), 1, 1e-6);
        fixture_release(&fixture);
        free(schedule);
    }
}

TEST(idle_power_and_unseen_jobs_follow_from_the_readings)
{
    struct schedule *schedule = plan(1, MOST_JOBS, true);
    struct fixture fixture;
    load(&fixture, schedule, (struct power_line){.base_w = 120, .core_w = 7, .card_w = 200}, 5);
    const struct cluster *cluster = cluster_of(&fixture.data);
    for (size_t i = 0; i < NODES; i++) {
        assert_near(node_idle_w(&fixture.data, &cluster->nodes.items[i]), 120, 1e-3);
        assert_int_equal(node_idle_basis(&fixture.data, &cluster->nodes.items[i]), IDLE_FITTED);
    }
    struct estimator_error trial = estimator_errors(&fixture.data)[ESTIMATOR_NODE_TYPE];
    assert_near(trial.jobs, MOST_JOBS * 0.8, 0);
    assert_near(trial.missed_j / trial.metered_j, 0, 1e-6);
    fixture_release(&fixture);
    free(schedule);
}

TEST(a_mig_slice_is_its_part_of_a_card)
{
    assert_near(gpu_type_cards("a100_1g.10gb"), 1 / 7.0, 1e-12);
    assert_near(gpu_type_cards("3g.40gb"), 3 / 7.0, 1e-12);
    assert_near(gpu_type_cards("nvidia_a30_2g.12gb"), 0.5, 1e-12);
    assert_near(gpu_type_cards("a100_80gb"), 1, 0);
    assert_near(gpu_type_cards("v100_32g"), 1, 0);
    assert_near(gpu_type_cards(""), 1, 0);
}

RUN_TESTS(CASE(shares_add_up_to_the_nodes_energy_on_random_schedules),
          CASE(idle_power_and_unseen_jobs_follow_from_the_readings),
          CASE(a_mig_slice_is_its_part_of_a_card))
