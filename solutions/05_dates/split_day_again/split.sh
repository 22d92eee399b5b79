cd "{{ params.folder }}" || exit 1
mkdir -p days

# The run's day picks both the lines and the file, and a second run replaces that file.
day={{ ds }}
awk -F, -v day="$day" '$1 == day' readings.csv > "days/$day.csv"
