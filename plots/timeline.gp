# Values run from 0, busy, to 100%, idle; a negative one is down.
set key off
set xrange [x_from:x_to]
set yrange [rows - 0.5:-0.5]
set ytics scale 0 font ",11"
set palette defined (-10 "#8a8f94", -0.01 "#8a8f94", 0 "#0072b2", 50 "#e9e2d6", 100 "#d55e00")
if (low >= 0) { set palette defined (0 "#0072b2", 50 "#e9e2d6", 100 "#d55e00") }
set cbrange [(low < 0 ? -10 : 0):100]
set cbtics ("down" -5, "busy" 4, "half idle" 50, "idle" 100) scale 0
every_nth = (rows + 59) / 60
span = (x_to - x_from) * 1.0 / series
plot data matrix skip 1 every ::3 using (x_from + ($1 - 2.5) * span):2:3 with image, \
    data every every_nth using (x_from):($0 * every_nth):ytic(1) with points pointsize 0
