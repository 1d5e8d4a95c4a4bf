/* A row for each job. */
#include "features/gpu/gpu.h"
#include "model/energy/energy.h"
#include "report/analysis.h"

static const struct column columns[] = {{"job_id", "Job", UNIT_TEXT},
                                        {"array_index", "Array index", UNIT_PLAIN},
                                        {"tasks", "Tasks", UNIT_COUNT},
                                        {"cluster", "Cluster", UNIT_TEXT},
                                        {"user", "User", UNIT_TEXT},
                                        {"account", "Account", UNIT_TEXT},
                                        {"partition", "Partition", UNIT_TEXT},
                                        {"qos", "QOS", UNIT_TEXT},
                                        {"state", "State", UNIT_TEXT},
                                        {"exit_code", "Exit code", UNIT_TEXT},
                                        {"name", "Name", UNIT_TEXT},
                                        {"priority", "Priority", UNIT_NUMBER},
                                        {"submit", "Submit", UNIT_TIME},
                                        {"eligible", "Eligible", UNIT_TIME},
                                        {"start", "Start", UNIT_TIME},
                                        {"end", "End", UNIT_TIME},
                                        {"wait_s", "Wait", UNIT_SECONDS},
                                        {"held_s", "Held", UNIT_SECONDS},
                                        {"elapsed_s", "Run time", UNIT_SECONDS},
                                        {"timelimit_s", "Time limit", UNIT_SECONDS},
                                        {"expansion", "Expansion", UNIT_NUMBER},
                                        {"nodes", "Nodes", UNIT_COUNT},
                                        {"node_list", "Node list", UNIT_TEXT},
                                        {"cpus", "CPUs", UNIT_COUNT},
                                        {"gpus", "GPUs", UNIT_COUNT},
                                        {"gpu_type", "GPU type", UNIT_TEXT},
                                        {"mem_bytes", "Memory", UNIT_BYTES},
                                        {"cpus_req", "CPUs requested", UNIT_COUNT},
                                        {"gpus_req", "GPUs requested", UNIT_COUNT},
                                        {"mem_req_bytes", "Memory requested", UNIT_BYTES},
                                        {"mem_used_bytes", "Memory used", UNIT_BYTES},
                                        {"cpu_used_s", "CPU time used", UNIT_SECONDS},
                                        {"cpu_eff", "CPU efficiency", UNIT_SHARE},
                                        {"mem_eff", "Memory efficiency", UNIT_SHARE},
                                        {"time_eff", "Time efficiency", UNIT_SHARE},
                                        {"gpu_util", "GPU use", UNIT_SHARE},
                                        {"energy_reported_j", "Reported energy", UNIT_JOULES},
                                        {"energy_j", "Energy", UNIT_JOULES},
                                        {"energy_source", "Energy source", UNIT_TEXT}};

static void add_job(const struct dataset *data, const struct job *job,
                    const struct job_energy *energy, struct table *table)
{
    static const enum field names[] = {FIELD_CLUSTER, FIELD_USER,  FIELD_ACCOUNT,   FIELD_PARTITION,
                                       FIELD_QOS,     FIELD_STATE, FIELD_EXIT_CODE, FIELD_NAME};
    table_job_id(table, job);
    TABLE_NUMBERS(table, job_array_index(job), job->tasks);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        table_text(table, names[i] == FIELD_STATE && job->resized
                              ? state_name(STATE_RESIZING)
                              : job_text(job, names[i], &data->names));
    TABLE_NUMBERS(table, job->priority, job->submit_lost ? MISSING : job->submit, job->eligible,
                  job->start, job->end, job->wait_s,
                  job->eligible >= job->submit ? job->eligible - job->submit : MISSING,
                  job->elapsed_s, job->timelimit_s, job_expansion(job), job->nodes);
    table_text(table, dataset_name(data, job->node_list));
    TABLE_NUMBERS(table, job->cpus, job->gpus);
    table_text(table, dataset_name(data, job->gpu_type));
    TABLE_NUMBERS(table, job->mem_bytes, job->cpus_req, job->gpus_req, job->mem_req_bytes,
                  job->mem_used_bytes, job->cpu_used_s, job_cpu_eff(job), job_mem_eff(job),
                  job_time_eff(job), job_gpu_util(data, job), job->energy_reported_j,
                  energy->joules);
    table_text(table, energy_source_name(energy->source));
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    (void)error;
    const struct job_energy *energies = energy_of(query->data);
    table_columns(table, columns, COUNT_OF(columns));
    bool nominal = false;
    for (size_t i = 0; i < query->selection.count && !nominal; i++)
        nominal = energy_is_nominal(&energies[query->selection.jobs[i]]);
    if (nominal)
        TABLE_COLUMNS(table, {"energy_low_j", "Nominal energy, low", UNIT_JOULES},
                      {"energy_high_j", "Nominal energy, high", UNIT_JOULES});
    table->key_count = 1;
    RESERVE(table->cells, query->selection.count * table->columns.count);
    EACH_JOB (job, &query->selection) {
        const struct job_energy *energy = &energies[job_index(query->data, job)];
        if (!selection_holds(&query->selection, job->resized ? job->stop : job_booked_end(job)))
            continue;
        add_job(query->data, job, energy, table);
        struct energy_range range =
            nominal_range(dataset_settings(query->data), energy->joules,
                          energy_is_nominal(energy) ? energy->joules : MISSING);
        if (nominal)
            TABLE_NUMBERS(table, range.low, range.high);
    }
    return 0;
}

const struct analysis jobs_analysis = {
    .name = "jobs",
    .columns = "user,partition,state,submit,wait_s,elapsed_s,cpus,gpus",
    .title = "Jobs",
    .about = "One row for each attempt that ended in the window, with its steps folded in. Jobs "
             "still pending or "
             "running count at the log's end.",
    .section = SECTION_LOG,
    .flags = ANALYSIS_PER_JOB,
    .run = run,
};
