/* Tables: looking up columns by name, and writing JSON. */
#include "base/data/table.h"
#include "tests/unit/support.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static struct table table_without_rows(void)
{
    struct table table = {0};
    TABLE_COLUMNS(&table, {"user", "User", UNIT_TEXT}, {"jobs", "Jobs", UNIT_COUNT});
    return table;
}

/* Runs the statement in a child process, which must print the message and abort. */
#define ASSERT_ABORTS(statement, message)                   \
    do {                                                    \
        FILE *errors = tmpfile();                           \
        pid_t child = fork();                               \
        if (!child) {                                       \
            setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); \
            dup2(fileno(errors), STDERR_FILENO);            \
            statement;                                      \
            _exit(0);                                       \
        }                                                   \
        assert_aborted(child, errors, message);             \
    } while (0)

static void assert_aborted(pid_t child, FILE *errors, const char *message)
{
    char line[200] = "";
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    rewind(errors);
    assert_non_null(fgets(line, sizeof(line), errors));
    assert_non_null(strstr(line, message));
    fclose(errors);
}

TEST(a_wrong_column_in_the_code_aborts_even_with_no_rows)
{
    struct table table = table_without_rows();
    ASSERT_ABORTS(table_number_at(&table, 0, "job"), "'job' is not in the table");
    ASSERT_ABORTS(table_text_at(&table, 0, "users"), "'users' is not in the table");
    ASSERT_ABORTS(table_sum(&table, "job"), "'job' is not in the table");
    ASSERT_ABORTS(table_top_row(&table, "job"), "'job' is not in the table");
    ASSERT_ABORTS(table_sort(&table, "job", false), "'job' is not in the table");
    ASSERT_ABORTS(table_sum(&table, "user"), "'user' holds text");
    ASSERT_ABORTS(table_text_at(&table, 0, "jobs"), "'jobs' holds numbers");
    table_release(&table);
}

TEST(a_wrong_column_from_a_user_is_an_ordinary_error)
{
    struct table table = table_without_rows();
    struct error error;
    assert_true(table_has_column(&table, "jobs"));
    assert_false(table_has_column(&table, "job"));
    assert_int_equal(table_check_column(&table, "jobs", &error), 0);
    assert_int_equal(table_check_column(&table, "job", &error), -1);
    assert_string_equal(error.message, "unknown column 'job'; did you mean 'jobs'?");
    table_release(&table);
}

TEST(json_has_exact_whole_numbers_nine_digits_nulls_and_escaped_text)
{
    struct table table = table_without_rows();
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    table_text(&table, "a\"\\/\té");
    TABLE_NUMBERS(&table, 9007199254740991.0); /* 2^53 - 1 */
    table_text(&table, "");
    TABLE_NUMBERS(&table, 2.0 / 3);
    table_text(&table, "b");
    TABLE_NUMBERS(&table, MISSING);
    table_note(&table, "A \"note\".");
    table_write(&table, FORMAT_JSON, &zone_utc, out);
    fclose(out);
    assert_string_equal(text, "{\"rows\": [\n"
                              "  {\"user\":\"a\\\"\\\\/\\té\",\"jobs\":9007199254740991},\n"
                              "  {\"user\":null,\"jobs\":0.666666667},\n"
                              "  {\"user\":\"b\",\"jobs\":null}\n"
                              "], \"notes\": [\"A \\\"note\\\".\"]}\n");
    free(text);
    table_release(&table);
}

RUN_TESTS(CASE(json_has_exact_whole_numbers_nine_digits_nulls_and_escaped_text),
          CASE(a_wrong_column_in_the_code_aborts_even_with_no_rows),
          CASE(a_wrong_column_from_a_user_is_an_ordinary_error))
