/* A chart as JSON, for the dashboard to draw. */
#ifndef PLOTS_CHART_JSON_H
#define PLOTS_CHART_JSON_H

#include "base/text/json_write.h"
#include "plots/chart.h"

/* A new object, whose members are named as in struct chart. */
json_object *chart_json(const struct chart *chart);

#endif
