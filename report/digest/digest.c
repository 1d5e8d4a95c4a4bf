#include "report/digest/checks.h"

#include "base/text/text.h"
#include "report/analyses/energy/energy_sums.h"

/* A figure stands out at this many times the highest earlier week, and the median week. */
#define OVER_HIGHEST 2
#define OVER_USUAL 3
#define NEARLY_A_WEEK_S (6 * DAY_S)

bool stands_out(const struct digest *digest, const double weekly[DIGEST_WEEKS], double *usual)
{
    double earlier[DIGEST_WEEKS];
    memcpy(earlier, weekly + 1, (digest->week_count - 1) * sizeof(*weekly));
    size_t count = sort_values(earlier, digest->week_count - 1);
    *usual = percentile(earlier, count, 0.5);
    if (count < FEWEST_EARLIER_WEEKS)
        return false;
    /* One week that stood out itself must not hide the next for two months. */
    bool has_outlier =
        count > FEWEST_EARLIER_WEEKS && earlier[count - 1] >= OVER_HIGHEST * earlier[count - 2];
    double highest = greater(earlier[count - 1 - has_outlier], weekly[1]);
    return weekly[0] > 0 && weekly[0] >= OVER_HIGHEST * highest && weekly[0] >= OVER_USUAL * *usual;
}

const char *evidence(struct digest *digest, const char *table, const char *option,
                     const char *value)
{
    struct strbuf words = {0};
    strbuf_adds(&words, table);
    if (option) {
        strbuf_addf(&words, " --%s ", option);
        escape_shell(&words, value);
    }
    return strbuf_move(&words, &digest->texts).at;
}

const char *short_name(struct digest *digest, const char *name)
{
    enum { WIDEST = 60 };
    struct strbuf shorter = {0};
    text_shorten(&shorter, *name ? name : "(none)", WIDEST);
    return strbuf_move(&shorter, &digest->texts).at;
}

static void sum_up(struct digest *digest)
{
    struct query week = digest->weeks[0];
    struct table usage = {0}, waits = {0};
    struct strbuf line = {0};
    struct error unused;
    if (!analysis_run(&usage_analysis, &week, "none", &usage, &unused))
        strbuf_addf(&line, "%s ended", say_counted(table_number_at(&usage, 0, "jobs"), "job").text);
    if (!analysis_run(&waits_analysis, &week, "none", &waits, &unused) &&
        known(table_number_at(&waits, 0, "p90_s")))
        strbuf_addf(&line, "; 90%% started within %s",
                    say_seconds(table_number_at(&waits, 0, "p90_s")).text);
    struct energy_figure wasted = energy_sums_wasted(energy_sums_in_all(&week));
    double share = share_of_energy(&week, wasted.kwh);
    if (dataset_has(digest->data, HAS(STATE)) && known(share))
        strbuf_addf(&line, "; failures took %s%s of the energy",
                    wasted.estimated_kwh > 0 ? "about " : "", say_share(share).text);
    strbuf_addc(&line, '.');
    digest->figures = strbuf_move(&line, &digest->texts).at;
    table_release(&usage);
    table_release(&waits);
}

static int by_urgency(const void *first, const void *second)
{
    const struct week_change *a = first, *b = second;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return a->weight != b->weight ? (a->weight > b->weight ? -1 : 1) : strcmp(a->what, b->what);
}

int digest_init(struct digest *digest, const struct query *query, double now, struct error *error)
{
    const struct dataset *data = query->data;
    *digest = (struct digest){.data = data, .now = now};
    for (size_t week = 0; week < DIGEST_WEEKS; week++) {
        struct request request = query->request;
        request.since = arena_format(&digest->texts, "%zuw", week + 1);
        request.until = week ? arena_format(&digest->texts, "%zuw", week) : NULL;
        if (week && !(data->last - (double)week * WEEK_S - data->complete_from >= NEARLY_A_WEEK_S))
            break;
        if (query_init(&digest->weeks[digest->week_count++], data, &request, error))
            return -1;
    }
    check_ingest(digest);
    check_nodes(digest);
    check_loops(digest);
    check_waits(digest);
    check_meters(digest);
    check_waste(digest);
    if (digest->changes.count)
        qsort(digest->changes.items, digest->changes.count, sizeof(*digest->changes.items),
              by_urgency);
    sum_up(digest);
    return 0;
}

void digest_release(struct digest *digest)
{
    for (size_t week = 0; week < digest->week_count; week++)
        query_release(&digest->weeks[week]);
    free(digest->changes.items);
    arena_release(&digest->texts);
}
