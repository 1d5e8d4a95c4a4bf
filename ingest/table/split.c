#include "ingest/table/split.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

static void add_cell(struct cell_list *cells, const char *from, const char *to)
{
    if (cells->count < MOST_CELLS)
        cells->items[cells->count] = span_between(from, to);
    cells->count++;
}

static void split_on_byte(char delimiter, struct span line, struct cell_list *cells)
{
    const char *from = line.at, *at = line.at, *end = span_end(line);
#ifdef __SSE2__
    const __m128i wanted = _mm_set1_epi8(delimiter);
    size_t count = 0;
    /* 64 bytes at a time, since each turn of the outer loop costs a mispredicted branch. */
    while (end - at >= 16 && count + 64 <= MOST_CELLS) {
        uint64_t hits = 0;
        int seen = 0;
        for (; seen < 64 && end - at >= seen + 16; seen += 16) {
            __m128i bytes = _mm_loadu_si128((const __m128i *)(at + seen));
            hits |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, wanted)) << seen;
        }
        for (; hits; hits &= hits - 1) {
            const char *hit = at + __builtin_ctzll(hits);
            cells->items[count++] = span_between(from, hit);
            from = hit + 1;
        }
        at += seen;
    }
    cells->count = count;
#endif
    for (; at < end; at++) {
        if (*at == delimiter) {
            add_cell(cells, from, at);
            from = at + 1;
        }
    }
    add_cell(cells, from, end);
}

static size_t count_byte(struct span text, char byte)
{
    size_t count = 0, at = 0;
#ifdef __SSE2__
    __m128i sums = _mm_setzero_si128();
    for (; at + 16 <= text.length; at += 16) {
        __m128i hits =
            _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)(text.at + at)), _mm_set1_epi8(byte));
        sums = _mm_add_epi64(
            sums, _mm_sad_epu8(_mm_and_si128(hits, _mm_set1_epi8(1)), _mm_setzero_si128()));
    }
    count = (size_t)_mm_cvtsi128_si32(sums) + (size_t)_mm_cvtsi128_si32(_mm_srli_si128(sums, 8));
#endif
    for (; at < text.length; at++)
        count += text.at[at] == byte;
    return count;
}

/* Takes a quoted cell off `rest`, which starts just inside the quote. */
static struct span take_quoted(struct span *rest, bool *unclosed, struct arena *scratch)
{
    size_t length = 0, doubled = 0;
    for (; length < rest->length; length++) {
        if (rest->at[length] != '"')
            continue;
        if (length + 1 == rest->length || rest->at[length + 1] != '"')
            break;
        length++, doubled++;
    }
    struct span cell = {rest->at, length};
    *unclosed = length == rest->length;
    *rest = span_skip(*rest, length + !*unclosed);
    if (!doubled || *unclosed)
        return cell;
    char *copy = arena_alloc(scratch, length - doubled);
    for (size_t from = 0, to = 0; from < length; from += 1 + (cell.at[from] == '"'))
        copy[to++] = cell.at[from];
    return (struct span){copy, length - doubled};
}

static void split_general(const struct dialect *dialect, struct span rest, struct cell_list *cells,
                          struct arena *scratch)
{
    struct span delimiter = dialect->delimiter;
    for (;;) {
        struct span inside = rest, cell = rest;
        while (dialect->quoted && span_eat(&inside, ' '))
            continue;
        bool quoted = dialect->quoted && span_eat(&inside, '"');
        if (quoted)
            cell = take_quoted(&inside, &cells->unclosed, scratch);
        struct span search = quoted ? inside : rest;
        const char *found = memmem(search.at, search.length, delimiter.at, delimiter.length);
        const char *end = found ? found : span_end(rest);
        /* Text after the closing quote shows that the quotes were the user's own. */
        if (!quoted || span_trim(span_between(inside.at, end)).length)
            cell = span_between(rest.at, end);
        add_cell(cells, cell.at, span_end(cell));
        if (!found)
            return;
        rest = span_between(found + delimiter.length, span_end(rest));
    }
}

static void split_fixed(const struct dialect *dialect, struct span line, struct cell_list *cells)
{
    for (size_t i = 0; i < dialect->width_count && dialect->starts[i] <= line.length; i++) {
        size_t end = (size_t)dialect->starts[i] + dialect->widths[i];
        add_cell(cells, line.at + dialect->starts[i],
                 line.at + (end < line.length ? end : line.length));
    }
}

/* Whether it has a blank between each two columns, as far as it reaches. */
static bool is_aligned(const struct dialect *dialect, struct span line)
{
    for (size_t i = 1; i < dialect->width_count && dialect->starts[i] <= line.length; i++)
        if (line.at[dialect->starts[i] - 1] != ' ')
            return false;
    return true;
}

/* Programs that rewrite sacct's rows may keep its fixed-width header. False unless the line has
 * exactly one cell for each column, between tabs, other delimiters or blanks. */
static bool split_unaligned(const struct dialect *dialect, struct span line,
                            struct cell_list *cells)
{
    bool aligned = is_aligned(dialect, line);
    if (aligned && line.length >= dialect->starts[dialect->width_count - 1])
        return false;
    /* A short line that is aligned may be the start of a row that a line break divided. */
    aligned &= line.length >= dialect->starts[1];
    for (const char *mark = aligned ? "\t" : "\t|;,"; *mark; mark++) {
        if (count_byte(line, *mark) + 1 == dialect->width_count) {
            split_on_byte(*mark, line, cells);
            return true;
        }
    }
    for (struct span word; !aligned && (word = span_take_word(&line)).length;)
        add_cell(cells, word.at, span_end(word));
    cells->count = cells->count == dialect->width_count ? cells->count : 0;
    return cells->count;
}

void split_line(const struct dialect *dialect, struct span line, struct cell_list *cells,
                struct arena *scratch)
{
    cells->count = 0;
    cells->unclosed = false;
    if (dialect->width_count && split_unaligned(dialect, line, cells))
        return;
    if (dialect->width_count)
        split_fixed(dialect, line, cells);
    else if (dialect->delimiter.length == 1 && !(dialect->quoted && span_find(line, '"')))
        split_on_byte(dialect->delimiter.at[0], line, cells);
    else
        split_general(dialect, line, cells, scratch);
}

bool dialect_from_dashes(struct dialect *dialect, struct span line)
{
    struct dialect found = {0};
    const char *start = line.at;
    for (struct span word; line.length < UINT16_MAX && (word = span_take_word(&line)).length;) {
        for (size_t i = 0; i < word.length; i++)
            if (word.at[i] != '-' || found.width_count == MOST_COLUMNS)
                return false;
        found.starts[found.width_count] = (uint16_t)(word.at - start);
        found.widths[found.width_count++] = (uint16_t)word.length;
    }
    if (found.width_count > 1)
        *dialect = found;
    return found.width_count > 1;
}

static bool in_name(char c)
{
    return is_letter(c) || is_digit(c) || c == '_' || c == ' ' || c == '"';
}

size_t count_delimiters(struct span text, struct span delimiter)
{
    size_t count = 0;
    if (delimiter.length == 1)
        return count_byte(text, delimiter.at[0]);
    for (const char *at; (at = memmem(text.at, text.length, delimiter.at, delimiter.length));
         count++)
        text = span_between(at + delimiter.length, span_end(text));
    return count;
}

/* The delimiter is the run of punctuation that covers most of the header. */
static bool find_delimiter(struct dialect *dialect, struct span line)
{
    enum { LONGEST = 8, TRIED = 32 };
    size_t most = 0, tried = 0;
    for (size_t at = 0, length; at < line.length && tried < TRIED; at += length ? length : 1) {
        for (length = 0; at + length < line.length && !in_name(line.at[at + length]);)
            length++;
        if (!length || length > LONGEST)
            continue;
        tried++;
        struct span run = {line.at + at, length};
        /* || is two delimiters around an empty name if | also occurs alone. */
        size_t count = count_delimiters(line, run) * length;
        bool alone = length == 1 && most && span_find(dialect->delimiter, run.at[0]);
        if (count > most || (alone && count == most)) {
            most = count;
            *dialect = (struct dialect){.delimiter = run};
        }
    }
    dialect->quoted =
        most && (span_find(line, '"') || span_is(dialect->delimiter, ",") ||
                 span_is(dialect->delimiter, ";") || span_is(dialect->delimiter, "\t"));
    return most;
}

bool dialect_from_header(struct dialect *dialect, struct span header, struct span *rest)
{
    struct span after = *rest;
    if (!dialect_from_dashes(dialect, span_take_line(&after)))
        return find_delimiter(dialect, header);
    *rest = after;
    return true;
}
