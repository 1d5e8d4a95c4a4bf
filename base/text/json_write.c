#include "base/text/json_write.h"

#include "base/text/strbuf.h"
#include "base/util/stats.h"

json_object *json_of_text(const char *text)
{
    return text ? json_object_new_string(text) : NULL;
}

json_object *json_of_number(double value)
{
    struct strbuf digits = {0};
    if (!known(value))
        return NULL;
    strbuf_add_number(&digits, value, SCRIPT_DIGITS);
    json_object *number = json_object_new_double_s(value, digits.data);
    strbuf_release(&digits);
    return number;
}

json_object *json_set_members(json_object *object, const struct json_member *members)
{
    for (; members->name; members++)
        json_object_object_add_ex(object, members->name, members->value,
                                  JSON_C_OBJECT_KEY_IS_CONSTANT);
    return object;
}

const char *json_format(json_object *value)
{
    return json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
}
