/* Readings of power meters as Prometheus answers a range query: a matrix of series. */
#include "ingest/formats.h"
#include "ingest/io/json_elements.h"
#include "ingest/io/json_lookup.h"
#include "ingest/telemetry/power.h"

/* The labels that can name a meter, from the smallest part of a cluster up. */
static const char *const name_labels[] = {"node", "nodename", "hostname", "host", "meter",
                                          "pdu",  "rack",     "room",     "name", "instance"};

static struct span meter_of(json_object *labels)
{
    for (size_t i = 0; i < COUNT_OF(name_labels); i++)
        if (lookup_text(labels, name_labels[i]).length)
            return lookup_text(labels, name_labels[i]);
    return span_of("");
}

/* Functions such as sum() and rate() drop a series' name, and nearly always leave watts. */
static struct power_unit unit_of(struct input *input, struct span name)
{
    struct power_unit unit = power_unit_of(name);
    unit = unit.size > 0 ? unit : power_unit_given(input);
    if (unit.size > 0 || name.length)
        return unit;
    input_notice(input,
                 "a series has no name, and is taken to be in watts; meter.unit sets another unit");
    return (struct power_unit){1, false};
}

static int read_series(struct power_reader *reader, json_object *series, struct error *error)
{
    const char *file = reader->input->name;
    json_object *labels = lookup(series, "metric"), *values = lookup(series, "values");
    struct span name = lookup_text(labels, "__name__");
    struct power_unit unit = unit_of(reader->input, name);
    const char *meter = site_text(&reader->input->ingest->data->site, meter_of(labels));
    if (unit.size == 0)
        return fail(error,
                    "%s: the name of the series '%.*s' does not end in a unit of power or "
                    "energy; set meter.unit",
                    file, SPAN_BRIEF(name));
    for (size_t i = 0; i < lookup_length(values); i++) {
        json_object *pair = json_object_array_get_idx(values, i);
        const char *text = lookup_length(pair) == 2
                               ? json_object_get_string(json_object_array_get_idx(pair, 1))
                               : NULL;
        double time = text ? json_object_get_double(json_object_array_get_idx(pair, 0)) : MISSING,
               value;
        const char *cause = NULL;
        if (!(time > 0 && time < LAST_INSTANT))
            cause = "its time is not in seconds between 1970 and 2099";
        else if (span_number(span_of(text), &value))
            cause = power_add_reading(reader, meter, time, value, unit);
        else if (!list_has("NaN,+Inf,-Inf", ',', span_of(text)))
            cause = "its value is not a number";
        if (cause)
            return fail(error, "%s: sample %zu of the series of '%s': %s", file, i + 1, meter,
                        cause);
    }
    return 0;
}

static int take_answer(void *context, struct json_element element, struct error *error)
{
    struct power_reader *reader = context;
    const char *cause = NULL;
    json_object *answer = lookup_parse(element.text, &cause),
                *series = lookup(answer, "data.result");
    int status = 0;
    if (!answer)
        status = fail(error, "%s:%zu: %s", reader->input->name, element.line, cause);
    else if (span_is(lookup_text(answer, "status"), "error"))
        status = fail(error, "%s:%zu: Prometheus refused the query: %.*s", reader->input->name,
                      element.line, SPAN_BRIEF(lookup_text(answer, "error")));
    else if (!span_is(lookup_text(answer, "data.resultType"), "matrix"))
        status = fail(error,
                      "%s:%zu: it has one moment, not a range; ask Prometheus's api/v1/query_range",
                      reader->input->name, element.line);
    else if (!lookup_length(series))
        input_notice(reader->input, "the query found no series");
    for (size_t i = 0; !status && i < lookup_length(series); i++)
        status = read_series(reader, json_object_array_get_idx(series, i), error);
    json_object_put(answer);
    return status;
}

static int finish_answer(void *context, struct span cluster, struct error *error)
{
    (void)context;
    (void)cluster;
    (void)error;
    return 0;
}

static int read_answers(struct input *input, struct error *error)
{
    struct power_reader reader = {.input = input};
    int status = json_elements_read(
        input, (struct json_reader){take_answer, finish_answer, &reader, true}, error);
    numbering_release(&reader.places);
    return status;
}

static bool recognise(const struct input *input)
{
    return span_starts(span_trim(input->head), "{") &&
           (span_contains(input->head, "\"resultType\"") ||
            span_contains(input->head, "\"errorType\"") ||
            (span_contains(input->head, "\"metric\"") && span_contains(input->head, "\"values\"")));
}

const struct input_format power_json_format = {POWER_JSON_FORMAT, recognise, read_answers};
