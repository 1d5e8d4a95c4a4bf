/* Internal to server/: one request and its response, and the handlers of the routes. */
#ifndef CLI_SERVER_EXCHANGE_H
#define CLI_SERVER_EXCHANGE_H

#include "base/text/json_write.h"
#include "cli/server/routes.h"

struct exchange {
    struct dashboard *dashboard;
    const struct url *url;
    struct response *response;
    struct work work;
    struct table_result *result; /* for the routes that end in a table's name */
    struct snapshot *snapshot;   /* these two for the routes that ask a question of their own */
    struct query query;
};

/* Frees `body`, and returns 0. */
int set_json_body(struct response *response, json_object *body);

/* table_routes.c */

/* A new object with the table's name, columns and notes, and `count` of its rows: for scripts in
 * `rows`, and as people read them in `shown`. `indices` says which rows; null for the first. */
json_object *table_json(const char *name, const struct table *table, const uint32_t *indices,
                        size_t count, const struct zone *zone);
int handle_table(struct exchange *exchange, struct error *error);
int handle_chart(struct exchange *exchange, struct error *error);
int handle_export(struct exchange *exchange, struct error *error);

/* question_routes.c */

#define SBATCH_OPTIONS "time,nodes,ntasks,cpus-per-task,mem,mem-per-cpu,gpus,gres,job-name,array"

int handle_predict(struct exchange *exchange, struct error *error);
int handle_job(struct exchange *exchange, struct error *error);
int handle_whatif(struct exchange *exchange, struct error *error);
int handle_advise(struct exchange *exchange, struct error *error);

#endif
