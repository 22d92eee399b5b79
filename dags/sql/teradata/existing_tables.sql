SELECT LOWER(TRIM(TableName))
FROM DBC.TablesV
WHERE DatabaseName = DATABASE AND TableName IN ('gauge_readings', 'gauge_readings_staging')
