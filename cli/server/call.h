/* A call to one of the server's routes and its reply, apart from HTTP itself. */
#ifndef CLI_SERVER_CALL_H
#define CLI_SERVER_CALL_H

#include "base/data/table.h"
#include "report/query.h"

struct parameter {
    const char *name, *value;
};

struct call {
    const char *path; /* after the token and its slash */
    ARRAY(struct parameter) parameters;
};

/* Refuses a parameter that is given twice, or is neither in the comma list `own` nor, with
 * `selecting`, part of a request. */
int call_check(const struct call *call, const char *own, bool selecting, struct error *error);
/* Null if it is not given, or empty, as a form's blank field is. */
const char *call_value(const struct call *call, const char *name);
/* Leaves `value` alone if it is not given. */
int call_whole(const struct call *call, const char *name, size_t least, size_t most, size_t *value,
               struct error *error);
/* The call's request, which may narrow the command line's, `scope`, but not widen it. */
int call_request(const struct call *call, const struct request *scope, const struct dataset *data,
                 struct request *request, struct error *error);

enum status {
    STATUS_OK = 200,
    STATUS_BAD_REQUEST = 400,
    STATUS_FORBIDDEN = 403,
    STATUS_NOT_FOUND = 404,
    STATUS_BAD_METHOD = 405,
    STATUS_LOG_LACKS = 422,
    STATUS_FAILED = 500,
};

struct reply {
    enum status status;
    const char *type;
    struct strbuf body;
    FILE *file;         /* holds the body instead, if that may be large */
    char file_name[96]; /* for a download; else empty */
};

/* Makes it {"error": message}. */
void reply_refuse(struct reply *reply, enum status status, const char *message);
void reply_release(struct reply *reply);

/* Writing JSON. Each adds a comma if one is due, then `"name": ` unless that is null. */
void json_open(struct strbuf *out, const char *name, char bracket);
void json_text(struct strbuf *out, const char *name, const char *text); /* null for null */
void json_number(struct strbuf *out, const char *name, double value);
void json_flag(struct strbuf *out, const char *name, bool value);
/* Adds a table's `columns`, its cells as people read them (`shown`), and `rows` and `notes` as
 * `show` has them; and closes the object. */
void json_end_with_table(struct strbuf *out, const struct table *table, const struct zone *zone);

#endif
