set grid xtics ytics linestyle 100
if (log_x) { set logscale x; set format x "%g" }
if (log_y) { set logscale y; set format y "%g".unit } else { set format y value_format; set yrange [0:top * 1.04] }
dot = format eq "png" ? 1.7 : 1
plot for [i = 1:series] data using 2:(column(i + 3)) \
    with points linetype i pointtype 7 pointsize dot * (rows > 300 ? 0.3 : 0.6) notitle, \
    for [i = 1:series] data using 2:(NaN) \
    with points linetype i pointtype 7 pointsize dot title columnhead(i + 3)
