groups:
  - name: reckon
    rules:
      - alert: ReckonHasNoLeader
        expr: max by (namespace, name) (leader_election_master_status) == 0
        for: 2m
        annotations: {summary: "Nothing is reconciled. Read /readyz of each replica."}
      - alert: ReckonIsNotReady
        expr: reckon_ready == 0
        for: 5m
        annotations: {summary: "The check {{ $labels.check }} fails. /readyz says why."}
      - alert: ReckonWatchIsStale
        expr: reckon_watch_staleness_seconds > 120 or increase(reckon_watch_stalls_total[30m]) > 20
        annotations: {summary: "Watches go silent. Check what lies between reckon and the API server."}
      - alert: ReckonObjectsKeepFailing
        expr: reckon_failing_objects > 0
        for: 15m
        annotations: {summary: "Run reckon diagnose on the data directory."}
      - alert: ReckonHasARival
        expr: increase(reckon_writes_held_back_total[15m]) > 0
        annotations: {summary: "{{ $labels.manager }} keeps undoing a write. Run reckon diagnose on the data directory."}
      - alert: ReckonDiskIsSlow
        expr: histogram_quantile(0.99, rate(reckon_log_sync_seconds_bucket[10m])) > 1
        for: 10m
        annotations: {summary: "Every write waits for the disk."}
