/* The JSON of sacct, sinfo and scontrol. The jobs' text is collected in a block for each thread,
 * and the blocks are then parsed in parallel. */
#include "ingest/formats.h"
#include "ingest/io/json_elements.h"
#include "ingest/slurm/json_objects.h"

enum { BLOCK_BYTES = 512 << 10, MOST_BLOCKS = 16 };

struct waiting_job {
    size_t length, line;
};

struct block {
    struct strbuf text; /* of its jobs, end to end */
    ARRAY(struct waiting_job) jobs;
    struct batch batch;
};

struct document {
    struct input *input;
    const struct input_column *columns[JSON_TEXT_COLUMNS];
    struct site_description description;
    struct block blocks[MOST_BLOCKS];
    int block_count, filling; /* `filling` is the block that takes the next job */
};

static void parse_block(const struct document *document, struct block *block)
{
    const char *at = block->text.data, *cause;
    for (size_t i = 0; i < block->jobs.count && !block->batch.failed; i++) {
        json_object *job = lookup_parse((struct span){at, block->jobs.items[i].length}, &cause);
        block->batch.line = block->jobs.items[i].line;
        if (job)
            json_read_job(job, document->columns, &block->batch);
        else
            batch_fail(&block->batch, "the JSON of the job that starts here is damaged: %s", cause);
        json_object_put(job);
        at += block->jobs.items[i].length;
    }
    block->jobs.count = 0;
    strbuf_cut(&block->text, 0);
}

static int parse_blocks(struct document *document, struct error *error)
{
#pragma omp parallel for num_threads(document->filling ? document->block_count : 1)
    for (int i = 0; i < document->block_count; i++)
        parse_block(document, &document->blocks[i]);
    document->filling = 0;
    for (int i = 0; i < document->block_count; i++) {
        /* Here a batch's line numbers are from the start of the file, and need no offset. */
        document->input->lines = 0;
        if (batch_commit(&document->blocks[i].batch, error))
            return -1;
    }
    return 0;
}

static int collect_job(struct document *document, struct json_element job, struct error *error)
{
    struct block *block = &document->blocks[document->filling];
    strbuf_add(&block->text, job.text.at, job.text.length);
    PUSH(block->jobs, (struct waiting_job){job.text.length, job.line});
    document->filling += block->text.length >= BLOCK_BYTES;
    return document->filling == document->block_count ? parse_blocks(document, error) : 0;
}

static int take_other(struct document *document, const char *key, json_object *object,
                      struct error *error)
{
    struct site_description *description = &document->description;
    if (!strcmp(key, "nodes"))
        json_read_node(object, description);
    else if (!strcmp(key, "sinfo"))
        json_read_node_group(object, description);
    else if (!strcmp(key, "partitions"))
        json_read_partition(object, description);
    else if (!strcmp(key, "meta"))
        description->cluster = site_text(description->site, lookup_text(object, "slurm.cluster"));
    if (strcmp(key, "errors") != 0)
        return 0;
    struct span said = lookup_text(object, "description");
    said = said.length ? said : lookup_text(object, "error");
    return fail(error, "%s:%zu: Slurm reported an error, so this dump may not be whole: %.*s",
                document->input->name, description->line, SPAN_BRIEF(said));
}

static int take_element(void *context, struct json_element element, struct error *error)
{
    struct document *document = context;
    const char *cause;
    if (!*element.key || !strcmp(element.key, "jobs"))
        return collect_job(document, element, error);
    json_object *object = lookup_parse(element.text, &cause);
    if (!object)
        return fail(error, "%s:%zu: the JSON of the object that starts here is damaged: %s",
                    document->input->name, element.line, cause);
    document->description.line = element.line;
    int status = take_other(document, element.key, object, error);
    json_object_put(object);
    return status;
}

/* Each document describes its own cluster. With --clusters, `meta` may name the local one. */
static int finish_document(void *context, struct span cluster, struct error *error)
{
    struct document *document = context;
    struct site_description *description = &document->description;
    size_t hosts = description->hosts;
    if (cluster.length)
        description->cluster = site_text(description->site, cluster);
    int status = description_finish(description, 0, error);
    description_init(description, document->input);
    description->hosts = hosts;
    return status;
}

static bool has_array(struct span head, const char *quoted_key)
{
    for (const char *at; (at = memmem(head.at, head.length, quoted_key, strlen(quoted_key)));) {
        head = span_trim(span_between(at + strlen(quoted_key), span_end(head)));
        if (span_eat(&head, ':') && span_starts(span_trim(head), "["))
            return true;
    }
    return false;
}

/* Jobs without the document around them, as `jq .jobs` and `jq .jobs[]` leave them. */
static bool has_bare_jobs(struct span head)
{
    return span_contains(head, "\"job_id\"") && span_contains(head, "\"submission\"") &&
           !has_array(head, "\"jobs\"");
}

static int read_json(struct input *input, struct error *error)
{
    struct document *document = xcalloc(1, sizeof(*document));
    int threads = input->ingest->data->context->threads;
    document->input = input;
    json_find_columns(document->columns);
    document->block_count = threads < MOST_BLOCKS ? threads : MOST_BLOCKS;
    description_init(&document->description, input);
    for (int i = 0; i < document->block_count; i++)
        batch_init(&document->blocks[i].batch, input);
    int status = json_elements_read(
        input,
        (struct json_reader){take_element, finish_document, document, has_bare_jobs(input->head)},
        error);
    status = status ? status : parse_blocks(document, error);
    status = description_finish(&document->description, status, error);
    for (int i = 0; i < document->block_count; i++) {
        batch_release(&document->blocks[i].batch);
        strbuf_release(&document->blocks[i].text);
        free(document->blocks[i].jobs.items);
    }
    free(document);
    return status;
}

static bool recognise(const struct input *input)
{
    struct span head = span_trim(input->head);
    if (span_starts(head, JSON_CLUSTER_LINE)) {
        span_take_line(&head);
        head = span_trim(head);
    }
    return (span_starts(head, "{") || span_starts(head, "[")) &&
           (has_bare_jobs(head) ||
            (span_starts(head, "{") &&
             (has_array(head, "\"jobs\"") || has_array(head, "\"nodes\"") ||
              has_array(head, "\"sinfo\"") || has_array(head, "\"partitions\""))));
}

const struct input_format slurm_json_format = {"Slurm JSON", recognise, read_json};
