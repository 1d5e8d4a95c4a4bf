set grid xtics ytics linestyle 100
set format y value_format
if (mark) { set arrow from graph 0, first mark to graph 1, first mark arrowstyle 1 }
if (x_to > x_from) { set xrange [x_from:x_to] }
if (time_x && x_to == x_from) { set xrange [x_from - 86400:x_to + 86400] }
if (log_x) { set logscale x }
if (log_y) { set logscale y } else { set yrange [(low < 0 ? low * 1.05 : 0):top * 1.04] }
# Dashes tell series apart when the colours run out.
do for [i = 1:series] {
    set style line i linetype i linewidth 2 dashtype 1 + (i - 1) / 12 \
        pointtype 7 pointsize (rows > 40 ? 0 : 0.4)
}
if (band) {
    set key off
    set offsets graph 0.02, graph 0.02, 0, 0
    plot data using 2:(valid(5) ? $5 : $4):(0):(valid(6) ? $6 - $5 : 0) with vectors nohead linewidth 1.5 linecolor rgb "#666666", \
        data using 2:4 with linespoints linestyle 1
    exit
}
if (label_width) {
    # The rows that have labels are the ticks.
    if ((rows > 12 ? rows / 2 : rows) * (label_width + 1) > 100) { set xtics rotate by 30 right }
    plot for [i = 1:series] data using 2:(column(i + 3)):xtic(strlen(strcol(1)) ? strcol(1) : NaN) \
        with linespoints linestyle i title columnhead(i + 3)
} else {
    plot for [i = 1:series] data using 2:(column(i + 3)) \
        with linespoints linestyle i title columnhead(i + 3)
}
