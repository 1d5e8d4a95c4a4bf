/* The workload's tables, and the apps drawn from them. */
#include "apps.h"

#include "alloc.h"
#include "rng.h"

#include <math.h>

static const struct story checkpoint_chain = {38, 8, TIMEOUT, 0, 96, 24 * 60, 14 * 60};
static const struct story timeout_loop = {85, 5, TIMEOUT, 3 * HOUR, 16, 8 * 60, 310};
static const struct story memory_loop = {30, 7, OUT_OF_MEMORY, 40 * MINUTE, 64, 6 * 60, 170};

/*
 * Within `bigmem` and `gpu` the kinds differ only in the planted cause. The large jobs there come
 * from campaigns, which keep a queue of steady length at the scarce nodes; random arrivals at the
 * same load would give waits that swing from none to days.
 */
/* clang-format off */
static const struct kind kinds[] = {
    {.names = {"analysis", "fit", "postproc", "convert"}, .partition = BATCH,
     .app_count = 60, .user_count = 60, .per_day = 17,
     .cpus = {1, 4, 8, 16}, .mem_gib = {4, 8, 16, 48},
     .run_min = {15, 420}, .cpu_use = {0.25, 0.98}, .failure_rate = 0.07},
    {.names = {"cfd", "dft", "lattice", "ocean"}, .partition = BATCH,
     .app_count = 24, .user_count = 60, .per_day = 7,
     .nodes = {1, 1, 2, 2}, .cpus = {16, 16, 32, 32}, .mem_gib = {32, 48, 64, 96},
     .run_min = {90, 420}, .cpu_use = {0.7, 0.98}, .failure_rate = 0.07},
    {.names = {"sweep", "align", "bootstrap", "ensemble"}, .partition = BATCH, .shape = ARRAY,
     .app_count = 20, .user_count = 60, .per_day = 3.3,
     .cpus = {8, 8, 8, 8}, .mem_gib = {8, 16, 24, 32},
     .run_min = {50, 80}, .cpu_use = {0.6, 0.98}, .failure_rate = 0.03},
    {.names = {"test", "build", "check", "hello"}, .partition = DEBUG_PARTITION,
     .app_count = 40, .user_count = 60, .per_day = 5,
     .cpus = {1, 1, 2, 4}, .mem_gib = {1, 2, 4, 8},
     .run_min = {0.5, 8}, .cpu_use = {0.2, 0.9}, .failure_rate = 0.12},
    {.names = {"interactive", "interactive", "interactive", "interactive"},
     .partition = DEBUG_PARTITION, .shape = INTERACTIVE,
     .app_count = 20, .user_count = 60, .per_day = 2,
     .cpus = {1, 1, 2, 4}, .mem_gib = {2, 4, 4, 8}, .limit_min = 30,
     .run_min = {5, 18}, .cpu_use = {0.02, 0.2}},
    {.names = {"coupled", "nbody", "qmc", "turbulence"}, .partition = LONG,
     .app_count = 40, .user_count = 60, .per_day = 11,
     .nodes = {1, 1, 2, 3}, .cpus = {32, 32, 32, 32}, .mem_gib = {64, 96, 128, 180},
     .run_min = {420, 1200}, .cpu_use = {0.55, 0.98}, .failure_rate = 0.22},
    {.names = {"kmers", "ccsd", "regrid", "graph"}, .partition = BIGMEM,
     .app_count = 32, .first_user = 12, .user_count = 48, .per_day = 12,
     .cpus = {4, 8, 16, 16}, .mem_gib = {64, 96, 160, 256},
     .run_min = {120, 300}, .cpu_use = {0.3, 0.9}, .failure_rate = 0.05},
    {.names = {"pangenome", "fci", "metagenome", "reanalysis"}, .partition = BIGMEM,
     .rhythm = CAMPAIGN, .app_count = 6, .first_user = 12, .user_count = 48, .pause_s = 7 * HOUR,
     .cpus = {4, 8, 16, 16}, .mem_gib = {1100, 1280, 1536, 1800},
     .run_min = {120, 300}, .cpu_use = {0.3, 0.9}, .failure_rate = 0.05},
    {.names = {"train", "finetune", "infer", "fold"}, .partition = GPU,
     .app_count = 28, .first_user = 20, .user_count = 28, .per_day = 18,
     .cpus = {4, 8, 8, 16}, .mem_gib = {16, 32, 64, 96},
     .gpus = {1, 1, 1, 2}, .gpu = {NO_GPU, NO_GPU, A100, V100}, .gpu_percent = {35, 90},
     .run_min = {110, 340}, .cpu_use = {0.15, 0.7}, .failure_rate = 0.05},
    {.names = {"pretrain", "diffusion", "ddp", "surrogate"}, .partition = GPU,
     .rhythm = CAMPAIGN, .app_count = 10, .first_user = 36, .user_count = 12, .pause_s = 6 * HOUR,
     .cpus = {4, 8, 8, 16}, .mem_gib = {16, 32, 64, 96},
     .gpus = {4, 4, 4, 4}, .gpu = {NO_GPU, NO_GPU, A100, A100}, .gpu_percent = {55, 92},
     .run_min = {180, 340}, .cpu_use = {0.15, 0.7}, .failure_rate = 0.05},
    {.names = {"embed", "classify", "evaluate", "segment"}, .partition = GPU,
     .app_count = 8, .first_user = 24, .user_count = 24, .per_day = 3,
     .cpus = {2, 4, 4, 4}, .mem_gib = {8, 16, 16, 32}, .gpus = {1, 1, 1, 1},
     .gpu = {MIG_SLICE, MIG_SLICE, MIG_SLICE, MIG_SLICE}, .gpu_percent = {35, 90},
     .run_min = {40, 200}, .cpu_use = {0.15, 0.7}, .failure_rate = 0.05},
    {.names = {"plot", "stats", "render", "report"}, .partition = DAYTIME,
     .app_count = 48, .user_count = 60, .per_day = 13,
     .cpus = {1, 2, 4, 8}, .mem_gib = {2, 4, 8, 16},
     .run_min = {8, 80}, .cpu_use = {0.3, 0.95}, .failure_rate = 0.06},
    {.names = {"insitu", "insitu", "cosim", "cosim"}, .partition = DAYTIME, .shape = HETEROGENEOUS,
     .app_count = 2, .first_user = 48, .user_count = 12, .per_day = 0.2,
     .cpus = {8, 8, 16, 16}, .mem_gib = {16, 16, 32, 32},
     .run_min = {20, 60}, .cpu_use = {0.6, 0.95}},

    /* The planted users, who run nothing else. Each has one app, which takes the first choice. */
    {.names = {"md_chain"}, .partition = LONG, .rhythm = STORY, .story = &checkpoint_chain,
     .app_count = 1, .first_user = 60, .user_count = 1, .cpus = {32}, .mem_gib = {96},
     .limit_min = 24 * 60, .run_min = {1440, 1440}, .cpu_use = {0.97, 0.97}},
    {.names = {"relax"}, .partition = BATCH, .rhythm = STORY, .story = &timeout_loop,
     .app_count = 1, .first_user = 61, .user_count = 1, .cpus = {8}, .mem_gib = {16},
     .limit_min = 2 * 60, .run_min = {120, 120}, .cpu_use = {0.45, 0.45}},
    {.names = {"assemble"}, .partition = BATCH, .rhythm = STORY, .story = &memory_loop,
     .app_count = 1, .first_user = 62, .user_count = 1, .cpus = {8}, .mem_gib = {16},
     .limit_min = 6 * 60, .run_min = {50, 50}, .cpu_use = {0.8, 0.8}},
    {.names = {"notebook"}, .partition = GPU,
     .app_count = 1, .first_user = 63, .user_count = 1, .per_day = 0.6,
     .cpus = {4}, .mem_gib = {32}, .gpus = {1}, .gpu = {A100}, .gpu_percent = {2, 2},
     .limit_min = 12 * 60, .run_min = {300, 300}, .cpu_use = {0.2, 0.2}, .always_measured = true},
};
/* clang-format on */

enum { KIND_COUNT = sizeof kinds / sizeof *kinds };

/* The round figure that a user would ask for to cover `minutes`. */
static int round_limit(double minutes, enum partition_id partition)
{
    static const int round_min[] = {10, 30, 60, 120, 240, 360, 480, 720, 1440, 2160, 2880, 4320};
    int most = partitions[partition].max_min;
    for (size_t i = 0; i < sizeof round_min / sizeof *round_min && round_min[i] < most; i++)
        if (round_min[i] >= minutes)
            return round_min[i];
    return most;
}

static int choose(struct rng *rng, const struct kind *kind)
{
    return kind->app_count == 1 ? 0 : rng_int(rng, 0, CHOICES - 1);
}

static struct app draw_app(struct rng *rng, const struct kind *kind)
{
    struct app app = {.kind = kind};
    app.name = kind->names[choose(rng, kind)];
    int nodes = kind->nodes[choose(rng, kind)];
    app.node_count = nodes > 0 ? nodes : 1;
    app.each.cpus = kind->cpus[choose(rng, kind)];
    app.each.mem_mib = 1024 * kind->mem_gib[choose(rng, kind)];
    app.each.gpus = kind->gpus[choose(rng, kind)];
    app.gpu = kind->gpu[choose(rng, kind)];

    double run_min = exp(rng_uniform(rng, log(kind->run_min[0]), log(kind->run_min[1])));
    double margin = rng_uniform(rng, 1.6, kind->partition == LONG ? 2.4 : 5);
    app.run_s = run_min * 60;
    app.limit_min =
        kind->limit_min > 0 ? kind->limit_min : round_limit(run_min * margin, kind->partition);
    app.cpu_use = rng_uniform(rng, kind->cpu_use[0], kind->cpu_use[1]);
    app.mem_use = rng_uniform(rng, 0.08, 0.7);
    app.gpu_percent = rng_int(rng, kind->gpu_percent[0], kind->gpu_percent[1]);
    app.gpu_mem_percent = kind->always_measured ? 1 : rng_int(rng, 8, 85);
    if (app.node_count > 1 || kind->shape == HETEROGENEOUS)
        app.srun_count = 1;
    else if (kind->shape == SINGLE && rng_chance(rng, 0.06))
        app.srun_count = rng_int(rng, 1, 2);
    return app;
}

/* Draw one copy's apps of a kind, each with a different owner. */
static void draw_kind(struct rng *rng, const struct kind *kind, int copy, struct app *apps)
{
    int users_left = kind->user_count;
    for (int drawn = 0; drawn < kind->app_count; users_left--) {
        if (rng_int(rng, 1, users_left) > kind->app_count - drawn)
            continue;
        apps[drawn] = draw_app(rng, kind);
        apps[drawn].copy = copy;
        apps[drawn++].user = kind->first_user + kind->user_count - users_left;
    }
}

struct app *apps_create(int copies, size_t *count)
{
    size_t per_copy = 0;
    for (int k = 0; k < KIND_COUNT; k++)
        per_copy += (size_t)kinds[k].app_count;
    struct app *apps = alloc_zeroed(per_copy * (size_t)copies, sizeof *apps);

    *count = 0;
    for (int copy = 0; copy < copies; copy++) {
        for (int k = 0; k < KIND_COUNT; k++) {
            if (copy > 0 && kinds[k].rhythm == STORY)
                continue;
            /* A fixed seed, so that every log and every copy bears the same load. */
            struct rng rng = {(uint64_t)k};
            draw_kind(&rng, &kinds[k], copy, apps + *count);
            *count += (size_t)kinds[k].app_count;
        }
    }
    return apps;
}
