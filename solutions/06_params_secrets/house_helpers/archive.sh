echo "Archiving {{ params.gauge | gauge_code }} under {{ water_year(ds) }}"
