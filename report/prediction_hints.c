#include "report/prediction_hints.h"

#include "report/thresholds.h"

enum reduction { ANY_GPU_TYPE, FEWER_GPUS, LESS_MEMORY, FEWER_CPUS, SHORTER_LIMIT, REDUCTIONS };

static struct node_fit fit_of(const struct placed_request *placed)
{
    const struct queue_request *request = &placed->request;
    return node_types_fit(
        &placed->partition->node_types,
        (union resources){{request->cpus, request->gpus, request->mem_bytes, request->nodes}},
        placed->gpu_type);
}

struct job_forecast placed_forecast(struct placed_request placed)
{
    placed.request.fit = fit_of(&placed);
    return predictor_forecast(placed.predictor, placed.request, placed.any_user, placed.zone,
                              placed.at);
}

/* The memory of the largest type of node that has less, in whole GB; else half. */
static double next_memory(const struct node_types *types, double bytes)
{
    double below = MISSING;
    for (size_t i = 0; i < types->count; i++)
        below = greater(below, types->all[i].size.mem_bytes < bytes ? types->all[i].size.mem_bytes
                                                                    : MISSING);
    return floor(or_else(below, bytes / 2) / BYTES_PER_GB) * BYTES_PER_GB;
}

/* Takes one step down. False if there is none. */
static bool reduce(struct placed_request *placed, enum reduction reduction)
{
    struct queue_request *request = &placed->request;
    switch (reduction) {
    case ANY_GPU_TYPE: {
        bool typed = *placed->gpu_type;
        placed->gpu_type = "";
        return typed;
    }
    case FEWER_GPUS:
        return (request->gpus -= request->nodes) >= request->nodes;
    case LESS_MEMORY:
        request->mem_bytes = request->nodes * next_memory(&placed->partition->node_types,
                                                          request->mem_bytes / request->nodes);
        return request->mem_bytes > 0;
    case FEWER_CPUS: {
        double nodes = request->gpus > 0 ? request->nodes : ceil(request->nodes / 2);
        request->mem_bytes *= nodes / request->nodes;
        request->nodes = nodes;
        return (request->cpus = floor(request->cpus / 2)) >= nodes;
    }
    default:
        return (request->timelimit_s = MINUTE_S * floor(request->timelimit_s / 2 / MINUTE_S)) > 0;
    }
}

static bool is_small_change(const struct queue_request *from, const struct queue_request *to)
{
    return !(to->gpus < HINT_MIN_SHARE * from->gpus) &&
           !(to->mem_bytes < HINT_MIN_SHARE * from->mem_bytes) &&
           !(to->cpus < HINT_MIN_SHARE * from->cpus) &&
           !(to->timelimit_s < HINT_MIN_SHARE * from->timelimit_s);
}

static void say_request(const struct queue_request *request, enum reduction reduction,
                        struct strbuf *out)
{
    if (reduction == ANY_GPU_TYPE)
        strbuf_adds(out, "any type of GPU");
    else if (reduction == LESS_MEMORY)
        strbuf_addf(out, "%s of memory a node",
                    say_bytes(request->mem_bytes / request->nodes).text);
    else if (reduction == SHORTER_LIMIT)
        strbuf_addf(out, "a time limit of %s", say_seconds(request->timelimit_s).text);
    else
        strbuf_adds(out, reduction == FEWER_GPUS ? say_counted(request->gpus, "GPU").text
                                                 : say_counted(request->cpus, "CPU").text);
}

void say_sooner_requests(const struct placed_request *placed, const struct job_forecast *forecast,
                         struct strbuf *out)
{
    for (int reduction = 0; reduction < REDUCTIONS && forecast->wait_s >= HINT_MIN_WAIT_S;
         reduction++) {
        struct placed_request less = *placed;
        while (reduce(&less, reduction) && is_small_change(&placed->request, &less.request)) {
            struct job_forecast other = placed_forecast(less);
            if (other.wait_s > HINT_MAX_WAIT_SHARE * forecast->wait_s ||
                other.wait_bound_s > forecast->wait_bound_s)
                continue;
            strbuf_join(out, "; ", "");
            say_request(&less.request, reduction, out);
            strbuf_addf(out, " (%s)", say_seconds(round(other.wait_s)).text);
            break;
        }
    }
}
