/* The dashboard's routes: from a URL to a response. docs/dashboard.md describes each. */
#ifndef CLI_SERVER_ROUTES_H
#define CLI_SERVER_ROUTES_H

#include "cli/server/result_cache.h"
#include "cli/server/url.h"
#include "cli/server/work_queue.h"

#include <semaphore.h>

enum http_status {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_UNPROCESSABLE = 422, /* the log lacks what the table needs */
    HTTP_SERVER_ERROR = 500,
    HTTP_BUSY = 503,
};

struct response {
    enum http_status status;
    const char *content_type;
    struct strbuf body;
    FILE *file;         /* holds the body instead, if that may be large */
    char file_name[96]; /* for a download; else empty */
};

/* Replaces the response by {"error": message}. */
void response_set_error(struct response *response, enum http_status status, const char *message);
void response_release(struct response *response);

struct dashboard {
    struct result_cache cache;
    const struct request
        *command_line;  /* the window and filters that the server was started with */
    const char *prices; /* the file of --prices, or null */
    struct work_queue work;
    sem_t gnuplot_slots; /* limits how many gnuplots run at a time */
};

/* Takes over the contents of `data`. */
void dashboard_init(struct dashboard *dashboard, struct dataset *data,
                    const struct request *command_line);
void dashboard_release(struct dashboard *dashboard);
/* Fills a zeroed response, for the caller to release. It gives up if the client closes `socket`.
 * Safe from any thread. */
void dashboard_respond(struct dashboard *dashboard, const struct url *url, int socket,
                       struct response *response);
/* On a large log, computes what the first pages need, so that they answer at once. */
void dashboard_prepare(struct dashboard *dashboard);
/* Takes one of `gnuplot_slots`. */
void dashboard_wait_to_draw(struct dashboard *dashboard);
/* Waits for running gnuplots, so that their temporary files are removed, and lets no more start. */
void dashboard_stop_drawing(struct dashboard *dashboard);

#endif
