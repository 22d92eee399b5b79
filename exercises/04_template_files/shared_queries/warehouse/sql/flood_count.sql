SELECT count(*)
FROM ({% include "readings.sql" %})
WHERE level_cm > {{ params.flood_level }}
