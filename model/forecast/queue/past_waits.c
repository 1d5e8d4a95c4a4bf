#include "model/forecast/queue/past_waits.h"

#include "cluster/request.h"

/* Fewer have no 90th percentile to speak of. */
enum { FEWEST_WAITS = 20 };

void past_waits_init(struct past_waits *waits, const struct dataset *data)
{
    const struct cluster *cluster = cluster_of(data);
    size_t count = cluster->partitions.count;
    *waits = (struct past_waits){cluster, xcalloc(count + 1, sizeof(*waits->sorted))};
    EACH (index, request_set_of(cluster)->started) {
        double wait_s = data->jobs[*index].start - job_ready(&data->jobs[*index]);
        PUSH(waits->sorted[cluster->record.partition_of_job[*index]], wait_s);
        PUSH(waits->sorted[count], wait_s);
    }
    for (size_t i = 0; i <= count; i++)
        waits->sorted[i].count = sort_values(RESERVE(waits->sorted[i], 1), waits->sorted[i].count);
}

void past_waits_release(struct past_waits *waits)
{
    for (size_t i = 0; i <= waits->cluster->partitions.count; i++)
        free(waits->sorted[i].items);
    free(waits->sorted);
}

double past_waits_left_s(const struct past_waits *waits, uint32_t job, double age_s, double share)
{
    const size_t choices[] = {waits->cluster->record.partition_of_job[job],
                              waits->cluster->partitions.count};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        const double *all = waits->sorted[choices[i]].items;
        size_t count = waits->sorted[choices[i]].count,
               shorter = count_below(all, count, age_s + 1);
        if (count - shorter >= FEWEST_WAITS)
            return percentile(all + shorter, count - shorter, share) - age_s;
    }
    return MISSING;
}
