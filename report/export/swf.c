#include "base/text/template.h"
#include "base/util/numbering.h"
#include "report/export/export.h"

enum { USERS, ACCOUNTS, NAMES, QUEUES, PARTITIONS, KINDS };

static bool is_exported(const struct query *query, const struct job *job)
{
    return job_is_over(job) && known(job->submit) &&
           selection_holds(&query->selection, job->submit);
}

/* The format numbers things from 1, in order of appearance. */
static double number_of(struct numbering *numbering, name_id name)
{
    return name ? numbering_add(numbering, name) + 1.0 : MISSING;
}

static void write_job(const struct job *job, double number, double origin,
                      struct numbering *numberings, FILE *out)
{
    bool ran = job_ran(job);
    double cpus_req = or_else(job->cpus_req, job->cpus);
    double status = !job->state                             ? MISSING
                    : job->state == STATE_CANCELLED || !ran ? 5
                                                            : job->state == STATE_COMPLETED;
    const double fields[] = {number,
                             job->submit - origin,
                             ran ? or_else(job->start - job->submit, job->wait_s)
                                 : job->stop - job->submit,
                             ran ? job->elapsed_s : 0,
                             ran ? job->cpus : MISSING,
                             ratio(job->cpu_used_s, job->cpus),
                             round(ratio(job->mem_used_bytes / 1024, job->cpus)),
                             cpus_req,
                             job->timelimit_s,
                             round(ratio(job->mem_req_bytes / 1024, cpus_req)),
                             status,
                             number_of(&numberings[USERS], job->user),
                             number_of(&numberings[ACCOUNTS], job->account),
                             number_of(&numberings[NAMES], job->name),
                             number_of(&numberings[QUEUES], job->qos),
                             number_of(&numberings[PARTITIONS], job->partition),
                             MISSING,
                             MISSING};
    struct strbuf line = {0};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        strbuf_add_number(&line, fields[i] >= 0 ? round(fields[i] * 100) / 100 : -1, 12);
        strbuf_addc(&line, i + 1 < COUNT_OF(fields) ? ' ' : '\n');
    }
    fputs(line.data, out);
    strbuf_release(&line);
}

int export_swf(const struct query *query, FILE *out, struct table *notes, struct error *error)
{
    struct numbering numberings[KINDS] = {{0}};
    struct strbuf partitions = {0}, header = {0};
    double origin = MISSING, count = 0, number = 0;
    EACH_JOB (job, &query->selection) {
        uint32_t known_before = numberings[PARTITIONS].count;
        if (!is_exported(query, job))
            continue;
        count++;
        origin = lesser(origin, job->submit);
        if (number_of(&numberings[PARTITIONS], job->partition) > known_before) {
            strbuf_addf(&partitions, "; Partition: %u ", known_before + 1);
            escape_terminal(&partitions, dataset_name(query->data, job->partition));
            strbuf_addc(&partitions, '\n');
        }
    }
    if (count == 0)
        return fail(error, "no selected job has both ended and a submit time");
    template_fill(&header, span_of(asset_text("report/export/swf_header.txt")), NULL,
                  VALUES("version", QWATT_VERSION, "jobs", say_value(UNIT_PLAIN, count, NULL).text,
                         "origin", say_value(UNIT_PLAIN, origin, NULL).text));
    fprintf(out, "%s%s", header.data, strbuf_text(&partitions));
    EACH_JOB (job, &query->selection)
        if (is_exported(query, job))
            write_job(job, ++number, origin, numberings, out);
    table_note(
        notes,
        "SWF has no place for GPUs, nodes, energy, or jobs that are still pending or running.");
    for (int kind = 0; kind < KINDS; kind++)
        numbering_release(&numberings[kind]);
    strbuf_release(&partitions);
    strbuf_release(&header);
    return 0;
}
