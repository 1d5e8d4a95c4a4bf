#include "ingest/io/json_elements.h"

enum { CHUNK_BYTES = 1 << 16, NO_ELEMENT = -1 };

#define OTHER_TEXT "the JSON is followed by other text"

struct scanner {
    struct input *input;
    struct json_reader reader;
    struct error *error;

    size_t line;
    int depth;
    char open[JSON_DEPTH_LIMIT]; /* the brackets that are open */
    bool in_string, escaped;
    char key[32]; /* the last string at depth 1 */
    size_t key_length;
    int element_depth; /* at which the current element opened, or NO_ELEMENT */
    size_t element_line;
    ARRAY(char) text;  /* of the current element */
    char heading[128]; /* the text before the current document, without its blanks */
    size_t heading_length;
};

static int refuse(const struct scanner *scanner, const char *cause)
{
    return fail(scanner->error, "%s:%zu: %s", scanner->input->name, scanner->line, cause);
}

static struct span cluster_in_heading(const struct scanner *scanner)
{
    struct span heading = {scanner->heading, scanner->heading_length};
    return span_skip(heading, span_starts(heading, JSON_CLUSTER_LINE) ? strlen(JSON_CLUSTER_LINE)
                                                                      : heading.length);
}

static int add_to_heading(struct scanner *scanner, char c)
{
    size_t at = scanner->heading_length;
    if (at == sizeof(scanner->heading) ||
        (at < strlen(JSON_CLUSTER_LINE) ? c != JSON_CLUSTER_LINE[at] : c == ':'))
        return refuse(scanner, OTHER_TEXT);
    scanner->heading[scanner->heading_length++] = c;
    return 0;
}

static int open_bracket(struct scanner *scanner, char c)
{
    if (scanner->depth == JSON_DEPTH_LIMIT)
        return refuse(scanner, "the JSON nests deeper than the limit of 32");
    if (!scanner->depth)
        scanner->key_length = 0;
    if (!scanner->depth && scanner->heading_length && !cluster_in_heading(scanner).length)
        return refuse(scanner, OTHER_TEXT);
    if (c == '{' && (scanner->depth || scanner->reader.bare) &&
        scanner->element_depth == NO_ELEMENT) {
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
    const struct json_reader *reader = &scanner->reader;
    if (scanner->depth == scanner->element_depth) {
        scanner->element_depth = NO_ELEMENT;
        scanner->key[scanner->depth ? scanner->key_length : 0] = '\0';
        struct json_element element = {
            scanner->key, {scanner->text.items, scanner->text.count}, scanner->element_line};
        if (reader->take(reader->context, element, scanner->error))
            return -1;
    }
    if (scanner->depth)
        return 0;
    struct span cluster = cluster_in_heading(scanner);
    scanner->heading_length = 0;
    return reader->finish(reader->context, cluster, scanner->error);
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
            if (add_to_heading(scanner, c))
                return -1;
        } else if (c == '"') {
            scanner->in_string = true;
            scanner->key_length = scanner->depth == 1 ? 0 : scanner->key_length;
        }
    }
    return 0;
}

int json_elements_read(struct input *input, struct json_reader reader, struct error *error)
{
    struct scanner scanner = {.input = input,
                              .reader = reader,
                              .error = error,
                              .line = input->lines + 1,
                              .element_depth = NO_ELEMENT};
    char *chunk = xmalloc(CHUNK_BYTES, 1);
    int status = 0;
    for (ssize_t got; !status && (got = stream_read(input->stream, chunk, CHUNK_BYTES, error));) {
        status = got < 0 ? -1 : scan_chunk(&scanner, (struct span){chunk, (size_t)got});
        context_progress(input->ingest->data->context, input->name, stream_progress(input->stream));
    }
    if (!status && scanner.heading_length && !cluster_in_heading(&scanner).length)
        status = refuse(&scanner, OTHER_TEXT);
    if (!status && (scanner.depth || scanner.heading_length))
        status = refuse(&scanner, "the JSON is cut short");
    free(scanner.text.items);
    free(chunk);
    return status;
}
