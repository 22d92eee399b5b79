cd "{{ params.folder }}" || exit 1
mkdir -p days

day=$(date -u +%F)
awk -F, -v day="$day" '$1 == day' readings.csv >> days/latest.csv
