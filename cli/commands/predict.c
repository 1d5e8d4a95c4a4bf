/* qwatt predict: the wait and energy of a job not yet submitted. */
#include "base/time/window.h"
#include "base/util/files.h"
#include "cli/prediction_cache.h"
#include "report/prediction.h"
#include "report/sbatch.h"
#include "report/thresholds.h"

#include <time.h>

typedef ARRAY(const char *) word_list;

/* Splits a directive as sbatch does: at blanks outside quotes, up to a comment. */
static void split_directive(struct span rest, struct arena *texts, word_list *words)
{
    while ((rest = span_trim(rest)).length && rest.at[0] != '#') {
        char *word = arena_text(texts, rest.at, rest.length), *to = word, quote = 0;
        for (; rest.length && (quote || !is_blank(rest.at[0])); rest = span_skip(rest, 1)) {
            char c = rest.at[0];
            if (c == quote || (!quote && (c == '"' || c == '\'')))
                quote = quote ? 0 : c;
            else
                *to++ = c;
        }
        *to = 0;
        PUSH(*words, word);
    }
}

/* Takes the #SBATCH lines that come before the script's first command. */
static int read_script(struct submission *submission, const char *path, struct arena *texts,
                       struct error *error)
{
    struct strbuf script = {0};
    word_list words = {0};
    int status = file_read(path, &script, error);
    struct span rest = {strbuf_text(&script), script.length};
    if (!status && !span_starts(rest, "#"))
        status = misuse(error, "'%s' is no job script: it does not begin with #!", path);
    const char *slash = strrchr(path, '/');
    submission->name = slash ? slash + 1 : path;
    for (size_t number = 1; !status && rest.length; number++) {
        struct span line = span_take_line(&rest);
        if (span_trim(line).length && span_trim(line).at[0] != '#')
            break;
        if (!span_starts(line, "#SBATCH"))
            continue;
        words.count = 0;
        split_directive(span_skip(line, strlen("#SBATCH")), texts, &words);
        status = submission_parse(submission, words.items, words.count, NULL, error);
        if (status)
            error_prefix(error, "%s:%zu", path, number);
    }
    free(words.items);
    strbuf_release(&script);
    return status;
}

static int take_job(struct submission *submission, struct run *run, struct error *error)
{
    const char *const *words = (const char *const *)run->invocation->passed;
    const char *script;
    size_t count = 0;
    while (words && words[count])
        count++;
    if (!count)
        return misuse(error, "no job was given; put sbatch's options or a job script after '--'");
    submission_init(submission);
    if (submission_parse(submission, words, count, &script, error))
        return -1;
    /* The command line overrides the script, so it is read again after it. */
    if (script && (read_script(submission, script, &run->texts, error) ||
                   submission_parse(submission, words, count, &script, error)))
        return -1;
    submission_complete(submission, &run->request);
    submission->likely_user = getenv("USER");
    return 0;
}

/* The predictor for the log's end serves any later moment too. */
static bool load_cached(const struct prediction_cache *cache, const struct run *run,
                        struct predictor *cached, double *at)
{
    const char *moments[] = {NULL, run->request.at};
    struct error ignored;
    for (size_t i = 0; i < (run->request.at ? 2 : 1); i++) {
        if (prediction_cache_load(cache, moments[i], cached) &&
            !moment_parse("--at", run->request.at, &run->context.zone, cached->info.log_end, at,
                          &ignored) &&
            !(*at < cached->info.moment))
            return true;
        predictor_release(cached);
    }
    return false;
}

static int answer(struct run *run, struct submission submission, struct table *table,
                  struct error *error)
{
    struct prediction_cache cache;
    struct predictor cached;
    const struct predictor *predictor = &cached;
    struct words room[4];
    double at = MISSING;
    int status = 0;
    /* A predictor uses nothing after its moment, and so --now is --at, which can be cached. */
    run->request.at = run->request.at ? run->request.at : run->reading.now;
    run->reading.now = NULL;
    prediction_cache_init(&cache, run);
    if (!load_cached(&cache, run, &cached, &at)) {
        status = prediction_load(run, error);
        if (!status) {
            at = run->query.at;
            predictor = predictor_of(&run->data, at);
            submission = submission_aliased(&submission, &run->data, room);
            /* The cache would not notice a change to such a file. */
            if (!run->data.provenance.includes_others)
                prediction_cache_save(&cache, predictor->info.latest ? NULL : run->request.at,
                                      predictor);
        }
    }
    if (!status)
        status = prediction_answer(predictor, &submission, &run->context.zone, at, table, error);
    if (!status && !known(at) && (double)time(NULL) - predictor->info.moment > STALE_LOG_S)
        table_note(table,
                   "The log is stale: it ends over a day ago, so this is a forecast for then "
                   "and not for now.");
    predictor_release(&cached);
    prediction_cache_release(&cache);
    return status ? -1 : 0;
}

static int predict(const struct invocation *invocation, struct error *error)
{
    struct run run;
    struct submission submission;
    struct table table = {0};
    int status = run_init(&run, invocation, 0, error) || take_job(&submission, &run, error) ||
                 answer(&run, submission, &table, error);
    status = status || run_print(&run, &table, error);
    table_release(&table);
    run_release(&run);
    return status;
}

const struct command predict_command = {
    .name = "predict",
    .usage = "[SOURCE...] -- [SBATCH-OPTIONS] [SCRIPT]",
    .summary = "Forecast the wait and energy of a job not yet submitted",
    .sets = OPTIONS_SITE | OPTIONS_READING | OPTIONS_SELECTING | OPTIONS_FORMAT,
    .options =
        (const struct option[]){
            {"at", 0, "TIME", "when the job is submitted (default: the log's end)", 0}, {0}},
    .passes_on = true,
    .run = predict,
};
