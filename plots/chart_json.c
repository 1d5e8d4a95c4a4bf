#include "plots/chart_json.h"

json_object *chart_json(const struct chart *chart)
{
    static const char *const kinds[] = {
        [CHART_BARS] = "bars",        [CHART_INTERVALS] = "intervals", [CHART_COLUMNS] = "columns",
        [CHART_LINES] = "lines",      [CHART_POINTS] = "points",       [CHART_HEAT] = "heat",
        [CHART_TIMELINE] = "timeline"};
    json_object *series = json_object_new_array(), *rows = json_object_new_array();
    EACH (one, chart->series) {
        char *shade = xformat("#%06x", one->colour);
        json_object_array_add(series, JSON_OBJECT({"label", json_of_text(one->label)},
                                                  {"colour", json_of_text(shade)}));
        free(shade);
    }
    for (size_t row = 0; row < chart->rows.count; row++) {
        const struct chart_row *own = &chart->rows.items[row];
        json_object *values = json_object_new_array();
        for (size_t i = 0; i < chart->series.count; i++)
            json_object_array_add(
                values, json_of_number(chart->values.items[row * chart->series.count + i]));
        json_object_array_add(rows, JSON_OBJECT({"label", json_of_text(own->label)},
                                                {"note", json_of_text(own->note)},
                                                {"x", json_of_number(own->x)}, {"values", values}));
    }
    return JSON_OBJECT(
        {"kind", json_of_text(kinds[chart->kind])}, {"title", json_of_text(chart->title)},
        {"caption", json_of_text(chart->caption)}, {"x_label", json_of_text(chart->x_label)},
        {"y_label", json_of_text(chart->y_label)},
        {"stacked", json_object_new_boolean(chart->stacked)},
        {"band", json_object_new_boolean(chart->band)},
        {"log_x", json_object_new_boolean(chart->log_x)},
        {"log_y", json_object_new_boolean(chart->log_y)},
        {"time_x", json_object_new_boolean(chart->time_x)},
        {"percent", json_object_new_boolean(chart->percent)},
        {"signed_scale", json_object_new_boolean(chart->signed_scale)},
        {"x_from", json_of_number(chart->x_from)}, {"x_to", json_of_number(chart->x_to)},
        {"value_to", json_of_number(chart->value_to)}, {"mark", json_of_number(chart->mark)},
        {"step", json_of_number(chart->step)}, {"series", series}, {"rows", rows});
}
