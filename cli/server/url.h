/* The path and the query parameters of an HTTP request, and checks on them. */
#ifndef CLI_SERVER_URL_H
#define CLI_SERVER_URL_H

#include "report/query.h"

struct url_parameter {
    const char *name, *value;
};

struct url {
    const char *path; /* what follows /TOKEN/ */
    ARRAY(struct url_parameter) parameters;
};

/* Refuses a parameter that is repeated or unknown. The known ones are those in the comma list
 * `allowed`, and with `takes_request` those of a struct request (since, by, user...). */
int url_check(const struct url *url, const char *allowed, bool takes_request, struct error *error);
/* A parameter's value. Null if it is absent, or empty as a form's blank field is. */
const char *url_value(const struct url *url, const char *name);
/* The window, filters and grouping that the URL asks for. They default to those of the server's
 * command line, and may narrow those but not widen them. */
int url_request(const struct url *url, const struct request *command_line,
                const struct dataset *data, struct request *request, struct error *error);

#endif
