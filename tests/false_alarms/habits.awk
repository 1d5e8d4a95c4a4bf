# 150 people's jobs over 270 days. Each person's CPU use is their own level plus noise that wanders
# from week to week, so whoever looks worst in some window improves by chance. From day 200 on, those
# in the list `helped` use 30 points more.
BEGIN {
    print "JobID|User|State|Submit|Start|End|NCPUS|TotalCPU"
    for (user = 0; user < 150; user++) {
        level = -0.6 + 0.6 * normal(); wander = 1.1 * normal(); gap = (1 + 3 * uniform()) * DAY
        week = now = 0
        while ((now += int(-gap * log(uniform()))) < 270 * DAY) {
            for (; week < int(now / 7 / DAY); week++) wander = 0.85 * wander + 0.58 * normal()
            use = 1 / (1 + exp(-level - wander - 0.4 * normal())); run = int(10 * HOUR * exp(0.4 * normal()))
            if (now >= 200 * DAY && index(" " helped " ", " u" user " ")) use = use < 0.7 ? use + 0.3 : 1
            cpu = 1 + int(32 * run * use)
            printf "%d|u%d|COMPLETED|%d|%d|%d|32|%d-%02d:%02d:%02d\n", ++id, user, EPOCH + now, EPOCH + now,
                EPOCH + now + run, cpu / DAY, cpu % DAY / HOUR, cpu % HOUR / 60, cpu % 60
        }
    }
}
