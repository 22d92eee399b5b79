{# TODO: import export_name, and use it for both names. #}
echo "Writing gauges.csv and gauges.json"
