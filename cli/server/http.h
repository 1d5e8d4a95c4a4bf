/* The HTTP server, on libmicrohttpd. It checks each request's Host header, token and method, and
 * passes the URL on to the dashboard's routes. */
#ifndef CLI_SERVER_HTTP_H
#define CLI_SERVER_HTTP_H

#include "cli/server/routes.h"

#include <stdatomic.h>

enum { TOKEN_BYTES = 16 };

struct http {
    /* The caller sets these, and zeroes the rest. */
    const char *address; /* numeric */
    unsigned port;       /* 0 for any free one; http_listen sets that */
    const char *hosts;   /* a comma list of names for the Host header, besides the machine's own */

    int socket;
    bool loopback;
    char token[2 * TOKEN_BYTES + 1];
    struct dashboard *dashboard;
    struct MHD_Daemon *daemon;
    atomic_size_t busy; /* how many requests and reloads are in progress */
};

/* Binds the port and makes the token. It fails in a build without libmicrohttpd. */
int http_listen(struct http *http, struct error *error);
/* Starts to answer, on a thread for each connection. */
int http_start(struct http *http, struct dashboard *dashboard, struct error *error);
/* Call it only if http_listen succeeded. It waits for requests in progress. */
void http_stop(struct http *http);

#endif
