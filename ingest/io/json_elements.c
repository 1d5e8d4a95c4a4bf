#include "ingest/io/json_elements.h"

enum { CHUNK_BYTES = 1 << 16, NO_ELEMENT = -1 };

struct cutter {
    struct input *input;
    json_element_fn *take;
    void *context;
    struct error *error;

    size_t line;
    int depth;
    char open[JSON_DEPTH_LIMIT]; /* the brackets that are */
    bool in_string, escaped;
    char key[32]; /* the last string at depth 1 */
    size_t key_length;
    int element_depth; /* at which the one in hand opened */
    size_t element_line;
    ARRAY(char) text;
};

static int refuse(const struct cutter *cutter, const char *cause)
{
    return fail(cutter->error, "%s:%zu: %s", cutter->input->name, cutter->line, cause);
}

static int open_bracket(struct cutter *cutter, char c)
{
    if (cutter->depth == JSON_DEPTH_LIMIT)
        return refuse(cutter, "the JSON nests deeper than the limit of 32");
    if (!cutter->depth)
        cutter->key_length = 0;
    if (c == '{' && cutter->depth && cutter->element_depth == NO_ELEMENT) {
        cutter->element_depth = cutter->depth;
        cutter->element_line = cutter->line;
        cutter->text.items[0] = c;
        cutter->text.count = 1;
    }
    cutter->open[cutter->depth++] = c;
    return 0;
}

static int close_bracket(struct cutter *cutter, char c)
{
    if (!cutter->depth || cutter->open[--cutter->depth] != (c == '}' ? '{' : '['))
        return refuse(cutter, "the JSON is damaged: its brackets do not match");
    if (cutter->depth != cutter->element_depth)
        return 0;
    cutter->element_depth = NO_ELEMENT;
    cutter->key[cutter->key_length] = '\0';
    struct span text = {cutter->text.items, cutter->text.count};
    return cutter->take(cutter->context,
                        (struct json_element){cutter->key, text, cutter->element_line},
                        cutter->error);
}

static void follow_string(struct cutter *cutter, char c)
{
    cutter->in_string = cutter->escaped || c != '"';
    cutter->escaped = !cutter->escaped && c == '\\';
    if (cutter->depth == 1 && cutter->in_string && cutter->key_length + 1 < sizeof(cutter->key))
        cutter->key[cutter->key_length++] = c;
}

static int cut_chunk(struct cutter *cutter, struct span chunk)
{
    if (cutter->element_depth == NO_ELEMENT)
        cutter->text.count = 0;
    if (cutter->text.count > JSON_ELEMENT_LIMIT_BYTES)
        return refuse(cutter, "one JSON object is larger than the limit of 128 MB");
    RESERVE(cutter->text, cutter->text.count + chunk.length + 1);
    for (const char *at = chunk.at; at < span_end(chunk); at++) {
        char c = *at;
        cutter->line += c == '\n';
        if (!cutter->in_string && is_blank(c))
            continue;
        cutter->text.items[cutter->text.count++] = c;
        if (cutter->in_string) {
            follow_string(cutter, c);
        } else if (c == '{' || c == '[') {
            if (open_bracket(cutter, c))
                return -1;
        } else if (c == '}' || c == ']') {
            if (close_bracket(cutter, c))
                return -1;
        } else if (!cutter->depth) {
            return refuse(cutter, "the JSON is followed by other text");
        } else if (c == '"') {
            cutter->in_string = true;
            cutter->key_length = cutter->depth == 1 ? 0 : cutter->key_length;
        }
    }
    return 0;
}

int json_elements_read(struct input *input, json_element_fn *take, void *context,
                       struct error *error)
{
    struct cutter cutter = {.input = input,
                            .take = take,
                            .context = context,
                            .error = error,
                            .line = input->lines + 1,
                            .element_depth = NO_ELEMENT};
    char *chunk = xmalloc(CHUNK_BYTES, 1);
    int status = 0;
    for (ssize_t got; !status && (got = stream_read(input->stream, chunk, CHUNK_BYTES, error));) {
        if (got < 0)
            error_prefix(error, "%s", input->name);
        status = got < 0 ? -1 : cut_chunk(&cutter, (struct span){chunk, (size_t)got});
        context_progress(input->ingest->data->context, input->name, stream_done(input->stream));
    }
    if (!status && cutter.depth)
        status = refuse(&cutter, "the JSON is cut short");
    free(cutter.text.items);
    free(chunk);
    return status;
}
