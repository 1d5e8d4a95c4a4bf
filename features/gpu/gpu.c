#include "features/gpu/gpu.h"

#include "features/gpu/gpu_models.h"
#include "features/gpu/gpu_polls.h"
#include "ingest/telemetry/jobstats.h"

#include <stdio.h>

/* Replaces what a worse source said, where this one knows. */
static void adopt(struct gpu_use *use, const struct gpu_use *better)
{
    if (known(better->util)) {
        use->util = use->util_ceiling = better->util;
        use->idle_cards = better->idle_cards;
        use->source = better->source;
    }
    if (known(better->mem_used_bytes)) {
        use->mem_used_bytes = better->mem_used_bytes;
        use->card_peak_bytes = better->card_peak_bytes;
    }
    use->mem_total_bytes = or_else(better->mem_total_bytes, use->mem_total_bytes);
    use->gap = better->gap ? better->gap : use->gap;
}

static void read_own_record(const struct job *job, struct gpu_use *use)
{
    struct jobstats stats;
    /* Slurm prints zero where it gathered nothing: on slices, and for steps that never reported. */
    bool gathered = job->gpu_peak_util > 0 || job->gpu_mem_used_bytes > 0 ||
                    (job_is_over(job) && job->state != STATE_NODE_FAIL);
    if (gathered && (!use->slice || job->gpu_peak_util > 0) && known(job->gpu_peak_util)) {
        use->util = lesser(job->gpu_peak_util / (100.0 * job->gpus), 1);
        use->util_ceiling = lesser(job->gpu_util_ceiling / (100.0 * job->gpus), 1);
        use->source = GPU_PEAKS;
    }
    /* A card that computes uses memory, so zero memory beside some utilisation was not measured. */
    if (job->gpu_mem_used_bytes > 0 || (gathered && !use->slice && !(job->gpu_peak_util > 0))) {
        use->mem_used_bytes = job->gpu_mem_used_bytes;
        use->card_peak_bytes = job->gpu_mem_ceiling_bytes;
    }
    if (!job->comment)
        return;
    use->gap = jobstats_decode(job->comment, &stats) ? GAP_NONE : GAP_DAMAGED;
    adopt(use, &(struct gpu_use){.util = stats.cards >= job->gpus ? stats.util : MISSING,
                                 .mem_used_bytes = stats.mem_used_bytes,
                                 .mem_total_bytes = stats.mem_total_bytes,
                                 .card_peak_bytes = stats.card_peak_bytes,
                                 .idle_cards = stats.idle_cards,
                                 .source = GPU_JOBSTATS});
}

static bool merge_value(double *kept, double value)
{
    bool agree = !known(*kept) || !known(value) || fabs(*kept - value) <= 1e-4 * value;
    *kept = greater(*kept, value);
    return agree;
}

/* The per-job rows, one entry for each job id and cluster. */
struct summaries {
    struct names ids;
    struct numbering numbers;
    ARRAY(struct gpu_use) all;
};

static void merge_summaries(const struct dataset *data, struct summaries *summaries)
{
    EACH (row, data->site.gpu_summaries) {
        name_id cluster =
            dataset_has(data, HAS(CLUSTER)) ? names_add(&summaries->ids, span_of(row->cluster)) : 0;
        uint32_t number =
            numbering_add(&summaries->numbers,
                          key_pair(cluster, names_add(&summaries->ids, span_of(row->job_id))));
        if (number == summaries->all.count)
            PUSH(summaries->all, gpu_use_blank(GPU_SUMMARY));
        struct gpu_use *use = &summaries->all.items[number];
        if (!merge_value(&use->util, row->util) ||
            !merge_value(&use->mem_used_bytes, row->mem_used_bytes) ||
            !merge_value(&use->mem_total_bytes, row->mem_total_bytes))
            use->gap = GAP_DISPUTED;
        use->card_peak_bytes = use->mem_used_bytes;
    }
}

static uint32_t find_summary(const struct dataset *data, const struct summaries *summaries,
                             const struct job *job)
{
    char raw[32];
    snprintf(raw, sizeof(raw), "%.0f", job->raw_id);
    const name_id ids[] = {names_find(&summaries->ids, span_of(job->id ? job->id : "")),
                           names_find(&summaries->ids, span_of(raw))};
    const name_id clusters[] = {
        names_find(&summaries->ids, span_of(dataset_name(data, job->cluster))), 0};
    uint32_t number = NO_INDEX;
    for (int i = 0; i < 4 && number == NO_INDEX; i++)
        number = numbering_find(&summaries->numbers, key_pair(clusters[i / 2], ids[i % 2]));
    return number;
}

/* A per-job row belongs to the last attempt with that job id. */
static void join_summaries(const struct dataset *data, struct gpu_uses *uses)
{
    struct summaries summaries = {.all = {0}};
    merge_summaries(data, &summaries);
    uses->unmatched_rows = summaries.all.count;
    for (size_t i = data->count; i-- && uses->unmatched_rows;) {
        uint32_t number =
            uses->slots[i] ? find_summary(data, &summaries, &data->jobs[i]) : NO_INDEX;
        if (number >= summaries.all.count || summaries.all.items[number].source != GPU_SUMMARY)
            continue;
        struct gpu_use *row = &summaries.all.items[number],
                       *use = &uses->all.items[uses->slots[i] - 1];
        if (row->gap)
            use->gap = row->gap;
        else
            adopt(use, row);
        row->source = GPU_UNMEASURED;
        uses->unmatched_rows--;
    }
    names_release(&summaries.ids);
    numbering_release(&summaries.numbers);
    free(summaries.all.items);
}

static void join_polls(const struct dataset *data, struct gpu_uses *uses)
{
    const struct gpu_polls *polls = gpu_polls_of(data);
#pragma omp parallel for num_threads(data->context->threads) schedule(dynamic, 1024)
    for (size_t i = 0; i < data->count; i++) {
        if (!uses->slots[i])
            continue;
        struct gpu_use polled = gpu_polls_measure(data, polls, &data->jobs[i]);
        adopt(&uses->all.items[uses->slots[i] - 1], &polled);
    }
}

/* What the readings of one GPU type say of the meter itself. */
struct evidence {
    bool any, any_peak; /* some reading, and some gres/gpuutil, was above zero */
};

static void add_caveats(const struct dataset *data, struct gpu_uses *uses)
{
    /* By cluster: some gres/gpuutil was over 100, and so of more than one card. */
    bool *summed = xcalloc(names_limit(&data->names), sizeof(*summed));
    struct numbering types = {0};
    ARRAY(struct evidence) all = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < data->count; i++) {
            const struct job *job = &data->jobs[i];
            struct gpu_use *use = uses->slots[i] ? &uses->all.items[uses->slots[i] - 1] : NULL;
            if (!use || !use->source)
                continue;
            uint32_t type =
                numbering_add(&types, key_mix(span_hash(span_of(use->type)), job->cluster));
            if (type >= all.count)
                PUSH(all, (struct evidence){.any = false});
            struct evidence *seen = &all.items[type];
            if (!pass) {
                seen->any |= use->util > 0 || job->gpu_peak_util > 0;
                seen->any_peak |= job->gpu_peak_util > 0;
                summed[job->cluster] |= job->gpu_peak_util > 100;
            } else if (use->source == GPU_PEAKS ? !seen->any_peak : !seen->any) {
                use->caveat = CAVEAT_ALL_ZERO;
            } else if (use->source == GPU_PEAKS && job->gpus > 1 && !summed[job->cluster]) {
                use->caveat = CAVEAT_LAST_CARD;
            }
        }
    }
    numbering_release(&types);
    free(all.items);
    free(summed);
}

static void *measure_all(const struct dataset *data, const void *unused)
{
    (void)unused;
    struct gpu_uses *uses = xcalloc(1, sizeof(*uses));
    uses->slots = xcalloc(data->count, sizeof(*uses->slots));
    for (size_t i = 0; i < data->count; i++) {
        if (!(data->jobs[i].gpus > 0) || !job_ran(&data->jobs[i]))
            continue;
        PUSH(uses->all, gpu_use_blank(GPU_UNMEASURED));
        uses->slots[i] = (uint32_t)uses->all.count;
    }
    if (!uses->all.count)
        return uses;
    gpu_name_types(data, uses);
#pragma omp parallel for num_threads(data->context->threads) schedule(dynamic, 4096)
    for (size_t i = 0; i < data->count; i++)
        if (uses->slots[i])
            read_own_record(&data->jobs[i], &uses->all.items[uses->slots[i] - 1]);
    join_summaries(data, uses);
    if (data->site.gpu_samples.count)
        join_polls(data, uses);
    gpu_size_cards(data, uses);
    add_caveats(data, uses);
    return uses;
}

static void free_uses(void *result)
{
    struct gpu_uses *uses = result;
    free(uses->slots);
    free(uses->all.items);
    free(uses->models.items);
    free(uses);
}

const struct gpu_uses *gpu_uses_of(const struct dataset *data)
{
    static const struct derivation derivation = {measure_all, free_uses};
    return dataset_derived(data, &derivation, 0, NULL);
}

double job_gpu_util(const struct dataset *data, const struct job *job)
{
    const struct gpu_use *use =
        job->gpus > 0 ? gpu_use_at(gpu_uses_of(data), job_index(data, job)) : NULL;
    return use ? use->util : MISSING;
}
