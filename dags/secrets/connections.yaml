# For Airflow's local-filesystem secrets backend.
weather_store:
  conn_type: fs
  extra:
    # It must be absolute. `daglings run` reads this one as the run's working folder; at work, name a real one.
    base_path: /run-folder/work
