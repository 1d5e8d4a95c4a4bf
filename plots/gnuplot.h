/* Drawing a chart: its data file, its gnuplot script, and running that. */
#ifndef PLOTS_GNUPLOT_H
#define PLOTS_GNUPLOT_H

#include "plots/chart.h"

/* Fails, saying why, when gnuplot cannot be run. */
int gnuplot_check(struct error *error);
/* Anything but a comma list of svg, png and pdf is misuse. */
int chart_formats_check(const char *formats, struct error *error);
/* Writes NAME.tsv and NAME.gp in `folder`. */
int chart_write(const struct chart *chart, const char *folder, struct error *error);
/* Then draws it from those files into an empty `image`, as svg, png or pdf; or as "column", a PDF
 * for one column of a paper. */
int chart_render(const struct chart *chart, const char *folder, const char *format,
                 struct strbuf *image, struct error *error);
/* Writes that image as NAME.svg, .png or .pdf. */
int chart_save(const struct chart *chart, const char *folder, const char *format,
               const struct strbuf *image, struct error *error);
/* Both of the above. */
int chart_draw(const struct chart *chart, const char *folder, const char *format,
               struct error *error);
/* Whether a script opens as chart_write opens that of a chart of this name. */
bool chart_script_is_for(const char *script, const char *name);

#endif
