/* What an analysis is asked: a selection, how to group it, and a few parameters. */
#ifndef REPORT_QUERY_H
#define REPORT_QUERY_H

#include "base/data/dataset.h"
#include "base/time/window.h"

enum key {
    KEY_PARTITION,
    KEY_USER,
    KEY_ACCOUNT,
    KEY_QOS,
    KEY_STATE,
    KEY_CLUSTER, /* those up to here are also filters */
    KEY_GROUP,
    KEY_GPU_TYPE,
    KEY_NAME,
    KEY_EXIT_CODE,
    KEY_ARRAY,
    KEY_NODE,
    KEY_INTERACTIVE,
    KEY_DAY,
    KEY_WEEK,
    KEY_MONTH,
    KEY_QUARTER, /* these two follow the fiscal year */
    KEY_YEAR,
    KEY_COUNT
};

enum { FILTER_COUNT = KEY_CLUSTER + 1, MOST_KEYS = 4 };

struct key_info {
    const char *name, *label;
    enum field field; /* that it is made from */
};

extern const struct key_info key_infos[KEY_COUNT];

struct keys {
    enum key items[MOST_KEYS];
    size_t count;
};

/* A comma list of keys, or "none". */
int keys_parse(struct keys *keys, const char *text, struct error *error);
bool keys_have(const struct keys *keys, enum key key);

static inline bool key_is_period(enum key key)
{
    return key >= KEY_DAY;
}

/* The day, week, month, quarter or year that holds an instant. */
struct window key_period(const struct dataset *data, enum key key, double instant);
/* Its label: 2025-03-01, 2025-03, 2025-Q1 or 2025; in a fiscal year, 2025/26-Q1 or 2025/26. */
struct words key_period_label(const struct dataset *data, enum key key, double instant);

/* A query as the command line or a URL words it. Null is "not given". */
struct request {
    const char *since, *until;
    const char *filters[FILTER_COUNT]; /* comma lists, by key */
    const char *by;
    const char *method;
    const char *at;
    const char *sort; /* only for a table that keeps some of its rows, to choose them by */
};

/* Where a request keeps the option of this name, such as "since" or "user"; or null. */
const char **request_slot(struct request *request, const char *name);
/* Checks what can be checked without the log, and gives the fields that the request reads. */
int request_check(const struct request *request, uint64_t *fields, struct error *error);

enum method { METHOD_HOLDOUT, METHOD_PAPER };

struct query {
    struct selection selection;
    const struct dataset *data; /* the selection's */
    struct request request;
    struct keys by; /* analysis_run sets it: the request's, or the analysis's own */
    enum method method;
    double at; /* missing if not given */
    /* The period that shares of capacity cover: the window, without a thin lead-in or tail. */
    double capacity_from, capacity_to;
    bool filtered; /* some filter was given */
};

int query_init(struct query *query, const struct dataset *data, const struct request *request,
               struct error *error);
void query_release(struct query *query);
/* Whether the filter on this key, if there is one, lets the name through. */
bool query_admits(const struct query *query, enum key key, name_id name);

#endif
