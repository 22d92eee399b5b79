files=({{ params.files | join(" ") }})
echo "Files for {{ ds }}: ${#files[@]}"
echo docker ps --filter label={{ params.team }} \
  --format '{{.Names}}:{{.Status}}'
