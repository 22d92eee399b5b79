echo upload \
{% for name in params.files %}
  --file {{ name }} \
{% endfor %}
{# The uploader wants its switches after the files. #}
{% if params.dry_run %}
  --dry-run \
{% endif %}
  --to archive
echo Finished
