/* qwatt config: a site file to start from. */
#include "base/data/settings.h"
#include "cli/options.h"

static int config(const struct invocation *invocation, struct error *error)
{
    struct strbuf text = {0};
    if (invocation->words.count)
        return misuse(error, "config takes no '%s'; send its output to a file",
                      invocation->words.items[0]);
    settings_describe(&text);
    fputs(text.data, stdout);
    strbuf_release(&text);
    return 0;
}

const struct command config_command = {
    .name = "config",
    .usage = "> site.ini",
    .summary = "Print a commented site file with every default",
    .run = config,
};
