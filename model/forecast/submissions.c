#include "model/forecast/submissions.h"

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
