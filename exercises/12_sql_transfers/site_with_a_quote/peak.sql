SELECT max(level_m)
FROM readings_2025
WHERE site = '{{ params.site }}'
