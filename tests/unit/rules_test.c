/* Which rules held when, in a dataset and through a store. */
#include "base/util/files.h"
#include "base/util/random.h"
#include "ingest/load.h"
#include "ingest/pseudonyms.h"

#include "tests/unit/support.h"

#define LOG "JobID|Submit|State|User|Account|Reservation\n1|1700000000|COMPLETED|ann|lab|class\n"
#define JANUARY 1735689600.0 /* of 2025 */

/* A temporary folder with a log in it. */
struct folder {
    char *path;
    struct arena texts;
    struct fixture fixture;
    struct error error;
};

static const char *put(struct folder *folder, const char *name, const char *text)
{
    const char *path = arena_format(&folder->texts, "%s/%s", folder->path, name);
    struct strbuf bytes = {(char *)text, strlen(text), 0};
    assert_int_equal(file_write(path, &bytes, &folder->error), 0);
    return path;
}

static void folder_init(struct folder *folder)
{
    *folder = (struct folder){.fixture.context = {.threads = 1}};
    folder->path = folder_make_temporary(NULL, &folder->error);
    settings_init(&folder->fixture.context.settings);
    dataset_init(&folder->fixture.data, &folder->fixture.context);
    put(folder, "log", LOG);
}

/* Reads one source, into the store if there is one. */
static const struct site *load(struct folder *folder, const char *source, const char *store,
                               bool anonymous)
{
    struct read_options options = {.fields = EVERY_FIELD, .strict = true, .anonymous = anonymous};
    struct dataset *data = &folder->fixture.data;
    struct store_change change;
    PUSH(options.sources, source);
    dataset_release(data);
    dataset_init(data, &folder->fixture.context);
    if (store ? load_into_store(data, &options, store, &change, &folder->error)
              : load_dataset(data, &options, &folder->error))
        fail_msg("%s", folder->error.message);
    free(options.sources.items);
    return &data->site;
}

static void folder_release(struct folder *folder)
{
    fixture_release(&folder->fixture);
    folder_remove(folder->path);
    free(folder->path);
    arena_release(&folder->texts);
}

static const char *value_at(const struct site *site, const char *kind, double time,
                            const char *subject, const char *key)
{
    const char *value = site_rule_value(site_rules_at(site, "elm", kind, time), subject, key);
    return value ? value : "unset";
}

TEST(a_snapshot_holds_until_the_next_and_the_earliest_also_before_its_date)
{
    struct folder folder;
    size_t count;
    folder_init(&folder);
    put(&folder, "qos-2025-01-01", "Name|MaxJobsPU\nnormal|5\nold|\n");
    put(&folder, "qos-2025-01-02", "Name|MaxJobsPU\nold|\nnormal|5\n");
    put(&folder, "qos-2025-01-03", "Name|MaxJobsPU\nnormal|\n");
    put(&folder, "2025-01-01.conf",
        "ClusterName=elm\nPriorityWeightAge=7\nPartitionName=p MaxTime=10\n");
    put(&folder, "2025-01-05.conf", "ClusterName=elm\nPartitionName=p\n");
    const struct site *site = load(&folder, folder.path, NULL, false);
    assert_string_equal(value_at(site, "qos", 0, "normal", "MaxJobsPerUser"), "5");
    assert_string_equal(value_at(site, "qos", JANUARY + 2 * DAY_S - 1, "old", "Name"), "old");
    assert_string_equal(value_at(site, "qos", JANUARY + 2 * DAY_S, "old", "Name"), "unset");
    assert_string_equal(value_at(site, "qos", INFINITY, "normal", "MaxJobsPerUser"), "unset");
    assert_string_equal(value_at(site, "config", JANUARY, "", "priorityweightage"), "7");
    assert_int_equal(site_rules_at(site, "oak", "config", JANUARY).count, 0);
    assert_int_equal(site_rules_at(site, "", "config", JANUARY).count, 2);
    assert_null(site_option(site, "PriorityWeightAge"));
    assert_false(known(site->partitions.items->max_time_s));
    double *dates = site_rule_dates(site, &count);
    assert_true(count == 2 && dates[0] == JANUARY + 2 * DAY_S && dates[1] == JANUARY + 4 * DAY_S);
    free(dates);
    const char *store = arena_format(&folder.texts, "%s/.store", folder.path);
    load(&folder, folder.path, store, false);
    load(&folder, put(&folder, "edited", "PartitionName=p MaxTime=90 DefaultTime=9\n"), store,
         false);
    load(&folder, put(&folder, "edited", "PartitionName=p MaxTime=20\n"), store, false);
    site = load(&folder, store, NULL, false);
    assert_true(site->partitions.count == 1 && site->partitions.items->max_time_s == 1200);
    assert_false(known(site->partitions.items->default_time_s));
    folder_release(&folder);
}

/* Each day's limits are drawn from few values, so that runs of equal snapshots are common. */
TEST(a_store_gives_each_day_its_own_rules_in_any_order_of_ingests)
{
    enum { DAYS = 7, TRIALS = 12 };
    struct random random = random_stream(1, 0);
    for (int trial = 0; trial < TRIALS; trial++) {
        static const char *const limits[] = {"", "1", "2"};
        const char *paths[DAYS], *drawn[DAYS][2];
        struct folder folder;
        folder_init(&folder);
        const char *store = arena_format(&folder.texts, "%s/.store", folder.path);
        for (int day = 0; day < DAYS; day++) {
            for (int i = 0; i < 2; i++)
                drawn[day][i] = limits[random_below(&random, 3)];
            paths[day] = put(&folder, arena_format(&folder.texts, "2025-01-%02d", day + 1),
                             arena_format(&folder.texts, "Name|GrpJobs\na|%s\nb|%s\n",
                                          drawn[day][0], drawn[day][1]));
        }
        for (int i = 0; i < DAYS; i++)
            load(&folder, paths[random_below(&random, DAYS)], store, false);
        for (int i = 0; i < DAYS; i++)
            load(&folder, paths[(i * (1 + trial % (DAYS - 1))) % DAYS], store, false);
        load(&folder, put(&folder, "log", LOG), store, false);
        for (int direct = 0; direct < 2; direct++) {
            const struct site *site = load(&folder, direct ? folder.path : store, NULL, false);
            for (int day = 0; day < DAYS; day++)
                for (int i = 0; i < 2; i++)
                    assert_string_equal(value_at(site, "qos", JANUARY + (day + 0.5) * DAY_S,
                                                 i ? "b" : "a", "GrpJobs"),
                                        *drawn[day][i] ? drawn[day][i] : "unset");
        }
        folder_release(&folder);
    }
}

#define SSHARE                                                                              \
    "Account|User|RawShares|RawUsage|FairShare\nroot|||90|\n school||4|90|\n  lab||2|90|\n" \
    "   lab|ann|parent|90|0.5\n other||1|0|\n"

TEST(sshare_stands_for_the_associations_only_where_nothing_better_does)
{
    struct folder folder;
    folder_init(&folder);
    put(&folder, "sshare-2025-01-09", SSHARE);
    const struct site *site = load(&folder, folder.path, NULL, false);
    assert_string_equal(value_at(site, "usage", 0, "lab|ann|", "RawUsage"), "90");
    assert_string_equal(value_at(site, "association", 0, "lab|ann|", "Fairshare"), "parent");
    assert_string_equal(value_at(site, "association", 0, "lab||", "Parent"), "school");
    assert_string_equal(value_at(site, "association", 0, "other||", "Parent"), "root");
    assert_string_equal(value_at(site, "association", 0, "root||", "Parent"), "unset");
    put(&folder, "assoc-2025-01-01", "Cluster|Account|User|Share|GrpJobs\nelm|lab||3|8\n");
    site = load(&folder, folder.path, NULL, false);
    assert_string_equal(value_at(site, "association", INFINITY, "lab||", "GrpJobs"), "8");
    assert_string_equal(value_at(site, "association", INFINITY, "lab||", "Fairshare"), "3");
    assert_string_equal(value_at(site, "association", INFINITY, "lab||", "Parent"), "school");
    folder_release(&folder);
}

TEST(reservations_add_up_and_the_latest_dump_gives_the_end)
{
    struct folder folder;
    folder_init(&folder);
    put(&folder, "b-2025-01-01",
        "ReservationName=class StartTime=2025-01-01T00:00:00 EndTime=2025-01-09T00:00:00\n"
        "   Nodes=n[1-2] PartitionName=(null) Flags=IGNORE_JOBS\n     NodeName=n2 CoreIDs=0-3\n   "
        "Users=ann\n");
    put(&folder, "a-2025-01-03",
        "Cluster|Name|TimeStart|TimeEnd\nelm|class|2025-01-01T00:00:00|2025-01-02T00:00:00\n");
    put(&folder, "c-2025-01-04",
        "Cluster|Name|TimeStart|TimeEnd\nelm|class|1800000000|1800000060\n");
    const char *store = arena_format(&folder.texts, "%s/.store", folder.path);
    load(&folder, folder.path, store, false);
    for (int direct = 0; direct < 2; direct++) {
        const struct site *site = load(&folder, direct ? folder.path : store, NULL, false);
        assert_string_equal(value_at(site, "reservation", 0, "class|1735689600", "End"),
                            "1735776000");
        assert_string_equal(value_at(site, "reservation", INFINITY, "class|1735689600", "Nodes"),
                            "n[1-2]");
        assert_string_equal(value_at(site, "reservation", 0, "class|1800000000", "Start"),
                            "1800000000");
        assert_int_equal(site->outages.count + site->nodes.count + site->partitions.count, 0);
    }
    folder_release(&folder);
}

TEST(names_in_rules_get_the_pseudonyms_of_the_jobs)
{
    struct folder folder;
    struct site proposed;
    folder_init(&folder);
    folder.fixture.context.settings.key_file = put(&folder, ".key", "0123456789abcdef");
    const char *paths[] = {
        put(&folder, "sshare", SSHARE), put(&folder, "conf", "PartitionName=p AllowAccounts=lab\n"),
        put(&folder, "reservation",
            "ReservationName=class StartTime=1800000000 EndTime=1800000060 Users=-ann\n")};
    load(&folder, folder.path, NULL, true);
    const struct dataset *data = &folder.fixture.data;
    const char *user = dataset_name(data, data->jobs->user),
               *account = dataset_name(data, data->jobs->account);
    assert_int_equal(load_site(&proposed, data->context, paths, COUNT_OF(paths), &folder.error), 0);
    pseudonyms_apply_to_rules(data, &proposed);
    for (const struct site *site = &proposed; site; site = site == &proposed ? &data->site : NULL) {
        assert_string_equal(value_at(site, "association", 0,
                                     arena_format(&folder.texts, "%s|%s|", account, user), "Name"),
                            user);
        assert_string_equal(value_at(site, "partition", 0, "p", "AllowAccounts"), account);
        assert_string_equal(value_at(site, "reservation", 0,
                                     arena_format(&folder.texts, "%s|1800000000",
                                                  dataset_name(data, data->jobs->reservation)),
                                     "Users"),
                            arena_format(&folder.texts, "-%s", user));
        EACH (rule, site->rules) {
            const char *both = arena_format(&folder.texts, "%s %s", rule->subject, rule->value);
            assert_false(strstr(both, "ann") || strstr(both, "lab") || strstr(both, "school") ||
                         strstr(both, "class"));
        }
    }
    site_release(&proposed);
    folder_release(&folder);
}

TEST(descriptions_alone_refuse_a_log_and_a_malformed_line)
{
    struct folder folder;
    struct site site;
    folder_init(&folder);
    const struct context *context = &folder.fixture.context;
    const char *path = put(&folder, "qos", "Name|MaxWall\nnormal|1:00:00\nlong|soon\n");
    assert_int_equal(load_site(&site, context, &path, 1, &folder.error), -1);
    assert_non_null(strstr(folder.error.message, "/qos:3: MaxWall is unreadable ('soon')"));
    assert_false(folder.error.misuse);
    path = folder.path;
    assert_int_equal(load_site(&site, context, &path, 1, &folder.error), -1);
    assert_true(folder.error.misuse && strstr(folder.error.message, "/log: a log of jobs"));
    folder_release(&folder);
}

RUN_TESTS(CASE(a_snapshot_holds_until_the_next_and_the_earliest_also_before_its_date),
          CASE(a_store_gives_each_day_its_own_rules_in_any_order_of_ingests),
          CASE(sshare_stands_for_the_associations_only_where_nothing_better_does),
          CASE(reservations_add_up_and_the_latest_dump_gives_the_end),
          CASE(names_in_rules_get_the_pseudonyms_of_the_jobs),
          CASE(descriptions_alone_refuse_a_log_and_a_malformed_line))
