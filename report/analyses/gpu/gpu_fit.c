/* Request against use: jobs that would fit a smaller card, or never touched some of their cards. */
#include "report/analyses/gpu/gpu_query.h"
#include "report/thresholds.h"

struct fit {
    double jobs, running_jobs, fitting, hours, fitting_hours, peak_bytes;
    struct total idle_card_hours;
    const struct gpu_model *model; /* the one that would take the most hours */
};

/* A job that failed, or ran for minutes, may never have reached its peak. */
static struct fit measure(const struct group *group)
{
    const struct dataset *data = group->selection.data;
    const struct gpu_uses *uses = gpu_uses_of(data);
    struct fit fit = {.peak_bytes = MISSING};
    double *by_model = xcalloc(uses->models.count, sizeof(*by_model)), most = 0;
    EACH_JOB (job, &group->selection) {
        const struct gpu_use *use = gpu_use_at(uses, job_index(data, job));
        if (!use || use->caveat || job->state != STATE_COMPLETED ||
            !(job->elapsed_s >= LEAST_JUDGED_RUN_S) ||
            !known(use->card_peak_bytes * use->mem_total_bytes) || !group_overlaps_job(group, job))
            continue;
        const struct gpu_model *model = gpu_smaller_model(data, uses, job);
        double hours = group_gpu_hours(group, job);
        fit.jobs += group_counts_job(group, job);
        fit.running_jobs++;
        fit.hours += hours;
        if (job->gpus > 1)
            total_add(&fit.idle_card_hours, use->idle_cards * hours / job->gpus);
        if (!model)
            continue;
        fit.fitting += group_counts_job(group, job);
        fit.fitting_hours += hours;
        fit.peak_bytes = greater(fit.peak_bytes, use->card_peak_bytes);
        double taken = by_model[model - uses->models.items] += hours;
        fit.model = taken > most ? model : fit.model;
        most = greater(most, taken);
    }
    free(by_model);
    return fit;
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    struct groups groups;
    groups_begin(&groups, query, table);
    TABLE_COLUMNS(
        table, {"jobs", "Jobs judged", UNIT_COUNT},
        {"fitting_jobs", "Would fit a smaller card", UNIT_COUNT},
        {"fitting_gpu_hours", "Their GPU-hours", UNIT_NUMBER},
        {"fitting_share", "Share of hours judged", UNIT_SHARE},
        {"peak_bytes", "Their peak on a card, at most", UNIT_BYTES},
        {"idle_card_hours", "GPU-hours of cards never used, in jobs of several", UNIT_NUMBER},
        {"smaller_type", "Type that most would fit", UNIT_TEXT}, RUNNING_COLUMN);
    EACH_GROUP (group, &groups) {
        struct fit fit = measure(group);
        if (fit.jobs == 0 && fit.hours == 0)
            continue;
        group_row(&groups, group, table);
        TABLE_NUMBERS(table, fit.jobs, fit.fitting, fit.fitting_hours,
                      ratio(fit.fitting_hours, fit.hours), fit.peak_bytes,
                      total_sum(fit.idle_card_hours));
        table_text(table, fit.model ? fit.model->type : "");
        TABLE_NUMBERS(table, fit.running_jobs);
    }
    groups_release(&groups);
    table_note(table, "A fit is by memory, and for a MIG slice also by compute. A smaller card may "
                      "be slower, or lack a feature that the job needs.");
    return table_rows(table) ? 0
                             : fail(error, "no completed job of ten minutes has both a reading of "
                                           "GPU memory and a card of known size");
}

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    double hours = table_sum(table, "fitting_gpu_hours"),
           share = ratio(hours, cluster_gpu_hours(query));
    if (!(share >= LEAST_SMALLER_CARD_SHARE))
        return;
    size_t top = (size_t)table_top_row(table, "fitting_gpu_hours");
    /* The work would move, not vanish, so it counts for half. */
    findings_add(findings, share / 2,
                 "Completed jobs that held %s GPU-hours (%s of all) would have fitted in the "
                 "memory of a smaller card.",
                 say_number(hours).text, say_share(share).text);
    findings_advise(findings,
                    "If the large cards have a queue, steer such work to %s; check first that it "
                    "runs as fast there.",
                    table_text_at(table, top, "smaller_type"));
}

const struct analysis gpu_fit_analysis = {
    .name = "gpu-fit",
    .columns = "jobs,fitting_jobs,fitting_gpu_hours,peak_bytes,smaller_type",
    .title = "Jobs that would fit a smaller card",
    .about = "Completed jobs of ten minutes or more whose fullest card, with headroom, fits a "
             "smaller type that the cluster has.",
    .section = SECTION_GPUS,
    .flags = ANALYSIS_DETAIL,
    .by = "user",
    .order = "fitting_gpu_hours",
    .check = gpu_check_log,
    .narrow = gpu_query_init,
    .run = run,
    .findings = findings,
};
