/* What must hold of any replay, on random clusters, workloads and scenarios. */
#include "base/util/random.h"
#include "model/replay/replay.h"
#include "model/replay/scenario.h"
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

typedef ARRAY(struct holding) holdings;

static void collect(void *context, const struct holding *holding)
{
    PUSH(*(holdings *)context, *holding);
}

static void check_holdings(const struct plan *plan, const holdings *all)
{
    double *cpu_s = xcalloc(plan->tasks.count, sizeof(*cpu_s));
    for (const struct holding *one = all->items; one < all->items + all->count; one++) {
        struct holding sum = {0};
        for (const struct holding *other = all->items; other < all->items + all->count; other++)
            if (other->unit == one->unit && other->from <= one->from && one->from < other->to)
                sum = (struct holding){.cpus = sum.cpus + other->cpus,
                                       .gpus = sum.gpus + other->gpus,
                                       .mem_bytes = sum.mem_bytes + other->mem_bytes};
        assert_true(one->from >= plan->tasks.items[one->task].ready);
        cpu_s[one->task] += one->cpus * (one->to - one->from);
        if (!plan->hosts.count) {
            assert_true(sum.cpus <= plan->pools.items[one->unit].size);
            continue;
        }
        const struct host *host = &plan->hosts.items[one->unit];
        const struct shape *shape = &plan->shapes.items[plan->tasks.items[one->task].shape];
        assert_true(sum.cpus <= host->cpus && sum.mem_bytes <= host->mem_bytes);
        assert_true(sum.gpus <= host_gpus(host, ""));
        assert_true(one->gpus <= host_gpus(host, dataset_name(plan->data, shape->gpu_type)));
    }
    for (size_t i = 0; i < plan->tasks.count; i++) {
        const struct task *task = &plan->tasks.items[i];
        assert_true(cpu_s[i] >= (double)task->run_s * plan->shapes.items[task->shape].cpus);
    }
    free(cpu_s);
}

static void check_random_scenarios(bool on_nodes)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct strbuf log = {0};
        struct fixture fixture;
        struct error error;
        struct scenario scenario = {0};
        struct plan plan;
        struct result result;
        holdings all = {0};
        write_log(&log, seed, 0);
        fixture_load(&fixture, (const char *const[]){log.data, on_nodes ? conf : NULL, NULL});
        struct random random = random_stream(seed, 1);
        for (size_t i = 0; i < (on_nodes ? COUNT_OF(changes) : CHANGES_FOR_POOLS); i++) {
            struct span value = span_of(changes[i]), key = span_take(&value, '=');
            if (!random_below(&random, 3))
                assert_int_equal(scenario_add(&scenario, key, value, &error), 0);
        }
        plan_copy(&plan, &replay_of(&fixture.data, INFINITY, &error)->plan);
        assert_int_equal(plan.hosts.count > 0, on_nodes);
        assert_int_equal(scenario_apply(&scenario, &plan, &error), 0);
        simulate(&plan, (struct trial){.watch = collect, .context = &all}, &result);
        check_holdings(&plan, &all);
        free(all.items);
        result_release(&result);
        plan_release(&plan);
        scenario_release(&scenario);
        fixture_release(&fixture);
        strbuf_release(&log);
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
    struct result results[2];
    for (int late = 0; late < 2; late++) {
        struct strbuf log = {0};
        struct fixture fixture;
        struct error error;
        struct plan plan;
        write_log(&log, 1, late * 5000);
        fixture_load(&fixture, (const char *const[]){log.data, conf, NULL});
        assert_int_equal(plan_build(&plan, &fixture.data, MISSING, false, &error), 0);
        simulate(&plan, (struct trial){0}, &results[late]);
        plan_release(&plan);
        fixture_release(&fixture);
        strbuf_release(&log);
    }
    assert_memory_equal(results[0].waits_s, results[1].waits_s, JOBS * sizeof(float));
    result_release(&results[0]);
    result_release(&results[1]);
}

RUN_TESTS(CASE(no_node_is_oversubscribed_and_no_job_starts_early_or_is_lost), CASE(nor_is_any_pool),
          CASE(recorded_starts_do_not_reach_the_simulator))
