echo "Folder: {{ var.value.export-folder }}"
echo "Reviewer: {{ var.value.reviewer | default('nobody') }}"
echo "Flood level: {{ var.json.get('limits.flood_cm', 300) }}"
