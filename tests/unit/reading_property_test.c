/* Seeded properties of reading: how a log is laid out or divided never changes its jobs. */
#include "base/util/random.h"

#include "tests/unit/support.h"

enum { ROUNDS = 40, JOBS = 60, MOST_FILES = 4, MOST_STEPS = 2 };
enum { ID, USER, STATE, SUBMIT, START, END, ELAPSED, CPUS, TRES, NODES, RSS, NAME, COLUMNS };

static const char *const titles[COLUMNS] = {"JobID",     "User",     "State",      "Submit",
                                            "Start",     "End",      "ElapsedRaw", "NCPUS",
                                            "AllocTRES", "NodeList", "MaxRSS",     "JobName"};

/* In the order that a dataset has them. */
struct planted {
    int id, cpus, gpus, step_count;
    double submit, start, elapsed_s, peak_kb;
    const char *name;
};

struct style {
    int order[COLUMNS];
    const char *delimiter, *line_end;
    bool trailing, quoted, epoch;
};

static void plant(struct planted *jobs, struct random *random)
{
    static const char *const names[] = {"sim", "two words", "a|b|c", "x;y,z", "größe", "up\ndown"};
    double submit = 1740816000;
    for (int i = 0; i < JOBS; i++) {
        struct planted *job = &jobs[i];
        submit += random_below(random, 3) * 500;
        *job = (struct planted){.id = 100 + i, .submit = submit};
        job->cpus = 1 + (int)random_below(random, 64);
        job->gpus = (int)random_below(random, 3);
        job->step_count = (int)random_below(random, MOST_STEPS + 1);
        job->start = submit + random_below(random, 5000);
        job->elapsed_s = 10 + random_below(random, 5000);
        job->peak_kb = 10 + random_below(random, 100000);
        job->name = names[random_below(random, COUNT_OF(names))];
    }
}

static struct style choose_style(struct random *random)
{
    static const char *const delimiters[] = {"|", "\x1f", "^|^", "\t", ";", ","};
    uint32_t which = random_below(random, COUNT_OF(delimiters));
    struct style style = {.delimiter = delimiters[which], .quoted = which >= 3};
    style.line_end = random_below(random, 4) ? "\n" : "\r\n";
    style.trailing = random_below(random, 2);
    style.epoch = random_below(random, 2);
    for (int i = 0; i < COLUMNS; i++) {
        uint32_t other = random_below(random, (uint32_t)i + 1);
        style.order[i] = style.order[other];
        style.order[other] = i;
    }
    return style;
}

static void add_row(struct strbuf *out, const struct style *style, const char *const *cells)
{
    for (int i = 0; i < COLUMNS; i++) {
        const char *cell = cells[style->order[i]];
        const char *quote = style->quoted && strpbrk(cell, ",;\n") ? "\"" : "";
        strbuf_addf(out, "%s%s%s%s", quote, cell, quote,
                    i + 1 < COLUMNS || style->trailing ? style->delimiter : "");
    }
    strbuf_adds(out, style->line_end);
}

static const char *spell_time(struct arena *texts, const struct style *style, double instant)
{
    return style->epoch ? arena_format(texts, "%.0f", instant)
                        : arena_format(texts, "%.19s", say_iso(instant).text);
}

/* An `early` record was dumped while the job ran. */
static void add_job(struct strbuf *out, const struct style *style, const struct planted *job,
                    bool early)
{
    struct arena texts = {0};
    const char *cells[COLUMNS] = {
        [ID] = arena_format(&texts, "%d", job->id),
        [USER] = "ann",
        [STATE] = early ? "RUNNING" : "COMPLETED",
        [SUBMIT] = spell_time(&texts, style, job->submit),
        [START] = spell_time(&texts, style, job->start),
        [END] = early ? "Unknown" : spell_time(&texts, style, job->start + job->elapsed_s),
        [ELAPSED] = arena_format(&texts, "%.0f", early ? 5 : job->elapsed_s),
        [CPUS] = arena_format(&texts, "%d", job->cpus),
        [TRES] = arena_format(&texts, "cpu=%d,gres/gpu=%d,node=2", job->cpus, job->gpus),
        [NODES] = "n[1,3]",
        [RSS] = "",
        [NAME] = job->name};
    add_row(out, style, cells);
    for (int step = 0; step < job->step_count; step++) {
        cells[ID] = arena_format(&texts, "%d.%s", job->id, step ? "0" : "batch");
        cells[USER] = "";
        cells[NAME] = step ? "srun" : "batch";
        cells[RSS] = early ? "" : arena_format(&texts, "%.0fK", job->peak_kb - step);
        add_row(out, style, cells);
    }
    arena_release(&texts);
}

static void expect_planted(const struct dataset *data, const struct planted *jobs, int round)
{
    if (data->count != JOBS)
        fail_msg("round %d: %zu jobs", round, data->count);
    for (int i = 0; i < JOBS; i++) {
        const struct job *job = &data->jobs[i];
        const struct planted *want = &jobs[i];
        if (job->raw_id != want->id || job->state != STATE_COMPLETED ||
            job->wait_s != want->start - want->submit || job->elapsed_s != want->elapsed_s ||
            job->cpus != (float)want->cpus || job->gpus != (float)want->gpus ||
            or_else(job->mem_used_bytes, 0) != (want->step_count ? want->peak_kb * 1024 : 0) ||
            strcmp(dataset_name(data, job->name), want->name) != 0)
            fail_msg("round %d: job %d, '%s', differs", round, want->id,
                     dataset_name(data, job->name));
    }
}

/* Each job is in one file, in a shuffled place; others may repeat it, or hold an early record. */
static void try_round(int round, int file_count)
{
    struct random random = random_stream((uint64_t)round, (uint64_t)file_count);
    struct planted jobs[JOBS];
    struct strbuf files[MOST_FILES] = {0};
    const char *texts[MOST_FILES + 1] = {0};
    int homes[JOBS];
    struct fixture fixture;
    plant(jobs, &random);
    for (int i = 0; i < JOBS; i++)
        homes[i] = (int)random_below(&random, (uint32_t)file_count);
    for (int file = 0; file < file_count; file++) {
        struct style style = choose_style(&random);
        uint32_t first = random_below(&random, JOBS);
        add_row(&files[file], &style, titles);
        for (uint32_t i = 0; i < JOBS; i++) {
            uint32_t at = (first + i * 7) % JOBS, luck = random_below(&random, 4);
            if (homes[at] == file || luck < 2)
                add_job(&files[file], &style, &jobs[at], homes[at] != file && luck);
        }
        texts[file] = files[file].data;
    }
    fixture_load(&fixture, texts);
    expect_planted(&fixture.data, jobs, round);
    fixture_release(&fixture);
    for (int file = 0; file < file_count; file++)
        strbuf_release(&files[file]);
}

TEST(any_order_of_columns_and_any_delimiter_give_the_planted_jobs)
{
    for (int round = 0; round < 5 * ROUNDS; round++)
        try_round(round, 1);
}

TEST(any_split_into_overlapping_files_gives_the_planted_jobs)
{
    for (int round = 0; round < ROUNDS; round++)
        try_round(round, 2 + round % (MOST_FILES - 1));
}

RUN_TESTS(CASE(any_order_of_columns_and_any_delimiter_give_the_planted_jobs),
          CASE(any_split_into_overlapping_files_gives_the_planted_jobs))
