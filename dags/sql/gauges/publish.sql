-- One transaction: if the rename fails, the drop is undone.
BEGIN;
DROP TABLE IF EXISTS gauge_readings;
ALTER TABLE gauge_readings_staging RENAME TO gauge_readings;
COMMIT;
