tide_catalog: |
  {
    "entries": {
      "tides": {
        "file_format": "csv",
        "connection": "weather_store",
        "location": "tides.csv",
        "load_options": {"header": true},
        "save_options": {"header": true}
      },
      "tide_report": {
        "file_format": "csv",
        "connection": "weather_store",
        "location": "report.csv",
        "load_options": {"header": true},
        "save_options": {"header": true}
      }
    }
  }
