#include "ingest/io/json_elements.h"

enum { CHUNK_BYTES = 1 << 16, NO_ELEMENT = -1 };

struct scanner {
    struct input *input;
    json_element_fn *take;
    void *context;
    struct error *error;

    size_t line;
    int depth;
    char open[JSON_DEPTH_LIMIT]; /* the brackets that are open */
    bool in_string, escaped;
    char key[32]; /* the last string at depth 1 */
    size_t key_length;
    int element_depth; /* at which the current element opened, or NO_ELEMENT */
    size_t element_line;
    ARRAY(char) text; /* of the current element */
};

static int refuse(const struct scanner *scanner, const char *cause)
{
    return fail(scanner->error, "%s:%zu: %s", scanner->input->name, scanner->line, cause);
}

static int open_bracket(struct scanner *scanner, char c)
{
    if (scanner->depth == JSON_DEPTH_LIMIT)
        return refuse(scanner, "the JSON nests deeper than the limit of 32");
    if (!scanner->depth)
        scanner->key_length = 0;
    if (c == '{' && scanner->depth && scanner->element_depth == NO_ELEMENT) {
        scanner->element_depth = scanner->depth;
        scanner->element_line = scanner->line;
        scanner->text.items[0] = c;
        scanner->text.count = 1;
    }
    scanner->open[scanner->depth++] = c;
    return 0;
}

static int close_bracket(struct scanner *scanner, char c)
{
    if (!scanner->depth || scanner->open[--scanner->depth] != (c == '}' ? '{' : '['))
        return refuse(scanner, "the JSON is damaged: its brackets do not match");
    if (scanner->depth != scanner->element_depth)
        return 0;
    scanner->element_depth = NO_ELEMENT;
    scanner->key[scanner->key_length] = '\0';
    struct span text = {scanner->text.items, scanner->text.count};
    return scanner->take(scanner->context,
                         (struct json_element){scanner->key, text, scanner->element_line},
                         scanner->error);
}

static void follow_string(struct scanner *scanner, char c)
{
    scanner->in_string = scanner->escaped || c != '"';
    scanner->escaped = !scanner->escaped && c == '\\';
    if (scanner->depth == 1 && scanner->in_string && scanner->key_length + 1 < sizeof(scanner->key))
        scanner->key[scanner->key_length++] = c;
}

static int scan_chunk(struct scanner *scanner, struct span chunk)
{
    if (scanner->element_depth == NO_ELEMENT)
        scanner->text.count = 0;
    if (scanner->text.count > JSON_ELEMENT_LIMIT_BYTES)
        return refuse(scanner, "one JSON object is larger than the limit of 128 MB");
    RESERVE(scanner->text, scanner->text.count + chunk.length + 1);
    for (const char *at = chunk.at; at < span_end(chunk); at++) {
        char c = *at;
        scanner->line += c == '\n';
        if (!scanner->in_string && is_blank(c))
            continue;
        scanner->text.items[scanner->text.count++] = c;
        if (scanner->in_string) {
            follow_string(scanner, c);
        } else if (c == '{' || c == '[') {
            if (open_bracket(scanner, c))
                return -1;
        } else if (c == '}' || c == ']') {
            if (close_bracket(scanner, c))
                return -1;
        } else if (!scanner->depth) {
            return refuse(scanner, "the JSON is followed by other text");
        } else if (c == '"') {
            scanner->in_string = true;
            scanner->key_length = scanner->depth == 1 ? 0 : scanner->key_length;
        }
    }
    return 0;
}

int json_elements_read(struct input *input, json_element_fn *take, void *context,
                       struct error *error)
{
    struct scanner scanner = {.input = input,
                              .take = take,
                              .context = context,
                              .error = error,
                              .line = input->lines + 1,
                              .element_depth = NO_ELEMENT};
    char *chunk = xmalloc(CHUNK_BYTES, 1);
    int status = 0;
    for (ssize_t got; !status && (got = stream_read(input->stream, chunk, CHUNK_BYTES, error));) {
        status = got < 0 ? -1 : scan_chunk(&scanner, (struct span){chunk, (size_t)got});
        context_progress(input->ingest->data->context, input->name, stream_progress(input->stream));
    }
    if (!status && scanner.depth)
        status = refuse(&scanner, "the JSON is cut short");
    free(scanner.text.items);
    free(chunk);
    return status;
}
