catalog:
  entries:
    deliveries:
      file_format: csv
      connection: weather_store
      location: deliveries.csv
      load_options:
        header: true
