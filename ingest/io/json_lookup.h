/* Looking up values in parsed JSON, allowing for the ways in which Slurm's versions wrap them. A
 * path is keys joined by dots, or "" for the object itself. A value that is absent or of another
 * type is missing. */
#ifndef INGEST_IO_JSON_LOOKUP_H
#define INGEST_IO_JSON_LOOKUP_H

#include "base/text/span.h"

#include <json.h>

/* Null, with the reason in `cause`, if it is malformed. */
json_object *lookup_parse(struct span text, const char **cause);
json_object *lookup(json_object *object, const char *path);
/* A plain number, or {set, infinite, number}. Infinite, negative and NO_VAL are missing. */
double lookup_number(json_object *object, const char *path);
/* A string, or the first of an array of them; else empty. */
struct span lookup_text(json_object *object, const char *path);
/* The length of an array; 0 for anything else. */
size_t lookup_length(json_object *array);

#endif
