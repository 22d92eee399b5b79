AIRFLOW__SECRETS__BACKENDS: airflow.secrets.local_filesystem.LocalFilesystemBackend
AIRFLOW__SECRETS__BACKEND_KWARGS: |
  {
    "variables_file_path": "/run-folder/dags/variables.yaml"
  }
