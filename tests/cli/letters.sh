# shellcheck shell=bash
# Drafts to those who leave resources unused.

# runs COUNT USER TRES USAGE [SECONDS [FIRST_DAY [NAME]]]: a job a day, from 2025-03-01 as day 0.
# STATE and ASKED, if set, are their state and ReqTRES.
runs() {
    local i id at
    [ -e log ] || echo 'JobID|User|Account|JobName|State|Start|ElapsedRaw|AllocTRES|TRESUsageInTot|ReqTRES' >log
    id=$(wc -l <log)
    for ((i = 0; i < $1; i++)); do
        at=$((1740787200 + (${6-0} + i) * 86400))
        printf '%s\n' "$((id + i))|$2|physics|${7-train}|${STATE-COMPLETED}|$at|${5-7200}|$3||${ASKED-$3}" \
            "$((id + i)).batch|||batch|COMPLETED|$at|${5-7200}|$3|$4|" >>log
    done
}

drafts() { (cd "$1" && echo ./*.*); }
expect_drafts() { [ "$(drafts "$1")" = "$2" ] || die "drafts: $(drafts "$1")"; }
says() { tr -s '\r\n ' ' ' <"$1" >flat && has flat "$2"; }

test_only_repeated_and_costly_low_use_gets_a_letter() {
    runs 4 idle gres/gpu=1 gres/gpuutil=5
    runs 3 thrice gres/gpu=1 gres/gpuutil=5
    runs 4 cheap gres/gpu=1 gres/gpuutil=5 3600
    runs 40 brief gres/gpu=1 gres/gpuutil=5 599
    runs 4 enough gres/gpu=1 gres/gpuutil=10
    runs 4 unknown gres/gpu=1 cpu=01:00:00
    runs 4 reformed gres/gpu=1 gres/gpuutil=5 7200 -100
    qwatt letters log -o out --set letters.domain=example.org
    expect_drafts out './idle.eml ./letters.csv'
    has out/idle.eml 'To: idle@example.org'
    says out/idle.eml 'used at most 5.0%, which left at least 7.60 GPU-hours unused'
    says out/idle.eml '4 2025-03-04 1 GPU for 2 h'
    says out/idle.eml 'Low use does not mean low scientific value'
    [ "$(stat -c %a out/idle.eml)" = 600 ]
}

test_explain_says_why_or_why_not() {
    runs 4 idle gres/gpu=1 gres/gpuutil=5
    runs 3 thrice gres/gpu=1 gres/gpuutil=5
    runs 2 thrice gres/gpu=1 cpu=01:00:00
    qwatt letters log --explain idle >why
    has why 'idle gets a letter, about GPU use'
    qwatt letters log --explain thrice >why
    has why 'thrice gets no letter'
    has why '2 not measured'
    has why 'Jobs of low use: 3, which is not over the threshold of 3'
    qwatt letters log --explain idle --set 'letters.exempt_names=tr*' >why
    has why '4 exempt by the site file'
    refuses 1 "no job of the user 'nobody'" letters log --explain nobody
    [ ! -e qwatt-letters ]
}

test_the_change_suits_the_jobs() {
    runs 4 none gres/gpu:a100_80gb=1 gres/gpuutil=0
    runs 4 many gres/gpu:a100_80gb=4 gres/gpuutil=20
    runs 4 small gres/gpu:a100_80gb=1 gres/gpuutil=5,gres/gpumem=12G
    runs 1 other gres/gpu:t4_16gb=2 gres/gpuutil=190
    runs 4 serial cpu=64,mem=64G,node=1 cpu=10:00:00,mem=60G 36000
    runs 4 roomy cpu=1,mem=500G,node=1 cpu=10:00:00,mem=10G 36000
    qwatt letters log -o out --format text
    says out/none.txt 'no GPU use at all'
    says out/many.txt '--gpus=1'
    says out/small.txt '--gres=gpu:t4_16gb:1'
    says out/serial.txt 'Ask for 1 CPU,'
    says out/roomy.txt '--mem=11G'
    cp out/letters.csv table
    expect name=serial topics=cpu unused_hours=2520
    expect name=roomy topics=memory unused_hours=19600
}

test_a_group_gets_one_letter_for_its_members() {
    runs 2 ann gres/gpu=1 gres/gpuutil=5
    runs 2 bob gres/gpu=1 gres/gpuutil=1
    qwatt letters log -o out --by group --set groups.lab=ann,bob --set addresses.lab=head@example.org
    expect_drafts out './lab.eml ./letters.csv'
    has out/lab.eml 'To: head@example.org'
    says out/lab.eml 'suggest to bob'
}

test_with_no_recent_data_the_latest_window_is_used_and_named() {
    runs 4 idle gres/gpu=1 gres/gpuutil=5
    runs 1 other gres/gpu=1 cpu=01:00:00 7200 200
    qwatt letters log -o out 2>errors
    has errors 'latest window that has one, from 2025-03-01 to 2025-03-04'
    says out/idle.eml 'from 2025-03-01 to 2025-03-04'
}

test_hostile_names_stay_inside_the_folder_and_out_of_the_headers() {
    runs 4 ../../escaped gres/gpu=1 gres/gpuutil=5
    runs 4 $'x\rBcc: v@example.org' gres/gpu=1 gres/gpuutil=5 7200 0 '{{closing}}'
    runs 4 'a@b.org, c' gres/gpu=1 gres/gpuutil=5 7200 0 "$(printf 'é%.0s' {1..900})"
    runs 4 'Zoë =?utf-8?q?=0A?=' gres/gpu=1 gres/gpuutil=5
    printf '@@ subject\nFor {{name}}\n{{jobs}}\n' >wording
    mkdir -p a/b
    qwatt letters log -o a/b/out --set letters.domain=example.org --set letters.template=wording
    [ "$(find . -name '*.eml' | grep -c '^./a/b/out/[A-Za-z0-9_][-A-Za-z0-9_]*\.eml$')" = 4 ]
    python3 - a/b/out/*.eml <<'PYTHON'
import email, email.policy, sys
subjects = []
for path in sys.argv[1:]:
    raw = open(path, "rb").read()
    mail = email.message_from_bytes(raw, policy=email.policy.strict)
    assert mail.keys() == ["From", "To", "Date", "Subject", "X-Unsent", "MIME-Version",
                           "Content-Type", "Content-Transfer-Encoding"], mail.keys()
    assert not any(mail[key].defects for key in mail.keys()), path
    assert not mail["To"].addresses and mail["Date"].datetime.year == 2025
    assert mail.get_content().count("scientific") == 1
    assert all(len(line) < 999 and b"\r" not in line and b"\n" not in line for line in raw.split(b"\r\n"))
    subjects.append(mail["Subject"])
assert any(subject.startswith("For Zoë =?utf-8?q?=0A?=") for subject in subjects), subjects
PYTHON
    refuses 2 'letters.from takes one bare address' letters log --set $'letters.from=a@b.org\nBcc: c@d.org'
}

test_a_template_changes_the_wording_and_a_slip_in_it_is_named() {
    runs 4 idle gres/gpu=1 gres/gpuutil=5
    qwatt letters --template | sed 's/^Hello /Dear /' >wording
    qwatt letters log -o out --set letters.template=wording
    has out/idle.eml 'Dear idle,'
    printf '@@ letter\n%01200d\n' 7 >wording
    qwatt letters log -o long --set letters.template=wording
    [ "$(sed '1,/^\r$/d' long/idle.eml | base64 -di | tr -d '\r')" = "$(printf %01200d 7)" ]
    printf '@@ letter\nHi {{nmae}}\n' >wording
    refuses 2 "wording:2: letters have no key '{{nmae}}'" letters log --set letters.template=wording
    printf '@@ leter\n' >wording
    refuses 2 "wording:1: letters have no part 'leter'" letters log --set letters.template=wording
}

test_earlier_drafts_are_never_mixed_with_new_ones() {
    runs 4 ann gres/gpu=1 gres/gpuutil=5
    runs 4 bob gres/gpu=1 gres/gpuutil=5
    qwatt letters log -o out
    refuses 1 'drafts of an earlier run' letters log -o out --user ann
    echo mine | tee out/notes.txt >outside.txt
    echo ../outside.txt >>out/letters.csv
    qwatt letters log -o out --user ann --replace
    expect_drafts out './ann.eml ./letters.csv ./notes.txt'
    has outside.txt mine
    mkdir other && echo mine >other/ann.eml
    refuses 1 'is in the way' letters log -o other --replace
    has other/ann.eml mine
}

test_anonymous_letters_hold_no_real_name() {
    runs 4 marie gres/gpu=1 gres/gpuutil=5
    runs 4 pierre gres/gpu=1 gres/gpuutil=5
    local site=(--anonymous --set letters.domain=example.org --set addresses.marie=marie@example.org
        --set letters.exempt_users=pierre --set letters.from=pierre@example.org --set letters.signature=pierre)
    qwatt letters log -o out/users "${site[@]}"
    qwatt letters log -o out/groups --by account "${site[@]}"
    qwatt letters log --explain marie "${site[@]}" >out/why
    find out >names && mv names out
    [ "$(grep -c '\.eml$' out/names)" = 2 ]
    has out/why 'gets a letter'
    for name in marie pierre physics train; do lacks out $name; done
}

test_the_sample_gives_one_letter_about_gpus() {
    qwatt letters "$SAMPLE" -o out
    cp out/letters.csv table
    expect topics=gpu name=u064 low_jobs=34
    expect_rows 1
}

test_nobody_is_written_to_on_a_figure_that_may_be_too_low() {
    STATE=TIMEOUT runs 4 killed cpu=64,mem=64G,node=1 cpu=00:00:01,mem=60G 36000
    STATE=FAILED runs 4 early cpu=1,mem=500G,node=1 cpu=10:00:00,mem=10G 36000
    STATE=NODE_FAIL runs 4 unlucky gres/gpu=1 gres/gpuutil=5
    ASKED=cpu=1 runs 40 threads cpu=2,mem=2G,node=1 cpu=01:00:00,mem=1G 72000
    runs 4 steps cpu=1,mem=500G,node=1 cpu=10:00:00,mem=40G 36000
    grep 'mem=40G' log >steps
    for step in 0 1 2; do sed "s/[.]batch/.$step/" steps >>log; done
    runs 4 serial cpu=64,mem=64G,node=1 cpu=10:00:00,mem=60G 36000
    qwatt letters log -o out
    expect_drafts out './letters.csv ./serial.eml'
    qwatt letters log --explain killed >why
    has why '4 may have used more than was recorded (Slurm may lose the CPU time'
}

test_memory_is_judged_by_what_all_steps_and_tasks_could_have_held() {
    local id at who
    echo 'JobID|User|JobName|State|Start|ElapsedRaw|AllocTRES|MaxRSS' >log
    for id in 1 2 3 4; do
        at=$((1740787200 + id * 86400))
        # 10 GB of 500: by one process, or by each of up to 32 tasks.
        for who in 1:script:batch 2:mpi:0; do
            IFS=: read -r tens user step <<<"$who"
            printf '%s\n' "$tens$id|$user|x|COMPLETED|$at|36000|cpu=32,mem=500G,node=1|" \
                "$tens$id.extern||extern|COMPLETED|$at|36000|cpu=32,mem=500G,node=1|1M" \
                "$tens$id.$step||x|COMPLETED|$at|36000|cpu=32,mem=500G,node=1|10G" >>log
        done
    done
    qwatt letters log -o out 2>errors
    expect_drafts out './letters.csv ./script.eml'
    has errors 'Memory used may read too low for 4 jobs'
}

test_the_change_would_have_suited_the_other_runs_too() {
    runs 4 varied cpu=1,mem=500G,node=1 cpu=10:00:00,mem=10G 36000
    runs 1 varied cpu=1,mem=500G,node=1 cpu=10:00:00,mem=100G 36000
    runs 4 peaky cpu=1,mem=500G,node=1 cpu=10:00:00,mem=10G 36000
    STATE=OUT_OF_MEMORY runs 1 peaky cpu=1,mem=500G,node=1 cpu=00:01:00,mem=1G 60
    runs 4 wide cpu=2,mem=500G,node=2 cpu=20:00:00,mem=20G 36000
    ASKED=cpu=1 runs 4 whole cpu=64,mem=64G,node=1 cpu=10:00:00,mem=1G 36000
    runs 4 model gres/gpu:a100_80gb=4 gres/gpuutil=20,gres/gpumem=280G
    runs 4 loaded gres/gpu:a100_80gb=1 gres/gpuutil=0,gres/gpumem=70G
    runs 1 other gres/gpu:a100_80gb=2 gres/gpuutil=190
    qwatt letters log -o out --format text
    says out/varied.txt '--mem=110G'
    says out/peaky.txt 'other runs of "train" may need all'
    says out/wide.txt 'Try --mem=11G on one run first'
    says out/whole.txt 'given more than they asked for'
    says out/model.txt 'the GPU mostly waits'
    says out/loaded.txt 'the GPU mostly waits'
}

test_wildcards_that_pseudonyms_defeat_are_owned_up_to() {
    runs 4 course1 gres/gpu=1 gres/gpuutil=5
    qwatt letters log -o out --anonymous --set 'letters.exempt_users=course*' 2>errors
    has errors 'those jobs are not exempt'
}

test_a_letter_that_was_sent_is_not_drafted_again_within_the_set_time() {
    runs 4 ann gres/gpu=1 gres/gpuutil=5
    runs 4 bob gres/gpu=1 gres/gpuutil=5
    qwatt ingest log --db store --quiet
    qwatt letters store -o out
    refuses 2 'cannot have been sent on 2025-01-01' sent out/ann.eml --db store --on 2025-01-01
    refuses 1 'is not among the drafts' sent out/cat.eml --db store
    sqlite3 store 'SELECT * FROM records' >before
    qwatt sent out/ann.eml --db store --on 2025-03-05
    same before <(sqlite3 store 'SELECT * FROM records')
    qwatt letters store -o again
    expect_drafts again './bob.eml ./letters.csv'
    qwatt letters store --explain ann >why
    has why 2025-03-05
    show follow-up store
    expect name=ann use_before=0.05 use_after= 'effect=too early'
    runs 4 ann gres/gpu=1 gres/gpuutil=8 7200 70
    qwatt ingest log --db store --quiet
    qwatt letters store -o later
    expect_drafts later './ann.eml ./letters.csv'
    qwatt letters store -o anonymous --anonymous
    refuses 1 'names nobody' sent anonymous --db store
}
