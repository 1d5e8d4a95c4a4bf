#include "model/forecast/submissions.h"

#include "model/thresholds.h"

#include "base/util/numbering.h"

struct burst {
    double latest; /* when its last job so far was submitted */
    uint32_t number;
};

static void *number_submissions(const struct dataset *data, const void *argument)
{
    (void)argument;
    uint32_t *numbers = xmalloc(data->count, sizeof(*numbers)), next = 0;
    struct numbering senders = {0};
    ARRAY(struct burst) bursts = {0};
    for (size_t i = 0; i < data->count; i++) {
        const struct job *job = &data->jobs[i];
        double array = job_array_id(job), time = or_else(job->submit, job->start);
        uint64_t key = key_pair(job->cluster, job->user);
        key =
            known(array) ? key_mix(key, array) : key_mix(key_mix(~key, job->partition), job->cpus);
        uint32_t at = numbering_add(&senders, key);
        if (at >= bursts.count)
            PUSH(bursts, (struct burst){MISSING, next++});
        else if (known(array) ? job->submit - bursts.items[at].latest > MINUTE_S
                              : !(fabs(time - bursts.items[at].latest) <= MINUTE_S))
            bursts.items[at].number = next++;
        bursts.items[at].latest = time;
        numbers[i] = bursts.items[at].number;
    }
    numbering_release(&senders);
    free(bursts.items);
    return numbers;
}

const uint32_t *submissions_of(const struct dataset *data)
{
    static const struct derivation derivation = {number_submissions, free};
    return dataset_derived(data, &derivation, 0, NULL);
}

void time_blocks_init(struct time_blocks *blocks, const struct dataset *data, const uint32_t *jobs,
                      size_t count)
{
    const uint32_t *submissions = submissions_of(data);
    uint32_t *places = xmalloc(count, sizeof(*places)), *sizes = xcalloc(count, sizeof(*sizes));
    struct numbering seen = {0};
    *blocks = (struct time_blocks){.of_job = xmalloc(count, sizeof(*blocks->of_job)),
                                   .weights = xmalloc(count, sizeof(*blocks->weights)),
                                   .firsts = xmalloc(count, sizeof(*blocks->firsts))};
    for (size_t i = 0; i < count; i++) {
        places[i] = numbering_add(&seen, submissions[jobs[i]]);
        blocks->firsts[i] = sizes[places[i]]++ == 0;
    }
    blocks->submissions = seen.count;
    blocks->count = seen.count < MAX_TIME_BLOCKS ? seen.count : MAX_TIME_BLOCKS;
    for (size_t i = 0; i < count; i++) {
        blocks->of_job[i] = (uint8_t)(places[i] * blocks->count / seen.count);
        blocks->weights[i] = 1 / sqrt(sizes[places[i]]);
    }
    numbering_release(&seen);
    free(places);
    free(sizes);
}

void time_blocks_release(struct time_blocks *blocks)
{
    free(blocks->of_job);
    free(blocks->weights);
    free(blocks->firsts);
}

static void mean_of_blocks(const void *data, size_t resample, const double *weights, double *mean)
{
    (void)resample;
    const struct total *totals = data;
    struct fraction all = {0};
    for (size_t block = 0; block < MAX_TIME_BLOCKS && totals[block].count; block++)
        fraction_add(&all, weights[block] * totals[block].sum,
                     weights[block] * (double)totals[block].count);
    *mean = fraction_value(all);
}

struct confidence_interval time_blocks_mean_interval(const struct time_blocks *blocks,
                                                     const double *values, size_t count,
                                                     uint64_t seed)
{
    enum { FEWEST_BLOCKS = 4, RESAMPLES = 1000 };
    struct total all[MAX_TIME_BLOCKS] = {{0}}, filled[MAX_TIME_BLOCKS] = {{0}};
    struct confidence_interval interval = {MISSING, MISSING};
    struct random random = random_stream(seed, 0);
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        total_add(&all[blocks->of_job[i]], values[i]);
    for (size_t block = 0; block < blocks->count; block++)
        if (all[block].count)
            filled[used++] = all[block];
    if (used >= FEWEST_BLOCKS)
        bootstrap_intervals(&(struct bootstrap){used, RESAMPLES, 1,
                                                expanded_confidence(DRIVERS_CONFIDENCE, used),
                                                mean_of_blocks, filled},
                            &random, &interval);
    return interval;
}
