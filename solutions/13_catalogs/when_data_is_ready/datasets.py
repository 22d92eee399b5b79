WEATHER = "seattle_wet_days"
RIVERS = "river_levels"
