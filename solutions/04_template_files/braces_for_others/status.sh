{# Each raw block is as small as it can be, so that the Jinja beside it still runs. #}
files=({{ params.files | join(" ") }})
echo "Files for {{ ds }}: {% raw %}${#files[@]}{% endraw %}"
echo docker ps --filter label={{ params.team }} \
  --format '{% raw %}{{.Names}}:{{.Status}}{% endraw %}'
