#include "ingest/io/json_lookup.h"

#include "base/util/stats.h"
#include "ingest/io/json_elements.h"

json_object *lookup_parse(struct span text, const char **cause)
{
    json_tokener *tokener = json_tokener_new_ex(JSON_DEPTH_LIMIT + 1);
    json_object *object = json_tokener_parse_ex(tokener, text.at, (int)text.length);
    *cause = json_tokener_error_desc(json_tokener_get_error(tokener));
    json_tokener_free(tokener);
    return object;
}

json_object *lookup(json_object *object, const char *path)
{
    for (struct span rest = span_of(path); rest.length && object;) {
        char key[40] = {0};
        struct span part = span_take(&rest, '.');
        memcpy(key, part.at, part.length < sizeof(key) ? part.length : sizeof(key) - 1);
        if (!json_object_object_get_ex(object, key, &object))
            return NULL;
    }
    return object;
}

double lookup_number(json_object *object, const char *path)
{
    json_object *value = lookup(object, path);
    if (json_object_is_type(value, json_type_object)) {
        json_object *set = lookup(value, "set");
        if (json_object_get_boolean(lookup(value, "infinite")) ||
            (set && !json_object_get_boolean(set)))
            return MISSING;
        value = lookup(value, "number");
    }
    if (!json_object_is_type(value, json_type_int) && !json_object_is_type(value, json_type_double))
        return MISSING;
    double number = json_object_get_double(value);
    return number >= 0 && number < 1e18 && number != 4294967294.0 && number != 4294967295.0
               ? number
               : MISSING;
}

struct span lookup_text(json_object *object, const char *path)
{
    json_object *value = lookup(object, path);
    if (lookup_length(value))
        value = json_object_array_get_idx(value, 0);
    return span_of(json_object_is_type(value, json_type_string) ? json_object_get_string(value)
                                                                : "");
}

size_t lookup_length(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}
