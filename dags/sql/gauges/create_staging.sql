CREATE TABLE IF NOT EXISTS gauge_readings_staging (
    site VARCHAR NOT NULL,
    measured_at TIMESTAMP NOT NULL,
    level_m DOUBLE PRECISION,
    flow_m3s DOUBLE PRECISION
)
