/* qwatt serve: the dashboard. */
#include "cli/console.h"
#include "cli/server/http.h"
#include "cli/server/reload.h"
#include "model/advise/prices.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

enum { DEFAULT_PORT = 8765, GRACE_MS = 2000, STEP_MS = 20 };

/* Posted by a signal handler, which can reach nothing but a global. */
static sem_t stop_asked;

static void on_signal(int number)
{
    (void)number;
    sem_post(&stop_asked);
}

static void catch_signals(void)
{
    sem_init(&stop_asked, 0, 0);
    signal(SIGINT, on_signal);
    signal(SIGTERM, on_signal);
    if (signal(SIGHUP, on_signal) == SIG_IGN)
        signal(SIGHUP, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
}

struct server {
    struct http http;
    struct reloader reloader;
    struct dashboard dashboard;
    sem_t stop_polling;
};

static void *poll_stores(void *argument)
{
    struct server *server = argument;
    for (;;) {
        struct timespec next;
        clock_gettime(CLOCK_REALTIME, &next);
        next.tv_sec++;
        if (!sem_timedwait(&server->stop_polling, &next))
            return NULL;
        atomic_fetch_add(&server->http.busy, 1);
        if (reloader_poll(&server->reloader, &server->dashboard.cache))
            dashboard_prepare(&server->dashboard);
        atomic_fetch_sub(&server->http.busy, 1);
    }
}

/* Waits briefly for requests in progress. A model being fitted cannot be interrupted, and saves
 * nothing, so after that the process just exits. */
static void drain_or_exit(struct server *server)
{
    for (int waited_ms = 0; atomic_load(&server->http.busy); waited_ms += STEP_MS) {
        if (waited_ms >= GRACE_MS) {
            dashboard_stop_drawing(&server->dashboard);
            _exit(EXIT_SUCCESS);
        }
        nanosleep(&(struct timespec){.tv_nsec = STEP_MS * 1000000L}, NULL);
    }
}

static int print_url(const struct http *http, const struct run *run, struct error *error)
{
    bool ipv6 = strchr(http->address, ':');
    console_clear();
    if (!http->loopback)
        console_say("listening beyond this machine, unencrypted: anyone who sees the URL can read "
                    "everything. An ssh tunnel is safer.");
    if (!run->quiet)
        console_say("open this URL, and keep it to yourself. Ctrl-C stops the server.");
    printf("http://%s%s%s:%u/%s/\n", ipv6 ? "[" : "", http->address, ipv6 ? "]" : "", http->port,
           http->token);
    return fflush(stdout) ? fail(error, "cannot print the URL: %s", strerror(errno)) : 0;
}

static int serve_until_stopped(struct server *server, const struct run *run, struct error *error)
{
    pthread_t poller;
    catch_signals();
    if (http_start(&server->http, &server->dashboard, error) ||
        print_url(&server->http, run, error))
        return -1;
    sem_init(&server->stop_polling, 0, 0);
    int cause = pthread_create(&poller, NULL, poll_stores, server);
    if (cause)
        return fail(error, "cannot start a thread: %s", strerror(cause));
    while (sem_wait(&stop_asked))
        continue;
    sem_post(&server->stop_polling);
    drain_or_exit(server);
    pthread_join(poller, NULL);
    return 0;
}

static int load_and_serve(struct server *server, struct run *run, struct error *error)
{
#ifdef M_MMAP_THRESHOLD
    /* Otherwise each connection's thread would hold on to the largest arrays that it ever freed. */
    mallopt(M_MMAP_THRESHOLD, 256 << 10);
#endif
    reloader_init(&server->reloader, run);
    int status = run_load(run, EVERY_FIELD, error);
    dashboard_init(&server->dashboard, &run->data, &run->request);
    if (!status)
        dashboard_prepare(&server->dashboard);
    run->context.progress = NULL;
    if (!status)
        status = serve_until_stopped(server, run, error);
    http_stop(&server->http);
    dashboard_release(&server->dashboard);
    reloader_release(&server->reloader);
    return status;
}

static int serve(const struct invocation *invocation, struct error *error)
{
    const char *address = invocation_value(invocation, "bind"),
               *hosts = invocation_value(invocation, "allow-host");
    struct server server = {
        .http = {.address = address ? address : "127.0.0.1", .hosts = hosts ? hosts : ""},
        .dashboard.prices = invocation_value(invocation, "prices")};
    struct price_list prices = {.currency = ""};
    long long port = DEFAULT_PORT;
    struct run run;
    int status = run_init(&run, invocation, 0, error) ||
                 parse_whole_number("--port", invocation_value(invocation, "port"), 0, UINT16_MAX,
                                    &port, error);
    status = status ||
             (server.dashboard.prices && price_list_read(&prices, server.dashboard.prices, error));
    price_list_release(&prices);
    server.http.port = (unsigned)port;
    run.reading.checksums = true;
    /* Listen first, so that a port in use is reported before the long read. */
    status = status || http_listen(&server.http, error) || load_and_serve(&server, &run, error);
    run_release(&run);
    return status;
}

const struct command serve_command = {
    .name = "serve",
    .usage = "SOURCE... [--port N]",
    .summary = "Serve the dashboard: an overview, what-ifs, the queue, jobs and every table",
    .sets = OPTIONS_SITE | OPTIONS_READING | OPTIONS_SELECTING,
    .options =
        (const struct option[]){
            {"port", 0, "N", "where to listen (default 8765); 0 picks a free port", 0},
            {"bind", 0, "ADDRESS", "listen on this IP address (default 127.0.0.1)", 0},
            {"allow-host", 0, "LIST", "other names by which browsers may reach the server", 0},
            {"prices", 0, "FILE", "the prices of nodes, for the page of advice", 0},
            {0}},
    .run = serve,
};
