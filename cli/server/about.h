/* What a page needs to offer its choices: the log, its tables, and its keys with their values. */
#ifndef CLI_SERVER_ABOUT_H
#define CLI_SERVER_ABOUT_H

#include "report/query.h"

/* Adds members to an open JSON object. `scope` must be the same in every call for a dataset. */
void about_add(struct strbuf *out, const struct dataset *data, const struct request *scope);

#endif
