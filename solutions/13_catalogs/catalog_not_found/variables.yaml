# A variable is text, so the JSON goes in a block of text. smallcat needs both option keys.
catalog: |
  {
    "entries": {
      "deliveries": {
        "file_format": "csv",
        "connection": "weather_store",
        "location": "deliveries.csv",
        "load_options": {"header": true},
        "save_options": null
      }
    }
  }
