set grid xtics ytics linestyle 100
if (log_x) { set logscale x; set format x "%g" }
if (log_y) { set logscale y; set format y "%g".unit } else { set format y value_format; set yrange [0:top * 1.04] }
if (mark) { set arrow from graph 0, first mark to graph 1, first mark arrowstyle 1 }
if (large_points) { set xrange [x_from:x_to] }
dot = format eq "png" ? 1.7 : format eq "column" ? 0.5 : 1
plot for [i = 1:series] data using 2:(column(i + 3)) \
    with points linetype i pointtype 7 pointsize dot * (large_points && i > 1 ? 1.2 : rows > 300 ? 0.3 : 0.6) notitle, \
    for [i = 1:series] data using 2:(NaN) \
    with points linetype i pointtype 7 pointsize dot title columnhead(i + 3)
