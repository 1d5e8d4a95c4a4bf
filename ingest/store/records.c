#include "ingest/store/records.h"

int64_t record_first_key(double submit)
{
    return (int64_t)(known(submit) ? lesser(greater(floor(submit), 0), LAST_INSTANT)
                                   : 2 * LAST_INSTANT) *
           KEYS_PER_SECOND;
}

static void add_column(struct strbuf *list, const char *name, bool mark)
{
    strbuf_adds(list, list->length ? ", " : "");
    strbuf_addf(list, mark ? "?%.0s" : "\"%s\"", name);
}

char *record_columns(uint64_t fields, bool marks)
{
    struct strbuf list = {0};
    for (int field = 0; field < FIELD_COUNT; field++)
        if (fields & FIELD_BIT(field))
            add_column(&list, job_fields[field].name, marks);
    if (fields & HAS(STEPS)) {
        add_column(&list, "rough", marks);
        add_column(&list, "borrowed", marks);
        add_column(&list, "steps", marks);
    }
    return strbuf_detach(&list);
}

/* As JSON, so that SQL can open it: [[id, inexact, value...], ...], without trailing nulls. */
static void pack_steps(struct strbuf *out, const struct job *job)
{
    for (uint32_t i = 0; i < job->step_count; i++) {
        const struct step *step = &job->steps[i];
        int count = STEP_VALUE_COUNT;
        while (count && !known(step->values[count - 1]))
            count--;
        strbuf_adds(out, i ? "],[" : "[[");
        strbuf_add_number(out, step->id, 15);
        strbuf_addc(out, ',');
        strbuf_add_number(out, step->inexact, 15);
        for (int k = 0; k < count; k++) {
            strbuf_addc(out, ',');
            if (known(step->values[k]))
                strbuf_add_number(out, step->values[k], 15);
            else
                strbuf_adds(out, "null");
        }
    }
    if (job->step_count)
        strbuf_adds(out, "]]");
}

static double take_value(struct span *rest)
{
    double value = MISSING;
    if (span_starts(*rest, "null"))
        *rest = span_skip(*rest, strlen("null"));
    else if (!span_take_number(rest, '.', &value))
        value = MISSING;
    span_eat(rest, ',');
    return value;
}

static bool unpack_steps(struct span rest, struct batch *batch)
{
    span_eat(&rest, '[');
    while (span_eat(&rest, '[')) {
        double id = take_value(&rest), inexact = take_value(&rest);
        if (!(fabs(id) <= INT32_MAX && inexact >= 0 && inexact <= UINT32_MAX))
            return false;
        struct step step = {(int32_t)id, (uint32_t)inexact, {0}};
        for (int k = 0; k < STEP_VALUE_COUNT; k++)
            step.values[k] = span_starts(rest, "]") ? MISSING : take_value(&rest);
        batch_add_step(batch, &step);
        span_eat(&rest, ']');
        span_eat(&rest, ',');
    }
    return !rest.length || span_is(rest, "]");
}

static struct row_value number_value(double number)
{
    if (!known(number))
        return (struct row_value){.type = SQLITE_NULL};
    if (fabs(number) < 9e18 && number == (double)(sqlite3_int64)number)
        return (struct row_value){.type = SQLITE_INTEGER, .whole = (sqlite3_int64)number};
    return (struct row_value){.type = SQLITE_FLOAT, .real = number};
}

static struct row_value text_value(const char *text)
{
    struct row_value value = {.type = *text ? SQLITE_TEXT : SQLITE_NULL,
                              .length = (int)strlen(text)};
    value.text = *text ? text : NULL;
    return value;
}

void record_prepare(struct row_value *values, const struct job *job, const struct names *names,
                    struct strbuf *scratch, struct arena *texts)
{
    for (int field = 0; field < FIELD_COUNT; field++)
        *values++ = job_fields[field].type <= TYPE_FLOAT ? number_value(job_number(job, field))
                                                         : text_value(job_text(job, field, names));
    strbuf_cut(scratch, 0);
    pack_steps(scratch, job);
    values[0] = (struct row_value){.type = SQLITE_INTEGER, .whole = (sqlite3_int64)job->inexact};
    values[1] = (struct row_value){.type = SQLITE_INTEGER, .whole = (sqlite3_int64)job->inherited};
    values[2] = text_value(arena_text(texts, scratch->data, scratch->length));
}

void record_bind(sqlite3_stmt *statement, int first, const struct row_value *values,
                 const struct row_value *bound)
{
    for (int i = 0; i < RECORD_VALUES; i++) {
        const struct row_value *value = &values[i];
        if (bound && value->type == bound[i].type && value->whole == bound[i].whole)
            continue;
        if (value->type == SQLITE_INTEGER)
            sqlite3_bind_int64(statement, first + i, value->whole);
        else if (value->type == SQLITE_TEXT)
            sqlite3_bind_text(statement, first + i, value->text, value->length, SQLITE_STATIC);
        else
            bind_number(statement, first + i, value->type == SQLITE_FLOAT ? value->real : MISSING);
    }
}

static struct span text_of(sqlite3_value *value)
{
    const char *text = (const char *)sqlite3_value_text(value);
    return text ? (struct span){text, (size_t)sqlite3_value_bytes(value)} : span_of("");
}

void record_read(sqlite3_stmt *statement, uint64_t fields, struct batch *batch)
{
    int column = 0;
    batch_add_record(batch, &job_blank);
    struct job *job = batch_open_job(batch);
    for (uint64_t left = fields & ~HAS(STEPS); left; left &= left - 1) {
        enum field field = __builtin_ctzll(left);
        sqlite3_value *value = sqlite3_column_value(statement, column++);
        if (sqlite3_value_type(value) == SQLITE_NULL)
            continue;
        if (job_fields[field].type <= TYPE_FLOAT)
            job_set_number(job, field, sqlite3_value_double(value));
        else if (field == FIELD_STATE)
            job->state = state_parse(text_of(value));
        else if (job_fields[field].type == TYPE_NAME)
            *job_name_member(job, field) = batch_name(batch, text_of(value));
        else
            *(field == FIELD_ID ? &job->id : &job->comment) = batch_text(batch, text_of(value));
    }
    if (!(fields & HAS(STEPS)))
        return;
    job->inexact = (uint64_t)sqlite3_column_int64(statement, column++);
    job->inherited = (uint64_t)sqlite3_column_int64(statement, column++);
    struct span steps = text_of(sqlite3_column_value(statement, column));
    if (!unpack_steps(steps, batch))
        batch_fault(batch, FAULT_VALUE, steps, "a job's steps are unreadable");
}
