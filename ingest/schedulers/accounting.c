#include "ingest/schedulers/accounting.h"

#include "base/text/hostlist.h"

/* The attempts so far at one job. */
struct job_attempts {
    double plain_end; /* the end of the one whose id has no @ */
    double last_start, last_end;
};

static void parse_line(void *context, struct span line, struct batch *batch)
{
    struct accounting *accounting = context;
    line = span_trim(line);
    if (span_starts(line, "#"))
        return;
    row_clear(&batch->row);
    accounting->hosts.count = accounting->possible_gpus.length = 0;
    accounting->parse(accounting, line, batch);
}

int accounting_read(struct input *input, accounting_fn *parse, void *own, struct error *error)
{
    struct accounting accounting = {.parse = parse, .own = own};
    int status = lines_read(input, parse_line, &accounting, true, error);
    numbering_release(&accounting.jobs);
    names_release(&accounting.host_names);
    strbuf_release(&accounting.id);
    strbuf_release(&accounting.node_list);
    free(accounting.attempts.items);
    free(accounting.hosts.items);
    return status;
}

void accounting_add_host(struct accounting *accounting, struct span host)
{
    if (!host.length)
        return;
    const char *name =
        names_text(&accounting->host_names, names_add(&accounting->host_names, host));
    if (!accounting->hosts.count || accounting->hosts.items[accounting->hosts.count - 1] != name)
        PUSH(accounting->hosts, name);
}

/* Up to a minute is not suspension, but the time taken to start the job and clean up after it. */
void accounting_set_running(struct parsed_row *row, double running_s)
{
    double rest_s = row_get(row, FIELD_END) - row_get(row, FIELD_START) - running_s;
    if (running_s > 0 && rest_s > MINUTE_S) {
        row_set(row, FIELD_ELAPSED, running_s);
        row_set(row, FIELD_SUSPENDED, rest_s);
    }
}

void accounting_unknown_resource(struct accounting *accounting, struct span name, struct span value)
{
    if ((span_contains(name, "gpu") || span_contains(name, "GPU") || span_contains(name, "cuda")) &&
        (number_in(value) > 0 || span_is_nocase(value, "true")))
        accounting->possible_gpus = name;
}

void accounting_set_hosts(struct accounting *accounting, struct batch *batch)
{
    if (!accounting->hosts.count)
        return;
    strbuf_cut(&accounting->node_list, 0);
    hostlist_compress(&accounting->node_list, accounting->hosts.items, accounting->hosts.count);
    struct span list = span_of(accounting->node_list.data);
    long count = hostlist_count(list);
    if (count < 1 || count > (long)accounting->hosts.count || count > HOSTLIST_LIMIT) {
        batch_fault(batch, FAULT_VALUE, list, "the hosts' names cannot be read");
        return;
    }
    row_set_text(&batch->row, FIELD_NODE_LIST, list);
    row_set(&batch->row, FIELD_NODES, (double)count);
}

void accounting_add_job(struct accounting *accounting, struct attempt_id id, struct batch *batch)
{
    struct parsed_row *row = &batch->row;
    double submit = row_get(row, FIELD_SUBMIT), start = row_get(row, FIELD_START);
    double end = or_else(row_get(row, FIELD_END), 0);
    uint64_t key = span_hash(row_text(row, FIELD_CLUSTER));
    uint32_t at =
        numbering_add(&accounting->jobs, key_mix(key_mix(key_mix(key, id.job), id.task), submit));
    if (at == accounting->attempts.count)
        PUSH(accounting->attempts, (struct job_attempts){MISSING, MISSING, MISSING});
    struct job_attempts *earlier = &accounting->attempts.items[at];
    /* A job that is deleted after being requeued is logged with its last run once more. */
    if (start == earlier->last_start && end != earlier->last_end && start < earlier->last_end) {
        batch_fault(batch, FAULT_NOTICE, NO_EXAMPLE, "passed over, as it repeats an earlier run");
        return;
    }
    /* A rerun's wait starts when the attempt before it ended. */
    if (earlier->last_end <= start && earlier->last_end != end && earlier->last_end > submit)
        row_set(row, FIELD_ELIGIBLE, greater(row_get(row, FIELD_ELIGIBLE), earlier->last_end));
    if (known(start)) {
        earlier->last_start = start;
        earlier->last_end = end;
    }
    if (accounting->possible_gpus.length && !(row_get(row, FIELD_GPUS) > 0)) {
        row_unset(row, HAS(GPUS) | HAS(GPUS_REQ));
        batch_fault(batch, FAULT_NOTICE, accounting->possible_gpus,
                    "a resource may be GPUs, and is not counted; if it is, rename it in the log, "
                    "or for PBS add --map NGPUS=NAME");
    }
    if (!id.rerun)
        earlier->plain_end = or_else(earlier->plain_end, end);
    strbuf_cut(&accounting->id, 0);
    strbuf_add_number(&accounting->id, id.job, 17);
    if (known(id.task))
        strbuf_addf(&accounting->id, "_%.0f", id.task);
    if (id.rerun || earlier->plain_end != end)
        strbuf_addf(&accounting->id, "@%.0f", end);
    row_set_text(row, FIELD_ID, span_of(accounting->id.data));
    row_set(row, FIELD_RAN, known(start));
    batch_add_job(batch);
}
