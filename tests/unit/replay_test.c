/* What must hold of any replay, on random clusters, workloads and scenarios. */
#include "base/util/random.h"
#include "model/replay/calibrate/replay.h"
#include "model/replay/scenario/scenario.h"
#include "tests/unit/support.h"

enum { JOBS = 400, SEEDS = 12 };

static const char conf[] = "ClusterName=x\n"
                           "NodeName=c[1-4] CPUs=8 RealMemory=16384\n"
                           "NodeName=g1 CPUs=8 RealMemory=65536 Gres=gpu:a:2\n"
                           "NodeName=g2 CPUs=4 RealMemory=65536 Gres=gpu:a:1,gpu:b:2\n"
                           "PartitionName=cpu Nodes=c[1-4],g1\n"
                           "PartitionName=gpu Nodes=g[1-2] PriorityTier=2\n";

static const char *const changes[] = {
    "backfill=off",     "max_time=20m",     "demand=+50%",
    "nodes=+2",         "user_cpus=32",     "priority.fairshare=9000",
    "time_request=1.1", "backfill.depth=3", "hours=6-22",
    "power_down=5m",    "exclusive=yes",    "partition.cpu.merge=gpu"};
enum { CHANGES_FOR_POOLS = 9 };

/* Every job is recorded as starting `wait_s` late. */
static void write_log(struct strbuf *log, uint64_t seed, int wait_s)
{
    struct random random = random_stream(seed, 0);
    strbuf_adds(
        log, "JobID|User|Partition|State|Submit|Start|ElapsedRaw|TimelimitRaw|ReqTRES|AllocTRES\n");
    for (unsigned i = 1, time = 1735689600; i <= JOBS; i++, time += random_below(&random, 300)) {
        bool gpu = !random_below(&random, 4);
        unsigned nodes = gpu ? 1 : 1 + random_below(&random, 3),
                 run_s = random_below(&random, 3000);
        unsigned user = random_below(&random, 5),
                 minutes = run_s / 60 + 1 + random_below(&random, 90);
        unsigned cpus = nodes + random_below(&random, 3 * nodes),
                 gb = 1 + random_below(&random, 12);
        unsigned least = random_below(&random, 2) ? nodes : 1, gpus = 1 + random_below(&random, 2);
        strbuf_addf(log, "%u|u%u|%s|COMPLETED|%u|%u|%u|%u|node=%u|node=%u,cpu=%u,mem=%uG", i, user,
                    gpu ? "gpu" : "cpu", time, time + (unsigned)wait_s, run_s, minutes, least,
                    nodes, cpus, gb * nodes);
        if (gpu)
            strbuf_addf(log, ",gres/gpu=%u,gres/gpu:%c=%u", gpus, "ab"[i % 2], gpus);
        strbuf_addc(log, '\n');
    }
}

static void check_allocations(const struct workload *workload, const struct cluster *cluster,
                              const struct evaluation *result)
{
    double *cpu_s = xcalloc(workload->jobs.count, sizeof(*cpu_s));
    EACH (one, result->allocations) {
        union resources sum = {{0}};
        EACH (other, result->allocations)
            if (other->unit == one->unit && other->from <= one->from && one->from < other->to)
                resources_add(&sum, &other->held, 1);
        const struct sim_job *job = &workload->jobs.items[one->job];
        assert_true(one->from >= job->ready);
        cpu_s[one->job] += one->held.cpus * (one->to - one->from);
        if (!cluster->on_nodes) {
            assert_true(sum.cpus <= cluster->pools.items[one->unit].size);
            continue;
        }
        const struct node *node = &cluster->nodes.items[one->unit];
        name_id type = sim_job_request(workload, job)->gpu_type;
        assert_true(sum.cpus <= node->cpus && sum.mem_bytes <= node->mem_bytes);
        assert_true(sum.gpus <= node_gpus(node, ""));
        assert_true(one->held.gpus <= node_gpus(node, dataset_name(cluster->data, type)));
    }
    EACH (job, workload->jobs)
        assert_true(cpu_s[job - workload->jobs.items] >=
                    job->run_s * sim_job_request(workload, job)->amount.cpus);
    free(cpu_s);
}

/* A generated log, with the workload and the cluster that it states. */
struct subject {
    struct fixture fixture;
    struct workload workload;
    const struct cluster *cluster;
};

static void subject_init(struct subject *subject, uint64_t seed, int wait_s, bool on_nodes)
{
    struct strbuf log = {0};
    struct error error;
    write_log(&log, seed, wait_s);
    fixture_load(&subject->fixture, (const char *const[]){log.data, on_nodes ? conf : NULL, NULL});
    subject->cluster = cluster_of(&subject->fixture.data);
    assert_int_equal(subject->cluster->on_nodes, on_nodes);
    assert_int_equal(workload_build(&subject->workload, subject->cluster, MISSING, &error), 0);
    strbuf_release(&log);
}

static void subject_release(struct subject *subject)
{
    workload_release(&subject->workload);
    fixture_release(&subject->fixture);
}

static void check_random_scenarios(bool on_nodes)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct subject subject;
        struct error error;
        struct scenarios scenarios = {0};
        struct cluster cluster;
        subject_init(&subject, seed, 0, on_nodes);
        struct random random = random_stream(seed, 1);
        for (size_t i = 0; i < (on_nodes ? COUNT_OF(changes) : CHANGES_FOR_POOLS); i++)
            if (!random_below(&random, 3))
                assert_int_equal(scenarios_add_change(&scenarios, changes[i], &error), 0);
        cluster_copy(&cluster, &replay_of(&subject.fixture.data, INFINITY, &error)->cluster);
        EACH (scenario, scenarios.all)
            assert_int_equal(scenario_apply(scenario, &subject.workload, &cluster, &error), 0);
        subject.workload.record_allocations = true;
        struct evaluation result = evaluate(&subject.workload, &cluster, 0, NULL);
        check_allocations(&subject.workload, &cluster, &result);
        evaluation_release(&result);
        cluster_release(&cluster);
        scenarios_release(&scenarios);
        subject_release(&subject);
    }
}

TEST(no_node_is_oversubscribed_and_no_job_starts_early_or_is_lost)
{
    check_random_scenarios(true);
}

TEST(nor_is_any_pool)
{
    check_random_scenarios(false);
}

TEST(recorded_starts_do_not_reach_the_simulator)
{
    struct evaluation results[2];
    for (int late = 0; late < 2; late++) {
        struct subject subject;
        subject_init(&subject, 1, late * 5000, true);
        results[late] = evaluate(&subject.workload, subject.cluster, 0, NULL);
        subject_release(&subject);
    }
    assert_memory_equal(results[0].waits_s, results[1].waits_s, JOBS * sizeof(float));
    evaluation_release(&results[0]);
    evaluation_release(&results[1]);
}

TEST(simulations_on_several_threads_give_what_each_gives_alone)
{
    enum { RUNS = 8 };
    struct subject subject;
    struct evaluation together[RUNS];
    subject_init(&subject, 2, 0, true);
#pragma omp parallel for num_threads(4)
    for (int run = 0; run < RUNS; run++)
        together[run] = evaluate(&subject.workload, subject.cluster, (uint64_t)run, NULL);
    assert_memory_not_equal(together[0].waits_s, together[1].waits_s, JOBS * sizeof(float));
    for (int run = 0; run < RUNS; run++) {
        struct evaluation alone = evaluate(&subject.workload, subject.cluster, (uint64_t)run, NULL);
        assert_memory_equal(alone.waits_s, together[run].waits_s, JOBS * sizeof(float));
        evaluation_release(&alone);
        evaluation_release(&together[run]);
    }
    subject_release(&subject);
}

TEST(a_cancelled_simulation_says_so_and_gives_no_waits)
{
    struct subject subject;
    subject_init(&subject, 3, 0, true);
    for (int cancelled = 0; cancelled < 2; cancelled++) {
        _Atomic bool cancel = cancelled;
        struct evaluation result = evaluate(&subject.workload, subject.cluster, 0, &cancel);
        assert_int_equal(result.cancelled, cancelled);
        for (size_t i = 0; i < JOBS; i++)
            assert_int_equal(known(result.waits_s[i]), !cancelled);
        evaluation_release(&result);
    }
    subject_release(&subject);
}

RUN_TESTS(CASE(no_node_is_oversubscribed_and_no_job_starts_early_or_is_lost), CASE(nor_is_any_pool),
          CASE(recorded_starts_do_not_reach_the_simulator),
          CASE(simulations_on_several_threads_give_what_each_gives_alone),
          CASE(a_cancelled_simulation_says_so_and_gives_no_waits))
