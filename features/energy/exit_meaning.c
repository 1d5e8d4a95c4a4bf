#include "features/energy/exit_meaning.h"

/* Linux's numbers, whatever the machine that reads the log. */
static const char *signal_meaning(double number)
{
    static const char *const meanings[] = {[1] = "SIGHUP: hung up",
                                           [2] = "SIGINT: interrupted",
                                           [4] = "SIGILL: built for another CPU",
                                           [6] = "SIGABRT: aborted",
                                           [7] = "SIGBUS: bad memory or mapped file",
                                           [8] = "SIGFPE: arithmetic error",
                                           [9] = "SIGKILL: killed",
                                           [11] = "SIGSEGV: segmentation fault",
                                           [13] = "SIGPIPE: broken pipe",
                                           [15] = "SIGTERM: told to stop",
                                           [24] = "SIGXCPU: CPU time limit",
                                           [25] = "SIGXFSZ: file size limit"};
    size_t count = COUNT_OF(meanings);
    return number > 0 && number < (double)count ? meanings[(size_t)number] : NULL;
}

static const char *meaning_of(enum state state, double code, double signal)
{
    /* A shell reports a child's signal as 128 plus its number. */
    const char *signalled = signal_meaning(signal > 0 ? signal : code - 128);
    /* Some versions of Slurm write a code of 1 for a job that they ended. */
    if (signal == 0 && state != STATE_FAILED && (code == 0 || code == 1))
        return state == STATE_COMPLETED ? "" : "ended by Slurm";
    return signalled       ? signalled
           : signal == 125 ? "out of memory"
           : signal == 53  ? "could not be launched"
           : signal > 0    ? ""
           : code == 124   ? "stopped by timeout(1)"
           : code == 126   ? "command cannot be run"
           : code == 127   ? "command not found"
           : code > 0      ? "the program's own error"
                           : "";
}

static double number_in(struct span text)
{
    double number;
    return span_number(text, &number) ? number : MISSING;
}

bool exit_codes_may_lack_128(const struct dataset *data)
{
    size_t tables = 0;
    EACH (format, data->provenance.job_formats)
        tables += format_is_sacct_text(*format) || !strcmp(*format, "CSV");
    if (tables != 1 || data->provenance.job_formats.count != 1)
        return tables;
    for (size_t i = 0; i < data->count; i++)
        if (strtol(dataset_name(data, data->jobs[i].exit_code), NULL, 10) >= 128)
            return false;
    return true;
}

void exit_meaning(enum state state, const char *exit_code, bool may_lack_128, struct strbuf *out)
{
    struct span rest = span_of(exit_code);
    double code = number_in(span_take(&rest, ':')), signal = number_in(rest);
    const char *signalled = signal_meaning(code);
    strbuf_adds(out, meaning_of(state, code, signal));
    if (may_lack_128 && signal == 0 && code < 128 && code >= (state == STATE_FAILED ? 1 : 2))
        strbuf_addf(out, "; or code %.0f%s%s%s", code + 128, signalled ? " (" : "",
                    signalled ? signalled : "", signalled ? ")" : "");
}
