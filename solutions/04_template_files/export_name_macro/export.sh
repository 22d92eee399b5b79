{% from "naming.j2" import export_name with context %}
{% set table = export_name(params.dataset) %}
{% set summary = export_name(params.dataset, "json") %}
echo "Writing {{ table }} and {{ summary }}"
