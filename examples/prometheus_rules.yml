groups:
  - name: streamfeat
    rules:
      - alert: StreamfeatWorkerMissing
        expr: max(streamfeat_age_seconds) > 60 or absent(streamfeat_age_seconds)
        for: 2m
        annotations:
          summary: A partition has no worker, so rankings and alerts are out of date.
      - alert: StreamfeatFallingBehind
        expr: min_over_time(streamfeat_kafka_lag[10m]) > 10000 and deriv(streamfeat_kafka_lag[10m]) > 0
        for: 5m
        annotations:
          summary: Messages arrive faster than the workers learn them.
