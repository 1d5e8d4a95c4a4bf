# shellcheck shell=bash
LOG=$INPUTS/mini-cluster/recommended.txt

# Makes a file of each kind of packing, and lists them in $packed.
pack() {
    cp "$LOG" log
    cp "$INPUTS/mini-cluster/slurm.conf" .
    gzip -c log >log.gz
    xz -c log >log.xz
    zstd -qc log >log.zst
    bzip2 -c log >log.bz2
    tar -cf log.tar slurm.conf log
    gzip -c log.tar >log.tgz
    zip -q log.zip slurm.conf log
    packed=(log.gz log.xz log.zst log.bz2 log.tar log.tgz log.zip)
}

test_every_packing_gives_the_same_jobs_from_a_file_or_a_pipe() {
    pack
    show usage log --by user
    cut -d, -f1-7 table >plain
    iconv -f UTF-8 -t UTF-16 "$INPUTS/mini-cluster/recommended.txt" >log.utf16
    sed 's/$/\r/' log >log.crlf
    for file in "${packed[@]}" log.utf16 log.crlf; do
        show usage "$file" --by user
        same plain <(cut -d, -f1-7 table)
        show usage - --by user < <(cat "$file")
        same plain <(cut -d, -f1-7 table)
    done
}

test_each_encoding_gives_the_same_name() {
    printf '%s\n' 'JobID|State|Submit|JobName' '1|PENDING|1740816000|größe' >utf-8
    printf '\xef\xbb\xbf' | cat - utf-8 >with-mark
    for encoding in UTF-16LE UTF-16BE; do iconv -f UTF-8 -t $encoding with-mark >$encoding.txt; done
    iconv -f UTF-8 -t LATIN1 utf-8 >latin-1
    for file in utf-8 with-mark UTF-16{LE,BE}.txt latin-1; do
        show jobs "$file"
        expect job_id=1 name=größe
    done
    head -c -1 UTF-16LE.txt >cut-short
    refuses 1 'cut-short: its UTF-16 text is damaged' show jobs cut-short
}

test_packed_files_joined_end_to_end_are_read_to_the_end() {
    for packer in gzip xz zstd bzip2; do
        { head -n 50 "$LOG" | $packer && tail -n +51 "$LOG" | $packer; } >joined
        show jobs joined --strict
        expect_rows 67
    done
}

# Damage may fall where it does no harm, but must never give other jobs.
fails_or_gives_all() {
    if qwatt show jobs "$1" --format csv >damaged 2>errors; then
        cmp -s whole damaged || die "$2 gave other jobs with no error"
    else
        has errors "$1"
    fi
}

test_a_cut_archive_is_an_error_and_never_fewer_jobs() {
    pack
    for file in "${packed[@]}"; do
        qwatt show jobs "$file" --format csv --quiet >whole
        for tenths in 1 3 5 7 9; do
            head -c $(($(stat -c %s "$file") * tenths / 10)) "$file" >"cut"
            fails_or_gives_all cut "$file cut at $tenths tenths"
        done
    done
}

test_an_archive_cut_between_two_members_is_an_error() {
    cp "$INPUTS/waits.txt" first
    cp "$LOG" second
    tar -cf both.tar first second
    head -c $((512 + ($(stat -c %s first) + 511) / 512 * 512)) both.tar >cut.tar
    refuses 1 'cut.tar: the archive is damaged' show jobs cut.tar
    zip -q both.zip first second
    head -c "$(grep -abo $'PK\x03\x04' both.zip | sed -n '2s/:.*//p')" both.zip >cut.zip
    refuses 1 'cut.zip: the archive is damaged' show jobs cut.zip
}

test_bytes_after_the_packed_data_are_an_error() {
    for packer in gzip xz zstd bzip2; do
        { head -n 50 "$LOG" | $packer && tail -n +51 "$LOG"; } >appended
        refuses 1 damaged show jobs appended
    done
}

# A plain tar has no checksum of its members.
test_a_changed_byte_is_an_error_and_never_other_jobs() {
    pack
    for file in log.gz log.xz log.zst log.bz2 log.tgz log.zip; do
        qwatt show jobs "$file" --format csv --quiet >whole
        for tenths in 1 3 5 7 9; do
            cp "$file" changed
            printf '\125\252' | dd of=changed bs=1 seek=$(($(stat -c %s "$file") * tenths / 10)) conv=notrunc status=none
            fails_or_gives_all changed "$file changed at $tenths tenths"
        done
    done
}

test_a_folder_passes_over_what_is_no_log_and_says_so() {
    mkdir -p logs/old
    cp "$LOG" logs/old
    echo 'Some notes.' >logs/README
    show jobs logs
    expect_rows 67
    has errors 'logs/README: passed over'
}
