#!/usr/bin/env bash
# Times `maybeset` beside poppy and huniq, and prints a Markdown table.
#
#   cargo install poppy-filters huniq
#   cargo install --path crates/maybeset-cli
#   crates/maybeset-cli/benches/peers.sh [build] [check] [dedupe]
#
# Needs GNU time. KEYS (10000000) and ROUNDS (5) set the size; DATA names a directory that keeps the
# generated input between runs. PEERS=no times maybeset alone.
set -euo pipefail

keys=${KEYS:-10000000}
rounds=${ROUNDS:-5}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
data=$(realpath "${DATA:-$work}")
cd "$work"

# Distinct names of 17 bytes a line on average, and queries of which a random half are among them.
export names=$data/names-$keys.txt queries=$data/queries-$keys.txt
if [[ ! -f $queries ]]; then
    awk -v count="$keys" 'BEGIN {
        srand(1)
        letters = "abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyz"
        for (i = 0; i < count; i++) {
            name = substr(letters, 1 + int(rand() * 26), 2 + int(rand() * 16)) i
            print name > ENVIRON["names"]
            print (rand() < 0.5 ? name : toupper(name)) > ENVIRON["queries"]
        }
    }'
fi

# race TASK FEWEST MOST COMMAND...: runs the commands in turn, round after round, and checks that
# each run prints between FEWEST and MOST lines. The first command is maybeset's.
race() {
    local task=$1 fewest=$2 most=$3 round index lines start
    shift 3
    local commands=("$@")
    [[ ${PEERS:-yes} == no ]] && commands=("$1")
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
builds=('maybeset build names -o f.mset --force' 'poppy create f.pop names' 'poppy create -O2 fast.pop names')

echo '| Task | Command | Median seconds | Over maybeset | Peak MB |'
echo '|---|---|--:|--:|--:|'
(($#)) || set -- build check dedupe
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
            'maybeset check f.mset queries' 'poppy check f.pop queries' 'poppy check fast.pop queries'
        ;;
    dedupe)
        fewest=$((keys - keys / 500000 - 5))
        race 'dedupe, file' "$fewest" "$keys" 'maybeset dedupe --fpr 1e-6 < names' 'huniq < names'
        race 'dedupe, pipe' "$fewest" "$keys" 'cat names | maybeset dedupe --fpr 1e-6' 'cat names | huniq'
        ;;
    *)
        echo "unknown task: $task" >&2
        exit 2
        ;;
    esac
done
