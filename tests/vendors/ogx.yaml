version: 2
distro_name: batches
apis: [batches, files, inference, messages]
providers:
  inference:
    - provider_id: mock
      provider_type: remote::llama-cpp-server
      config: {base_url: "${env.MODEL_URL}/v1"}
  files:
    - provider_id: files
      provider_type: inline::localfs
      config:
        storage_dir: ${env.HOME}/files
        metadata_store: {table_name: files, backend: sql_default}
  batches:
    - provider_id: batches
      provider_type: inline::reference
      config:
        sqlstore: {table_name: batches, backend: sql_default}
  messages:
    - provider_id: messages
      provider_type: inline::builtin
      config:
        kvstore: {namespace: messages, backend: kv_default}
storage:
  backends:
    kv_default: {type: kv_sqlite, db_path: "${env.HOME}/kv.db"}
    sql_default: {type: sql_sqlite, db_path: "${env.HOME}/sql.db"}
  stores:
    metadata: {namespace: registry, backend: kv_default}
server:
  host: 127.0.0.1
