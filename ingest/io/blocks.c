#include "ingest/io/blocks.h"

/* Small enough to stay in a core's own cache between the read and the parse. */
enum { BLOCK_BYTES = 512 << 10, MOST_THREADS = 16 };
/* How far a thread may get ahead of one that is held up. */
enum { PIECES_PER_THREAD = 4, MOST_PIECES = MOST_THREADS * PIECES_PER_THREAD };

typedef ARRAY(char) bytes;

/* A block, and what it was parsed into. */
struct piece {
    bytes block;
    struct batch batch; /* its input is null until first used */
    bool unreadable;
    struct error error; /* why */
    bool parked;        /* it waits for its turn, or is being committed */
};

struct reading {
    struct input *input;
    const struct block_parser *parser;
    struct error *error;

    pthread_mutex_t cutting; /* guards the stream and these three */
    bytes carried;           /* what followed the last cut */
    size_t cut_count;
    bool exhausted;

    pthread_mutex_t parking; /* guards all below, and each piece's `parked` */
    pthread_cond_t freed;
    struct piece *waiting[MOST_PIECES]; /* by the block's number */
    size_t committed_count;
    bool committing; /* some thread is, and it alone may touch the ingest and `error` */
    bool failed;
};

/* Where the last line that opens a job starts, looking only at whole lines; or 0. */
static size_t last_opening(const struct block_parser *parser, const bytes *block, bool any_line)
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
        /* A job with more steps than this loses nothing: the rest find it as orphans. */
        bool overfull = block->count > LINE_LIMIT_BYTES;
        size_t cut = last_opening(reading->parser, block, overfull);
        if (cut) {
            set_bytes(&reading->carried, block->items + cut, block->count - cut);
            block->count = cut;
            context_progress(input->ingest->data->context, input->name, stream_done(input->stream));
            return 0;
        }
        if (overfull)
            return fail(error, "%s: a line is longer than the limit of %d MB", input->name,
                        LINE_LIMIT_BYTES >> 20);
    }
}

static int commit(struct reading *reading, struct piece *piece)
{
    if (!piece->unreadable)
        return batch_commit(&piece->batch, reading->error);
    *reading->error = piece->error;
    return -1;
}

/* Pieces are committed in the file's order, so its first failure is the one reported. Whoever finds
 * the next one waiting commits it, so that nobody stands idle until their turn. */
static void park(struct reading *reading, size_t number, struct piece *piece)
{
    pthread_mutex_lock(&reading->parking);
    piece->parked = true;
    reading->waiting[number % MOST_PIECES] = piece;
    while (!reading->committing &&
           (piece = reading->waiting[reading->committed_count % MOST_PIECES])) {
        bool failed = reading->failed;
        reading->committing = true;
        pthread_mutex_unlock(&reading->parking);
        failed = failed || commit(reading, piece);
        pthread_mutex_lock(&reading->parking);
        reading->waiting[reading->committed_count++ % MOST_PIECES] = NULL;
        reading->failed = failed;
        reading->committing = piece->parked = false;
        pthread_cond_broadcast(&reading->freed);
    }
    pthread_mutex_unlock(&reading->parking);
}

/* The first of a thread's pieces that is free, and so the likeliest to be in its cache. Null after
 * a failure. */
static struct piece *take_free(struct reading *reading, struct piece *own)
{
    struct piece *piece = NULL;
    pthread_mutex_lock(&reading->parking);
    while (!reading->failed && !piece) {
        for (size_t i = PIECES_PER_THREAD; i--;)
            piece = own[i].parked ? piece : &own[i];
        if (!piece)
            pthread_cond_wait(&reading->freed, &reading->parking);
    }
    pthread_mutex_unlock(&reading->parking);
    return piece;
}

static void piece_release(struct reading *reading, struct piece *piece)
{
    pthread_mutex_lock(&reading->parking);
    while (piece->parked)
        pthread_cond_wait(&reading->freed, &reading->parking);
    pthread_mutex_unlock(&reading->parking);
    if (piece->batch.input)
        batch_release(&piece->batch);
    free(piece->block.items);
}

static void work(struct reading *reading)
{
    struct piece *own = xcalloc(PIECES_PER_THREAD, sizeof(*own));
    for (struct piece *piece; (piece = take_free(reading, own));) {
        pthread_mutex_lock(&reading->cutting);
        bool more = !reading->exhausted;
        size_t number = more ? reading->cut_count++ : 0;
        piece->unreadable = more && cut_block(reading, &piece->block, &piece->error);
        reading->exhausted |= piece->unreadable;
        pthread_mutex_unlock(&reading->cutting);
        if (!more)
            break;
        if (!piece->batch.input)
            batch_init(&piece->batch, reading->input);
        if (!piece->unreadable)
            reading->parser->parse(reading->parser->context,
                                   (struct span){piece->block.items, piece->block.count},
                                   &piece->batch);
        park(reading, number, piece);
    }
    for (size_t i = 0; i < PIECES_PER_THREAD; i++)
        piece_release(reading, &own[i]);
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
    struct reading reading = {.input = input,
                              .parser = parser,
                              .error = error,
                              .cutting = PTHREAD_MUTEX_INITIALIZER,
                              .parking = PTHREAD_MUTEX_INITIALIZER,
                              .freed = PTHREAD_COND_INITIALIZER};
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
