#include "ingest/blocks.h"

/* Small enough to stay in a core's own cache between the read and the parse. */
enum { BLOCK_BYTES = 512 << 10, MOST_THREADS = 16 };

typedef ARRAY(char) bytes;

struct reading {
    struct input *input;
    const struct block_parser *parser;
    struct error *error;

    pthread_mutex_t cutting; /* guards the stream and these three */
    bytes carried;           /* what followed the last cut */
    size_t cut_count;
    bool exhausted;

    pthread_mutex_t committing; /* guards the intake and these two */
    pthread_cond_t turn;
    size_t committed_count;
    bool failed;
};

/* Where the last line that opens a job starts, looking only at whole lines; or 0. */
static size_t last_opening(const struct block_parser *parser, const bytes *block, bool any_line)
{
    const char *text = block->items, *end = memrchr(text, '\n', block->count);
    if (end && (any_line || !parser->opens_job))
        return (size_t)(end - text) + 1;
    while (end) {
        const char *previous = memrchr(text, '\n', end - text);
        struct span line = span_between(previous ? previous + 1 : text, end + 1);
        if (previous && parser->opens_job(parser->context, span_take_line(&line)))
            return (size_t)(previous - text) + 1;
        end = previous;
    }
    return 0;
}

static void set_bytes(bytes *to, const char *from, size_t count)
{
    RESERVE(*to, count);
    if (count)
        memcpy(to->items, from, count);
    to->count = count;
}

/* Fills `block` with whole records. */
static int cut_block(struct reading *reading, bytes *block, struct error *error)
{
    struct input *input = reading->input;
    set_bytes(block, reading->carried.items, reading->carried.count);
    for (size_t wanted = BLOCK_BYTES;; wanted = block->count) {
        RESERVE(*block, block->count + wanted);
        ssize_t got = stream_read(input->stream, block->items + block->count, wanted, error);
        if (got < 0) {
            error_prefix(error, "%s", input->name);
            return -1;
        }
        block->count += got;
        if ((size_t)got < wanted) {
            reading->exhausted = true;
            return 0;
        }
        /* A job with more steps than this loses nothing: the rest find it as strays. */
        bool overfull = block->count > LINE_LIMIT_BYTES;
        size_t cut = last_opening(reading->parser, block, overfull);
        if (cut) {
            set_bytes(&reading->carried, block->items + cut, block->count - cut);
            block->count = cut;
            context_progress(input->intake->data->context, input->name, stream_done(input->stream));
            return 0;
        }
        if (overfull)
            return fail(error, "%s: a line is longer than the limit of %d MB", input->name,
                        LINE_LIMIT_BYTES >> 20);
    }
}

/* Waits for the block's turn, so that the first failure in the file is the one reported. */
static bool commit(struct reading *reading, size_t ticket, struct batch *batch,
                   const struct error *read_error)
{
    pthread_mutex_lock(&reading->committing);
    while (reading->committed_count != ticket)
        pthread_cond_wait(&reading->turn, &reading->committing);
    if (!reading->failed && read_error)
        *reading->error = *read_error;
    reading->failed = reading->failed || read_error || batch_commit(batch, reading->error);
    bool good = !reading->failed;
    reading->committed_count++;
    pthread_cond_broadcast(&reading->turn);
    pthread_mutex_unlock(&reading->committing);
    return good;
}

static void work(struct reading *reading)
{
    struct batch batch;
    struct error error;
    bytes block = {0};
    batch_init(&batch, reading->input);
    for (bool good = true; good;) {
        pthread_mutex_lock(&reading->cutting);
        bool more = !reading->exhausted;
        size_t ticket = more ? reading->cut_count++ : 0;
        bool unreadable = more && cut_block(reading, &block, &error);
        reading->exhausted |= unreadable;
        pthread_mutex_unlock(&reading->cutting);
        if (!more)
            break;
        if (!unreadable)
            reading->parser->parse(reading->parser->context,
                                   (struct span){block.items, block.count}, &batch);
        good = commit(reading, ticket, &batch, unreadable ? &error : NULL);
    }
    batch_release(&batch);
    free(block.items);
}

static int threads_for(const struct input *input, const struct block_parser *parser)
{
    int threads = input->intake->data->context->threads;
    if (parser->in_order || input->head.length < BLOCK_BYTES)
        return 1;
    return threads < MOST_THREADS ? threads : MOST_THREADS;
}

int blocks_read(struct input *input, const struct block_parser *parser, struct error *error)
{
    struct reading reading = {.input = input,
                              .parser = parser,
                              .error = error,
                              .cutting = PTHREAD_MUTEX_INITIALIZER,
                              .committing = PTHREAD_MUTEX_INITIALIZER,
                              .turn = PTHREAD_COND_INITIALIZER};
#pragma omp parallel num_threads(threads_for(input, parser))
    work(&reading);
    free(reading.carried.items);
    return reading.failed ? -1 : 0;
}

struct line_parser {
    line_fn *parse;
    const void *context;
};

static void parse_lines(const void *context, struct span block, struct batch *batch)
{
    const struct line_parser *lines = context;
    while (block.length && !batch->failed) {
        struct span line = span_take_line(&block);
        batch->line++;
        if (span_trim(line).length)
            lines->parse(lines->context, line, batch);
    }
}

int lines_read(struct input *input, line_fn *parse, const void *context, bool in_order,
               struct error *error)
{
    struct line_parser lines = {parse, context};
    return blocks_read(input, &(struct block_parser){NULL, parse_lines, &lines, in_order}, error);
}
