DELETE FROM gauge_readings;
INSERT INTO gauge_readings (site, measured_at, level_m, flow_m3s)
SELECT site, measured_at, level_m, flow_m3s FROM gauge_readings_staging;
