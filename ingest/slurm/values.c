#include "ingest/slurm/values.h"

#include <stdio.h>

/* Slurm's NO_VAL and INFINITE, in 32 and 64 bits. */
static bool is_sentinel(double value)
{
    return value == 4294967294.0 || value == 4294967295.0 || value >= 1e18;
}

/* A comma before three digits may mark thousands; any other is a decimal mark. */
static char decimal_mark(struct span text)
{
    const char *comma = span_find(text, ',');
    size_t digits = 0;
    while (comma && comma + 1 + digits < span_end(text) && is_digit(comma[1 + digits]))
        digits++;
    return digits == 3 ? '.' : ',';
}

bool quantity_parse(struct span text, double step, double bare_unit, struct quantity *out)
{
    static const char suffixes[] = "KMGTP";
    struct span rest = text;
    int64_t whole;
    double number, unit = bare_unit;
    *out = (struct quantity){MISSING, false};
    bool digits = span_take_whole(&rest, &whole);
    if (digits && whole < INT32_MAX && (!rest.length || (step == 1024 && span_is(rest, "M")))) {
        out->value = (double)whole * (rest.length ? BYTES_PER_MB : bare_unit);
        return true;
    }
    if (digits && (!rest.length || (rest.length == 1 && is_letter(*rest.at)))) {
        number = (double)whole;
    } else {
        rest = text;
        if (!span_take_number(&rest, decimal_mark(text), &number) || number < 0)
            return false;
        out->inexact = span_find(text, '.') || span_find(text, ',');
        span_eat(&rest, ' ');
    }
    if (span_starts(rest, "?"))
        return true;
    const char *suffix =
        rest.length && is_letter(*rest.at) ? strchr(suffixes, *rest.at & ~32) : NULL;
    out->inexact = suffix && (out->inexact || step == 1000);
    if (suffix) {
        unit = step;
        for (const char *smaller = suffixes; smaller < suffix; smaller++)
            unit *= step;
        rest = span_skip(rest, 1);
        span_eat(&rest, 'i');
    }
    if ((span_eat(&rest, 'B') || span_eat(&rest, 'b')) && !suffix)
        unit = 1;
    if (!is_sentinel(number) && number * unit < 1e18)
        out->value = out->inexact ? round(number * unit) : number * unit;
    return !rest.length;
}

/* No CPU has 64 TB, and beyond that lie Slurm's NO_VAL and INFINITE. */
enum { MOST_FLAGGED_MB = 1 << 26 };

double flagged_bytes_per_cpu(double bytes)
{
    double megabytes = bytes / BYTES_PER_MB - 0x1p31;
    return megabytes >= 0 && megabytes < MOST_FLAGGED_MB ? megabytes * BYTES_PER_MB : MISSING;
}

double flagged_text_bytes_per_cpu(struct span megabytes)
{
    const uint64_t flag = UINT64_C(1) << 63;
    uint64_t number = 0;
    megabytes.length -= span_ends(megabytes, "M");
    if (megabytes.length < strlen("2147483648") || megabytes.length > strlen("9223372036854775808"))
        return MISSING;
    for (size_t i = 0; i < megabytes.length; i++) {
        if (!is_digit(megabytes.at[i]))
            return MISSING;
        number = number * 10 + (uint64_t)(megabytes.at[i] - '0');
    }
    return flagged_bytes_per_cpu(
        (number >= flag ? (double)(number - flag) + 0x1p31 : (double)number) * BYTES_PER_MB);
}

bool grouped_number(struct span text, bool whole, double *value)
{
    struct span rest = text;
    int64_t digits;
    int groups = 0;
    if (!span_take_whole(&rest, &digits) || !span_starts(rest, ","))
        return false;
    *value = (double)digits;
    for (; span_starts(rest, ",") && decimal_mark(rest) == '.'; groups++) {
        rest = span_skip(rest, 1);
        span_take_whole(&rest, &digits);
        *value = *value * 1000 + (double)digits;
    }
    if (!groups)
        return span_take_number(&text, ',', value) && !text.length;
    double fraction = 0;
    if (rest.length && !(span_starts(rest, ".") && span_number(rest, &fraction)))
        return false;
    *value += fraction;
    return isfinite(*value) && (whole || groups > 1 || rest.length);
}

bool may_have_thousands_point(struct span text)
{
    int64_t lead;
    return !span_starts(text, "0") && span_take_whole(&text, &lead) && lead < 1000 &&
           text.length == strlen(".000") && span_starts_like(text, ".000");
}

bool means_missing(struct span text)
{
    static const char *const words[] = {"Unknown", "None",     "UNLIMITED", "Partition_Limit",
                                        "INVALID", "INFINITE", "N/A",       "NA",
                                        "#N/A",    "NaN",      "NaT",       "null",
                                        "(null)",  "\\N",      "-",         "-1"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (span_is_nocase(text, words[i]))
            return true;
    /* Partition_Limit, as fixed-width output truncates it. */
    return span_is(text, "Partition+");
}

/* Whether the text is the word, whole or cut to a width as "ba+". */
static inline bool is_word(struct span text, const char *word)
{
    return span_is(text, word) ||
           (text.length > 1 && span_end(text)[-1] == '+' && text.length <= strlen(word) &&
            !memcmp(text.at, word, text.length - 1));
}

int32_t step_id_parse(struct span name, int32_t fallback)
{
    int64_t number, component = 0;
    if (span_take_whole(&name, &number)) {
        bool whole = !span_eat(&name, '+') || span_take_whole(&name, &component);
        return whole && number < 1 << 24 && component < 64 ? (int32_t)(number + (component << 24))
                                                           : fallback;
    }
    if (is_word(name, "batch"))
        return STEP_BATCH;
    if (is_word(name, "extern"))
        return STEP_EXTERN;
    return is_word(name, "interactive") ? STEP_INTERACTIVE : fallback;
}

void row_add_gpu_type(struct parsed_row *row, struct span type, bool first, bool requested)
{
    enum field field = requested ? FIELD_GPU_TYPE_REQ : FIELD_GPU_TYPE;
    if (!first) {
        char both[sizeof(row->gpu_types[0])];
        struct span earlier = row_text(row, field);
        snprintf(both, sizeof(both), "%.*s+%.*s", SPAN_BRIEF(earlier), SPAN_BRIEF(type));
        type = span_of(memcpy(row->gpu_types[requested], both, sizeof(both)));
    }
    row_set_text(row, field, type);
}

static bool set_quantity(struct parsed_row *row, int field, struct span text, double step,
                         double unit, bool zero_counts)
{
    struct quantity quantity;
    if (!quantity_parse(text, step, unit, &quantity))
        return false;
    if (zero_counts || quantity.value > 0)
        row_set_inexact(row, field, quantity.value, quantity.inexact);
    return true;
}

static bool take_usage(struct parsed_row *row, struct span key, struct span value)
{
    double seconds;
    if (span_is(key, "mem"))
        return set_quantity(row, EXTRA_USAGE_MEM, value, 1024, 1, false);
    if (span_is(key, "gres/gpuutil"))
        return set_quantity(row, EXTRA_GPU_UTIL, value, 1024, 1, true);
    if (span_is(key, "gres/gpumem"))
        return set_quantity(row, EXTRA_GPU_MEM, value, 1024, 1, true);
    if (span_is(key, "energy"))
        return set_quantity(row, FIELD_ENERGY, value, 1024, 1, false);
    if (!span_is(key, "cpu"))
        return true;
    if (!duration_parse(value, 1, &seconds))
        return means_missing(value);
    row_set(row, EXTRA_USAGE_CPU, seconds);
    return true;
}

struct gpu_tally {
    double untyped, typed;
    bool site_defined; /* the list has a resource that only its site can name */
};

/* The name of a TRES that slurmdbd gives by number. 1 to 5 are the same everywhere; those over 1000
 * are defined by the site, GPUs among them. */
static struct span name_of_tres(struct span number, struct gpu_tally *gpus)
{
    static const char *const names[] = {"", "cpu", "mem", "energy", "node", "billing"};
    int64_t id = 0;
    span_take_whole(&number, &id);
    gpus->site_defined |= id > 1000;
    return span_of(id < (int64_t)COUNT_OF(names) ? names[id] : "");
}

static bool take_resource(struct parsed_row *row, bool requested, struct span key,
                          struct span value, struct gpu_tally *gpus)
{
    struct quantity count;
    if (is_digit(key.at[0]))
        key = name_of_tres(key, gpus);
    if (span_is(key, "cpu"))
        return set_quantity(row, requested ? FIELD_CPUS_REQ : FIELD_CPUS, value, 1024, 1, false);
    if (span_is(key, "mem"))
        return set_quantity(row, requested ? FIELD_MEM_REQ : FIELD_MEM, value, 1024, BYTES_PER_MB,
                            false);
    if (span_is(key, "node"))
        return set_quantity(row, requested ? FIELD_NODES_REQ : FIELD_NODES, value, 1024, 1, false);
    if (span_is(key, "energy"))
        return requested || set_quantity(row, FIELD_ENERGY, value, 1000, 1, false);
    if (span_is(key, "billing"))
        return requested || set_quantity(row, FIELD_BILLING, value, 1024, 1, true);
    bool typed = span_starts(key, "gres/gpu:");
    if (!typed && !span_is(key, "gres/gpu"))
        return true;
    if (!quantity_parse(value, 1024, 1, &count))
        return false;
    if (!typed) {
        gpus->untyped = count.value;
    } else if (count.value > 0) {
        row_add_gpu_type(row, span_skip(key, strlen("gres/gpu:")), gpus->typed == 0, requested);
        gpus->typed += count.value;
    }
    return true;
}

/* Takes the text before `mark` or a comma. It is short, so a loop beats memchr. */
static struct span take_until(struct span *rest, char mark)
{
    struct span head = {rest->at, 0};
    while (head.length < rest->length && head.at[head.length] != mark &&
           head.at[head.length] != ',')
        head.length++;
    *rest = span_skip(*rest, head.length);
    return head;
}

bool tres_parse(struct parsed_row *row, enum tres_kind kind, struct span list, bool whole)
{
    struct gpu_tally gpus = {MISSING, 0, false};
    do {
        struct span key = take_until(&list, '=');
        if (!span_eat(&list, '='))
            return false;
        struct span value = take_until(&list, ',');
        if (kind != TRES_OTHER &&
            !(kind == TRES_USED ? take_usage(row, key, value)
                                : take_resource(row, kind == TRES_REQUESTED, key, value, &gpus)))
            return false;
    } while (span_eat(&list, ','));
    /* The same GPUs are listed twice, with and without their type. */
    if (kind <= TRES_ALLOCATED && ((whole && !gpus.site_defined) || known(gpus.untyped))) {
        int field = kind == TRES_REQUESTED ? FIELD_GPUS_REQ : FIELD_GPUS;
        row_set(row, field, greater(row_get(row, field), or_else(gpus.untyped, gpus.typed)));
    }
    return true;
}

/* The parts of an entry end at ':', or from Slurm 23.11 the last but one at '='. */
static struct span take_gres_part(struct span *entry)
{
    return span_take(entry, span_find(*entry, ':') ? ':' : '=');
}

bool gres_take_gpus(struct span *list, struct span *type, double *count)
{
    while (list->length) {
        struct span entry = take_until(list, '(');
        if (span_eat(list, '('))
            span_take(list, ')');
        span_eat(list, ',');
        entry = span_trim(entry);
        if (span_starts(entry, "gres:") || span_starts(entry, "gres/"))
            entry = span_skip(entry, strlen("gres:"));
        else if (span_starts(entry, "PER_"))
            span_take(&entry, ':');
        /* 7696487 is Slurm's hash of "gpu", which some releases stored instead. */
        struct span name = take_gres_part(&entry);
        if (!span_is_nocase(name, "gpu") && !span_is(name, "7696487"))
            continue;
        *type = span_of("");
        *count = 1;
        while (entry.length) {
            struct span part = take_gres_part(&entry);
            double number;
            if (!entry.length && span_number(part, &number) && number >= 0)
                *count = number;
            else if (!type->length)
                *type = part;
        }
        return true;
    }
    return false;
}
