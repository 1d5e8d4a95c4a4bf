#include "ingest/io/blocks.h"

/* Small enough to stay in a core's own cache between the read and the parse. */
enum { BLOCK_BYTES = 512 << 10, MOST_THREADS = 16 };
/* A thread has several buffers, so that it can go on while its parsed blocks wait their turn. */
enum { BUFFERS_PER_THREAD = 4, MOST_BUFFERS = MOST_THREADS * BUFFERS_PER_THREAD };

typedef ARRAY(char) bytes;

/* A block, and what it was parsed into. */
struct buffer {
    bytes block;
    struct batch batch; /* its input is null until first used */
    bool unreadable;
    struct error error; /* if it is */
    bool pending;       /* parsed, and not yet committed */
};

struct block_reader {
    struct input *input;
    const struct block_parser *parser;
    struct error *error;

    pthread_mutex_t cutting; /* guards the stream and these three */
    bytes carried;           /* what followed the last cut */
    size_t cut_count;
    bool exhausted;

    pthread_mutex_t queueing; /* guards all below, and each buffer's `pending` */
    pthread_cond_t freed;
    struct buffer *waiting[MOST_BUFFERS]; /* by the block's number */
    size_t committed_count;
    bool committing; /* while a thread commits, it alone may touch the ingest and `error` */
    bool failed;
};

/* The offset of the last whole line that starts a job, or 0 if there is none but the first. With
 * `any_line`, the offset after the last whole line. */
static size_t last_job_start(const struct block_parser *parser, const bytes *block, bool any_line)
{
    const char *text = block->items, *end = memrchr(text, '\n', block->count);
    if (end && (any_line || !parser->starts_job))
        return (size_t)(end - text) + 1;
    while (end) {
        const char *previous = memrchr(text, '\n', end - text);
        struct span line = span_between(previous ? previous + 1 : text, end + 1);
        if (previous && parser->starts_job(parser->context, span_take_line(&line)))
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
static int cut_block(struct block_reader *reader, bytes *block, struct error *error)
{
    struct input *input = reader->input;
    set_bytes(block, reader->carried.items, reader->carried.count);
    for (size_t wanted = BLOCK_BYTES;; wanted = block->count) {
        RESERVE(*block, block->count + wanted);
        ssize_t got = stream_read(input->stream, block->items + block->count, wanted, error);
        if (got < 0)
            return -1;
        block->count += got;
        if ((size_t)got < wanted) {
            reader->exhausted = true;
            return 0;
        }
        /* A job with this many steps is split. The steps in the next block join it as orphans. */
        bool overfull = block->count > LINE_LIMIT_BYTES;
        size_t cut = last_job_start(reader->parser, block, overfull);
        if (cut) {
            set_bytes(&reader->carried, block->items + cut, block->count - cut);
            block->count = cut;
            context_progress(input->ingest->data->context, input->name,
                             stream_progress(input->stream));
            return 0;
        }
        if (overfull)
            return fail(error, "%s: a line is longer than the limit of %d MB", input->name,
                        LINE_LIMIT_BYTES >> 20);
    }
}

static int commit(struct block_reader *reader, struct buffer *buffer)
{
    if (!buffer->unreadable)
        return batch_commit(&buffer->batch, reader->error);
    *reader->error = buffer->error;
    return -1;
}

/* Queues a parsed block, and commits every block whose turn has come, unless another thread is
 * doing so. The order is the file's, so its first failure is the one reported. */
static void commit_in_turn(struct block_reader *reader, size_t number, struct buffer *buffer)
{
    pthread_mutex_lock(&reader->queueing);
    buffer->pending = true;
    reader->waiting[number % MOST_BUFFERS] = buffer;
    while (!reader->committing &&
           (buffer = reader->waiting[reader->committed_count % MOST_BUFFERS])) {
        bool failed = reader->failed;
        reader->committing = true;
        pthread_mutex_unlock(&reader->queueing);
        failed = failed || commit(reader, buffer);
        pthread_mutex_lock(&reader->queueing);
        reader->waiting[reader->committed_count++ % MOST_BUFFERS] = NULL;
        reader->failed = failed;
        reader->committing = buffer->pending = false;
        pthread_cond_broadcast(&reader->freed);
    }
    pthread_mutex_unlock(&reader->queueing);
}

/* Waits for one of the thread's own buffers to be free. The first is preferred, as the likeliest to
 * be in its cache. Null after a failure. */
static struct buffer *take_free(struct block_reader *reader, struct buffer *own)
{
    struct buffer *buffer = NULL;
    pthread_mutex_lock(&reader->queueing);
    while (!reader->failed && !buffer) {
        for (size_t i = BUFFERS_PER_THREAD; i--;)
            buffer = own[i].pending ? buffer : &own[i];
        if (!buffer)
            pthread_cond_wait(&reader->freed, &reader->queueing);
    }
    pthread_mutex_unlock(&reader->queueing);
    return buffer;
}

static void buffer_release(struct block_reader *reader, struct buffer *buffer)
{
    pthread_mutex_lock(&reader->queueing);
    while (buffer->pending)
        pthread_cond_wait(&reader->freed, &reader->queueing);
    pthread_mutex_unlock(&reader->queueing);
    if (buffer->batch.input)
        batch_release(&buffer->batch);
    free(buffer->block.items);
}

static void work(struct block_reader *reader)
{
    struct buffer *own = xcalloc(BUFFERS_PER_THREAD, sizeof(*own));
    for (struct buffer *buffer; (buffer = take_free(reader, own));) {
        pthread_mutex_lock(&reader->cutting);
        bool more = !reader->exhausted;
        size_t number = more ? reader->cut_count++ : 0;
        buffer->unreadable = more && cut_block(reader, &buffer->block, &buffer->error);
        reader->exhausted |= buffer->unreadable;
        pthread_mutex_unlock(&reader->cutting);
        if (!more)
            break;
        if (!buffer->batch.input)
            batch_init(&buffer->batch, reader->input);
        if (!buffer->unreadable)
            reader->parser->parse(reader->parser->context,
                                  (struct span){buffer->block.items, buffer->block.count},
                                  &buffer->batch);
        commit_in_turn(reader, number, buffer);
    }
    for (size_t i = 0; i < BUFFERS_PER_THREAD; i++)
        buffer_release(reader, &own[i]);
    free(own);
}

static int threads_for(const struct input *input, const struct block_parser *parser)
{
    int threads = input->ingest->data->context->threads;
    if (parser->in_order || input->head.length < BLOCK_BYTES)
        return 1;
    return threads < MOST_THREADS ? threads : MOST_THREADS;
}

int blocks_read(struct input *input, const struct block_parser *parser, struct error *error)
{
    struct block_reader reader = {.input = input,
                                  .parser = parser,
                                  .error = error,
                                  .cutting = PTHREAD_MUTEX_INITIALIZER,
                                  .queueing = PTHREAD_MUTEX_INITIALIZER,
                                  .freed = PTHREAD_COND_INITIALIZER};
#pragma omp parallel num_threads(threads_for(input, parser))
    work(&reader);
    free(reader.carried.items);
    return reader.failed ? -1 : 0;
}

struct line_parser {
    line_fn *parse;
    void *context;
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

int lines_read(struct input *input, line_fn *parse, void *context, bool in_order,
               struct error *error)
{
    struct line_parser lines = {parse, context};
    return blocks_read(input, &(struct block_parser){NULL, parse_lines, &lines, in_order}, error);
}
