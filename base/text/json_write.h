/* Building JSON with json-c, in the forms that qwatt promises to scripts. As in json-c, a null
 * pointer is JSON's null, and an object or array owns what is added to it. */
#ifndef BASE_TEXT_JSON_WRITE_H
#define BASE_TEXT_JSON_WRITE_H

#include <json.h>

/* The significant digits of a number that is not whole, in JSON and in CSV. */
enum { SCRIPT_DIGITS = 9 };

/* Null for a null pointer. */
json_object *json_of_text(const char *text);
/* A whole number exactly, any other to SCRIPT_DIGITS, and null for a missing one. */
json_object *json_of_number(double value);

struct json_member {
    const char *name; /* borrowed, so it must outlive the object; null ends a list */
    json_object *value;
};

/* Adds or replaces members, and returns the object. */
json_object *json_set_members(json_object *object, const struct json_member *members);
#define JSON_SET(object, ...) \
    json_set_members(object, (const struct json_member[]){__VA_ARGS__, {0}})
/* JSON_OBJECT({"name", json_of_text(name)}, {"jobs", json_of_number(jobs)}) */
#define JSON_OBJECT(...) JSON_SET(json_object_new_object(), __VA_ARGS__)

/* The value as one line of text, which lasts as long as the value does. Not for use inside HTML. */
const char *json_format(json_object *value);

#endif
