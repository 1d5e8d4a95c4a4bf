# Random numbers that are the same in every awk (Park and Miller). Set `seed`.
function uniform() { state = state * 48271 % 2147483647; return state / 2147483647 }
function below(n) { return int(uniform() * n) }
function normal() { return sqrt(-2 * log(uniform())) * cos(6.283185307 * uniform()) }
BEGIN {
    state = 1 + seed * 7919
    for (i = 0; i < 10; i++) uniform()
    EPOCH = 1735689600; HOUR = 3600; DAY = 86400
}
