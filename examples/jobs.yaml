# yaml-language-server: $schema=../docs/jobs.schema.json
#
#   rowdelta run examples/jobs.yaml
#
# Paths are relative to this file, so the warehouse is examples/wh.db.
defaults:
  key: [id]
  deletes: close

jobs:
  stage_stores:
    command: sync
    source: stores-tuesday.csv
    target: wh.db#stores
    deletes: hard

  dim_store:
    command: history
    source: wh.db#stores
    target: wh.db#dim_store
    needs: [stage_stores]

  check_dim_store:
    command: check
    target: wh.db#dim_store
    needs: [dim_store]
