#!/usr/bin/env bash
# Times `maybeset` beside poppy and huniq, and prints a Markdown table.
#
#   cargo install poppy-filters huniq
#   cargo install --path crates/maybeset-cli
#   crates/maybeset-cli/benches/peers.sh [build] [check] [count] [dedupe] [repeats] [strict] [growth] [linear]
#
# Needs GNU time. KEYS (10000000) and ROUNDS (3) set the size; DATA names a directory that keeps the
# generated input between runs. `linear` runs only if named: it takes ten times KEYS, and 4 GB of disk.
set -euo pipefail

keys=${KEYS:-10000000}
rounds=${ROUNDS:-3}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
data=$(realpath "${DATA:-$work}")
cd "$work"

# Distinct names of 17 bytes per line on average; queries of which a random half are among them; and
# as many lines drawn from the first hundredth of the names.
export names=$data/names-$keys.txt queries=$data/queries-$keys.txt repeats=$data/repeats-$keys.txt
if [[ ! -f $repeats ]]; then
    awk -v count="$keys" 'BEGIN {
        srand(1)
        letters = "abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyz"
        for (i = 0; i < count; i++) {
            name = substr(letters, 1 + int(rand() * 26), 2 + int(rand() * 16)) i
            print name > ENVIRON["names"]
            print (rand() < 0.5 ? name : toupper(name)) > ENVIRON["queries"]
            if (i < count / 100) early[i] = name
            print (i < count / 100 ? name : early[int(rand() * count / 100)]) > ENVIRON["repeats"]
        }
    }'
fi

# race TASK FEWEST MOST COMMAND...: runs the commands in turn, round after round, and checks that
# each run prints between FEWEST and MOST lines.
race() {
    local task=$1 fewest=$2 most=$3 round index lines start
    shift 3
    local commands=("$@")
    for ((round = 0; round < rounds; round++)); do
        for index in "${!commands[@]}"; do
            rm -f output
            start=$EPOCHREALTIME
            command time -f %M -o peak bash -o pipefail -c "${commands[index]}" > output
            echo "$index $start $EPOCHREALTIME $(< peak)" >> runs
            lines=$(wc -l < output)
            if ((lines < fewest || lines > most)); then
                echo "${commands[index]} printed $lines lines, not $fewest to $most" >&2
                exit 1
            fi
        done
    done
    local ours='' seconds kibibytes
    for index in "${!commands[@]}"; do
        read -r seconds kibibytes < <(awk -v i="$index" '$1 == i { print $3 - $2, $4 }' runs |
            sort -g | sed -n "$(((rounds + 1) / 2))p")
        ours=${ours:-$seconds}
        awk -v task="$task" -v command="${commands[index]//|/\\\\|}" -v s="$seconds" -v ours="$ours" -v k="$kibibytes" \
            'BEGIN { printf "| %s | `%s` | %.2f | %.1fx | %.0f |\n", task, command, s, s / ours, k * 1024 / 1e6 }'
    done
    rm runs
}

ln -s "$names" names
ln -s "$queries" queries
ln -s "$repeats" repeats
builds=('maybeset build names -o f.mset --force' 'poppy create f.pop names' 'poppy create -O2 fast.pop names')
# At 1e-6, twice the expected loss and a little more.
fewest=$((keys - keys / 500000 - 5))

echo '| Task | Command | Median seconds | Over the first | Peak MB |'
echo '|---|---|--:|--:|--:|'
(($#)) || set -- build check count dedupe repeats strict growth
for task; do
    case $task in
    build)
        race build 0 0 "${builds[@]}"
        ;;
    check)
        rounds=1 race build 0 0 "${builds[@]}" > /dev/null
        present=$(grep -c '^[a-z]' queries)
        # 1% of the absent half pass too; allow twice that.
        race check "$present" $((present + keys / 100)) \
            'maybeset check f.mset queries' 'poppy check f.pop queries'
        ;;
    count)
        rounds=1 race build 0 0 "${builds[@]}" > /dev/null
        race 'check, no lines printed' 0 1 'maybeset check -c f.mset queries' \
            'poppy check --silent f.pop queries' 'poppy check --silent fast.pop queries'
        ;;
    dedupe)
        race dedupe "$fewest" "$keys" \
            'maybeset dedupe --fpr 1e-6 names' 'cat names | maybeset dedupe --fpr 1e-6' 'huniq < names'
        ;;
    repeats)
        race 'dedupe, 99% repeats' $((fewest / 100 - 5)) $((keys / 100)) \
            'maybeset dedupe --fpr 1e-6 repeats' 'cat repeats | maybeset dedupe --fpr 1e-6' 'huniq < repeats'
        ;;
    strict)
        race 'build by rate' 0 0 'maybeset build names -o f.mset --force' \
            'maybeset build names -o '{'10.mset --fpr 10%','9.mset --fpr 1e-9','12.mset --fpr 1e-12'}' --force'
        race 'check by rate' $((keys / 3)) "$keys" 'maybeset check '{f,10,9,12}'.mset queries'
        race 'dedupe by rate' "$fewest" "$keys" 'maybeset dedupe --fpr '{1e-6,1e-9}' names'
        ;;
    growth)
        race 'build from a pipe' 0 0 'maybeset build names -o f.mset --force' \
            'cat names | maybeset build -o pipe.mset --force'
        race 'dedupe with a state' $((keys - 5)) "$keys" 'maybeset dedupe --fpr 1e-9 names' \
            'rm -f seen; maybeset dedupe --fpr 1e-9 --state seen names'
        ;;
    linear)
        for count in "$keys" $((10 * keys)); do
            numbers=$data/numbers-$count.txt
            [[ -f $numbers ]] || seq $((10 ** 15 + 1)) $((10 ** 15 + count)) > "$numbers"
            ln -sf "$numbers" numbers
            race "$count lines" 0 0 'maybeset build numbers -o f.mset --force' \
                'cat numbers | maybeset build -o pipe.mset --force'
            race "$count lines" $((count - count / 500000 - 5)) "$count" 'maybeset check f.mset numbers' \
                'maybeset dedupe --fpr 1e-6 numbers' 'cat numbers | maybeset dedupe --fpr 1e-6'
        done
        ;;
    *)
        echo "unknown task: $task" >&2
        exit 2
        ;;
    esac
done
