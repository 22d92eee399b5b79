CREATE MULTISET TABLE gauge_readings (
    site VARCHAR(100) NOT NULL,
    measured_at TIMESTAMP(0) NOT NULL,
    level_m DOUBLE PRECISION,
    flow_m3s DOUBLE PRECISION
) PRIMARY INDEX (site, measured_at)
