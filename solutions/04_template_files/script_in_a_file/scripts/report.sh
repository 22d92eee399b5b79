echo "Report for {{ ds }}"
{% for name in params.files %}
echo "- {{ name }}"
{% else %}
echo "Nothing arrived"
{% endfor %}
