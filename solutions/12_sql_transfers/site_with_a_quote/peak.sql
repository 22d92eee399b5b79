-- A table's name cannot be bound. Jinja is safe here, since a year is only digits.
SELECT max(level_m)
FROM readings_{{ logical_date.year }}
WHERE site = $site
