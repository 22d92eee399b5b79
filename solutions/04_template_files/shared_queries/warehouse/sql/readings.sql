-- Made-up readings, standing in for a table.
SELECT * FROM (VALUES (120), (310), (455)) AS readings(level_cm)
