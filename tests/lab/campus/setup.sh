# shellcheck shell=sh
# $1 is "accounts" before the controller starts, and "running" after.
add() { sacctmgr -Qi add "$@"; }
set_() { sacctmgr -Qi modify "$@"; }
if [ "$1" = accounts ]; then
    add cluster campus
    add qos high priority=100
    add account science fairshare=60
    add account engineering fairshare=40
    for account in a1:science:50 a2:science:30 a3:science:20 a4:engineering:60 a5:engineering:30 a6:engineering:10; do
        IFS=: read -r name parent share <<END
$account
END
        add account "$name" parent="$parent" fairshare="$share"
        n=${name#a}
        add user "u${n}1,u${n}2,u${n}3,u${n}4,u${n}5" account="$name" qos=normal,high defaultqos=normal
    done
else
    set_ qos normal set MaxTRESPerUser=cpu=192,gres/gpu=6
    set_ qos high set MaxTRESPerUser=cpu=64
    set_ account a5 where user= set GrpTRES=cpu=160
    scontrol create reservation reservationname=repair starttime=2025-03-05T08:00:00 duration=6:00:00 users=root flags=maint nodes='c[01-10]'
fi
