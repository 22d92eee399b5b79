{# No default for the folder: failing is better than exporting to the wrong place. #}
echo "Folder: {{ var.value['export-folder'] }}"
echo "Reviewer: {{ var.value.get('reviewer', 'nobody') }}"
echo "Flood level: {{ var.json.get('limits', {}).get('flood_cm', 300) }}"
