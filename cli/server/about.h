/* The body of api/about, from which the dashboard fills its menus: the log's size and dates, the
 * tables, and the --by keys with the values that each filter can take. */
#ifndef CLI_SERVER_ABOUT_H
#define CLI_SERVER_ABOUT_H

#include "base/text/json_write.h"
#include "report/query.h"

/* A new object. `command_line` must be the same in every call for a dataset. */
json_object *about_json(const struct dataset *data, const struct request *command_line);

#endif
