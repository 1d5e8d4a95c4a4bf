#include "model/forecast/panel.h"

#include "base/util/random.h"

enum { FEWEST_IN_PARTITION = 2000, DRAW_STREAM = 77 };

static double draw_of(const struct dataset *data, uint32_t job)
{
    struct random random = random_stream(data->context->seed + DRAW_STREAM, job);
    return random_unit(&random);
}

bool *selection_marks(const struct selection *selection)
{
    bool *marks = xcalloc(selection->data->count, sizeof(*marks));
    for (size_t i = 0; i < selection->count; i++)
        marks[selection->jobs[i]] = true;
    return marks;
}

/* The share to take of each partition's selected jobs, by its name. */
static double *partition_shares(struct panel *panel, const struct selection *selection, double size)
{
    size_t limit = names_limit(&panel->data->names), partitions = 0;
    double *shares = xcalloc(limit, sizeof(*shares));
    EACH_JOB (job, selection)
        partitions += job_ran(job) && shares[job->partition]++ == 0;
    double quota = greater(size / 2 / greater((double)partitions, 1), FEWEST_IN_PARTITION);
    panel->even_share = lesser(0.6 * size / greater((double)selection->count, 1), 1);
    for (size_t id = 0; id < limit; id++)
        shares[id] = greater(ratio(quota, shares[id]), panel->even_share);
    return shares;
}

static void *gather(const struct dataset *data, const void *selection)
{
    struct panel *panel = xcalloc(1, sizeof(*panel));
    const struct arrivals *arrivals = arrivals_of(data);
    double size = dataset_settings(data)->forecast_sample_jobs;
    job_indices jobs = {0};
    *panel = (struct panel){.data = data, .whole = !selection, .even_share = 1};
    double *shares = selection ? partition_shares(panel, selection, size) : NULL;
    bool *selected = selection ? selection_marks(selection) : NULL;
    for (size_t i = 0; i < data->count; i++) {
        uint32_t job = arrivals->order[i];
        bool drawn =
            !selection || draw_of(data, job) < (selected[job] ? shares[data->jobs[job].partition]
                                                              : 0.3 * size / (double)data->count);
        if (drawn && job_ran(&data->jobs[job]))
            PUSH(jobs, job);
    }
    context_progress(data->context, "rebuilding the queue", MISSING);
    shared_rows_add(&panel->rows, &jobs);
    panel->set = features_foreseen(data, true);
    panel->rows.x = features_matrix(data, &panel->set, jobs.items, jobs.count);
    free(jobs.items);
    free(selected);
    free(shares);
    return panel;
}

static void free_panel(void *result)
{
    shared_rows_release(&((struct panel *)result)->rows);
    free(result);
}

const struct panel *panel_of(const struct selection *selection)
{
    static const struct derivation derivation = {gather, free_panel};
    const struct dataset *data = selection->data;
    bool whole = (double)data->count <= dataset_settings(data)->forecast_sample_jobs;
    return dataset_derived(data, &derivation, whole ? 0 : selection_key(selection),
                           whole ? NULL : selection);
}

bool panel_is_even(const struct panel *panel, uint32_t job)
{
    return draw_of(panel->data, job) < panel->even_share;
}

struct matrix panel_matrix(const struct panel *panel, const struct feature_set *set,
                           const uint32_t *jobs, size_t count)
{
    struct matrix x = matrix_make(count, set->count);
    uint32_t *rows = xmalloc(count, sizeof(*rows));
    for (size_t i = 0; i < count; i++)
        rows[i] = numbering_find(&panel->rows.rows, jobs[i]);
    for (size_t k = 0; k < set->count; k++) {
        const struct feature *feature = set->items[k];
        size_t column = 0;
        while (column < panel->set.count && panel->set.items[column] != feature)
            column++;
        if (column == panel->set.count)
            feature->fill(panel->data, feature->variant, jobs, count, matrix_column(&x, k));
        for (size_t i = 0; column < panel->set.count && i < count; i++)
            matrix_column(&x, k)[i] = matrix_column(&panel->rows.x, column)[rows[i]];
    }
    free(rows);
    return x;
}
