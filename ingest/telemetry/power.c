#include "ingest/telemetry/power.h"

static const struct {
    const char *spellings;
    struct power_unit unit;
} units[] = {{"w,watt,watts", {1, false}},
             {"kw,kilowatt,kilowatts", {1e3, false}},
             {"milliwatts", {1e-3, false}},
             {"megawatts", {1e6, false}},
             {"j,joule,joules", {1, true}},
             {"uj,microjoules", {1e-6, true}},
             {"kj,kilojoules", {1e3, true}},
             {"wh,watthours", {HOUR_S, true}},
             {"kwh,kilowatthours", {JOULES_PER_KWH, true}}};

static struct span take_last_word(struct span *name)
{
    while (name->length && !is_letter(span_end(*name)[-1]) && !is_digit(span_end(*name)[-1]))
        name->length--;
    const char *end = span_end(*name);
    while (name->length && (is_letter(span_end(*name)[-1]) || is_digit(span_end(*name)[-1])))
        name->length--;
    return span_between(span_end(*name), end);
}

struct power_unit power_unit_of(struct span name)
{
    /* A price or a carbon intensity is so much per kWh. */
    bool is_rate =
        span_find(name, '/') || span_contains(name, "per_") || span_contains(name, "per ");
    struct span word = take_last_word(&name);
    if (span_is_nocase(word, "total"))
        word = take_last_word(&name);
    for (size_t i = 0; i < COUNT_OF(units) && !is_rate; i++)
        for (struct span rest = span_of(units[i].spellings); rest.length;)
            if (span_equals_nocase(word, span_take(&rest, ',')))
                return units[i].unit;
    /* These differ from mW, mJ and mWh only by their case. */
    if (!is_rate && list_has("MW,MJ,MWh", ',', word))
        return (struct power_unit){span_is(word, "MWh") ? 1e6 * HOUR_S : 1e6, !span_is(word, "MW")};
    return (struct power_unit){0, false};
}

struct power_unit power_unit_given(const struct input *input)
{
    return power_unit_of(span_of(dataset_settings(input->ingest->data)->meter_unit));
}

static uint64_t key_of(const char *meter, double time)
{
    return key_mix(span_hash(span_of(meter)), time);
}

bool power_has_reading(const struct power_reader *reader, const char *meter, double time)
{
    return numbering_find(&reader->places, key_of(meter, time)) != NO_INDEX;
}

const char *power_add_reading(struct power_reader *reader, const char *meter, double time,
                              double value, struct power_unit unit)
{
    struct site *site = &reader->input->ingest->data->site;
    size_t earlier = reader->places.count;
    value *= unit.size;
    if (value < 0)
        return "a meter's reading is negative; leave a missing one empty";
    if (!isfinite(value))
        return "a meter's reading is too large to be one";
    size_t place = numbering_add(&reader->places, key_of(meter, time));
    if (place == earlier) {
        PUSH(site->power_samples,
             (struct power_sample){meter, time, unit.is_counter ? MISSING : value,
                                   unit.is_counter ? value : MISSING});
        return NULL;
    }
    const struct power_sample *same =
        &site->power_samples.items[site->power_samples.count - earlier + place];
    return or_else(same->watts, same->joules) == value
               ? NULL
               : "one meter has two different readings at one time; give each meter a name of its "
                 "own, or add up a node's power supplies first";
}
