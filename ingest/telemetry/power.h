/* What the readers of power meters share: units, and adding one reading. */
#ifndef INGEST_TELEMETRY_POWER_H
#define INGEST_TELEMETRY_POWER_H

#include "base/util/numbering.h"
#include "ingest/ingest.h"

struct power_unit {
    double size;     /* in watts or joules; 0 if the unit is not known */
    bool is_counter; /* it is a unit of energy */
};

/* The unit that is the last word of a name, as in power_w, "Energy (kWh)" or node_joules_total. */
struct power_unit power_unit_of(struct span name);
/* That of the setting meter.unit. */
struct power_unit power_unit_given(const struct input *input);

/* Zero it, and set `input`, to start. */
struct power_reader {
    struct input *input;
    struct numbering places; /* of each meter and time, among this input's samples */
};

bool power_has_reading(const struct power_reader *reader, const char *meter, double time);
/* `meter` is a text of the site. Returns why the reading makes the input unreadable, or null. */
const char *power_add_reading(struct power_reader *reader, const char *meter, double time,
                              double value, struct power_unit unit);

#endif
