#include "cli/server/http.h"

#ifdef HAVE_MICROHTTPD

#include <errno.h>
#include <fcntl.h>
#include <microhttpd.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#if MHD_VERSION >= 0x00097002
typedef enum MHD_Result mhd_result;
#else
typedef int mhd_result;
#endif

enum { MOST_CONNECTIONS = 256, IDLE_S = 60 };

static const char *const headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
     "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"},
    {"Referrer-Policy", "no-referrer"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
    {"Allow", "GET, HEAD"},
};

union address {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
};

static int open_socket(struct http *http, const struct addrinfo *address, struct error *error)
{
    union address bound = {.ipv6 = {0}};
    socklen_t size = sizeof(bound);
    http->socket = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (http->socket < 0 ||
        setsockopt(http->socket, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(http->socket, address->ai_addr, address->ai_addrlen) ||
        listen(http->socket, SOMAXCONN) || getsockname(http->socket, &bound.any, &size)) {
        int cause = errno;
        if (http->socket >= 0)
            close(http->socket);
        return fail(error, "cannot listen on %s, port %u: %s%s", http->address, http->port,
                    strerror(cause), cause == EADDRINUSE ? "; --port 0 picks a free one" : "");
    }
    bool ipv4 = address->ai_family == AF_INET;
    http->port = ntohs(ipv4 ? bound.ipv4.sin_port : bound.ipv6.sin6_port);
    http->loopback = ipv4 ? ntohl(bound.ipv4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
                          : IN6_IS_ADDR_LOOPBACK(&bound.ipv6.sin6_addr);
    return 0;
}

int http_listen(struct http *http, struct error *error)
{
    unsigned char secret[TOKEN_BYTES];
    struct addrinfo wanted = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                              .ai_socktype = SOCK_STREAM},
                    *address;
    if (getrandom(secret, sizeof(secret), 0) != sizeof(secret))
        return fail(error, "cannot make a random token: %s", strerror(errno));
    for (size_t i = 0; i < sizeof(secret); i++)
        snprintf(http->token + 2 * i, 3, "%02x", secret[i]);
    if (getaddrinfo(http->address, say_value(UNIT_PLAIN, http->port, NULL).text, &wanted, &address))
        return misuse(error, "--bind takes an IP address such as 127.0.0.1, not '%s'",
                      http->address);
    int status = open_socket(http, address, error);
    freeaddrinfo(address);
    return status;
}

/* Guards against DNS rebinding, in which another site points its own name at this address: the Host
 * header then has that name. The port is not compared, as a tunnel may change it. */
static bool is_our_host(const struct http *http, const char *header)
{
    struct span rest = span_of(header ? header : "");
    char end = span_eat(&rest, '[') ? ']' : ':';
    struct span host = span_take(&rest, end);
    char *names = xformat("localhost,127.0.0.1,::1,%s,%s", http->address, http->hosts);
    char *asked = xformat("%.*s", (int)host.length, host.at);
    bool ours = false;
    for (rest = span_of(names); host.length && rest.length;)
        ours |= span_is_nocase(span_trim(span_take(&rest, ',')), asked);
    free(asked);
    free(names);
    return ours;
}

/* What follows /TOKEN/, or null. The comparison takes constant time. The token
 * is not kept in a cookie, which a browser would also send to other people's ports. */
static const char *after_token(const struct http *http, const char *target)
{
    size_t length = strlen(http->token);
    unsigned differences = 0;
    if (strlen(target) < length + 2 || target[0] != '/' || target[length + 1] != '/')
        return NULL;
    for (size_t i = 0; i < length; i++)
        differences |= (unsigned char)(target[i + 1] ^ http->token[i]);
    return differences ? NULL : target + length + 2;
}

static mhd_result add_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                const char *value)
{
    (void)kind;
    struct url *url = context;
    if (*name || value)
        PUSH(url->parameters, (struct url_parameter){name, value ? value : ""});
    return MHD_YES;
}

static struct MHD_Response *mhd_response_of(struct response *response)
{
    if (!response->file)
        return MHD_create_response_from_buffer(response->body.length, response->body.data,
                                               MHD_RESPMEM_MUST_COPY);
    int fd = fcntl(fileno(response->file), F_DUPFD_CLOEXEC, 0);
    struct MHD_Response *mhd =
        fd < 0 ? NULL : MHD_create_response_from_fd64((uint64_t)ftello(response->file), fd);
    if (fd >= 0 && !mhd)
        close(fd);
    return mhd;
}

static mhd_result send_response(struct MHD_Connection *connection, struct response *response)
{
    struct MHD_Response *mhd = mhd_response_of(response);
    mhd_result result = MHD_NO;
    if (mhd) {
        char *disposition = xformat("attachment; filename=\"%s\"", response->file_name);
        for (size_t i = 0; i < COUNT_OF(headers); i++)
            MHD_add_response_header(mhd, headers[i][0], headers[i][1]);
        MHD_add_response_header(mhd, "Content-Type", response->content_type);
        if (*response->file_name)
            MHD_add_response_header(mhd, "Content-Disposition", disposition);
        result = MHD_queue_response(connection, response->status, mhd);
        MHD_destroy_response(mhd);
        free(disposition);
    }
    response_release(response);
    return result;
}

static void respond(struct http *http, struct MHD_Connection *connection, const char *path,
                    struct response *response)
{
    struct url url = {.path = path};
    time_t began = time(NULL);
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_parameter, &url);
    atomic_fetch_add(&http->busy, 1);
    dashboard_respond(
        http->dashboard, &url,
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        response);
    atomic_fetch_sub(&http->busy, 1);
    free(url.parameters.items);
    /* libmicrohttpd would count the time spent computing towards the idle timeout. */
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT,
                              IDLE_S + (unsigned)fmax(difftime(time(NULL), began), 0));
}

static mhd_result handle(void *context, struct MHD_Connection *connection, const char *target,
                         const char *method, const char *version, const char *upload,
                         size_t *upload_size, void **seen)
{
    (void)version, (void)upload;
    struct http *http = context;
    struct response response = {.status = HTTP_OK};
    const char *path = after_token(http, target);
    if (!is_our_host(http, MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host"))) {
        response_set_error(&response, HTTP_FORBIDDEN,
                           "the Host header is not a name of this server; see --allow-host");
    } else if (!path) {
        response_set_error(&response, HTTP_FORBIDDEN,
                           "the token is wrong; open the whole URL that qwatt serve printed");
    } else if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0) {
        response_set_error(&response, HTTP_METHOD_NOT_ALLOWED, "the dashboard is read-only");
    } else if (!*seen || *upload_size) {
        /* A response before the whole request has come would end the connection. */
        *seen = http;
        *upload_size = 0;
        return MHD_YES;
    } else {
        respond(http, connection, path, &response);
    }
    return send_response(connection, &response);
}

int http_start(struct http *http, struct dashboard *dashboard, struct error *error)
{
    http->dashboard = dashboard;
    http->daemon =
        MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD |
                             MHD_USE_POLL | MHD_USE_ITC,
                         0, NULL, NULL, handle, http, MHD_OPTION_LISTEN_SOCKET, http->socket,
                         MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
                         MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_S, MHD_OPTION_END);
    return http->daemon ? 0 : fail(error, "cannot start the server: %s", strerror(errno));
}

void http_stop(struct http *http)
{
    if (http->daemon)
        MHD_stop_daemon(http->daemon);
    else
        close(http->socket);
}

#else

int http_listen(struct http *http, struct error *error)
{
    (void)http;
    return fail(error, "this qwatt was built without libmicrohttpd, which `serve` needs; install "
                       "it (`make setup`), then `make clean all`");
}

int http_start(struct http *http, struct dashboard *dashboard, struct error *error)
{
    (void)dashboard;
    return http_listen(http, error);
}

void http_stop(struct http *http)
{
    (void)http;
}

#endif
