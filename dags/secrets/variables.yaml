# For Airflow's local-filesystem secrets backend. A variable is text: the | keeps YAML from parsing the JSON.
weather_catalog: |
  {
    "entries": {
      "seattle_weather": {
        "file_format": "csv",
        "connection": "weather_store",
        "location": "weather/seattle.csv",
        "load_options": {"header": true, "sep": ","},
        "save_options": {"header": true}
      },
      "seattle_wet_days": {
        "file_format": "csv",
        "connection": "weather_store",
        "location": "weather/wet_days.csv",
        "load_options": {"header": true, "sep": ","},
        "save_options": {"header": true}
      }
    }
  }
