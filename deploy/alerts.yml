# Example Prometheus alerting rules. docs/operating/operations.md says what to do about each.
groups:
  - name: cairn
    rules:
      - alert: CairnDependencyDown
        expr: max(cairn_dependencies_up) == 0 or absent(cairn_dependencies_up)
        for: 2m
        annotations: {summary: "No gateway can reach both NATS and Postgres."}
      - alert: CairnStagePaused
        expr: max by (stage) (cairn_stage_paused) == 1
        for: 5m
        annotations: {summary: "The {{ $labels.stage }} is waiting out an outage."}
      - alert: CairnStorageFault
        expr: max(cairn_storage_fault) == 1
        for: 1m
        annotations: {summary: "The queues cannot store events. The disk may be full."}
      - alert: CairnEventsLost
        expr: max(cairn_lost_events) > 0
        annotations: {summary: "A damaged queue has lost events. cairn status says which to send again."}
      - alert: CairnBacklog
        expr: max by (stage) (min_over_time(cairn_queue_depth[30m])) > 1000
        annotations: {summary: "The {{ $labels.stage }} has been over 1,000 events behind for half an hour."}
      - alert: CairnNothingLearnt
        expr: (sum(increase(cairn_lessons_total{action=~"created|reinforced"}[3d])) or vector(0)) == 0
        for: 1h
        annotations: {summary: "Nothing has been learnt for three days."}
      - alert: CairnDeadLetters
        expr: max(cairn_dead_letters) > 0
        for: 15m
        annotations: {summary: "Events are waiting as dead letters."}
      - alert: CairnGitBehind
        expr: max(min_over_time(cairn_unwritten_memories[15m])) > 0
        annotations: {summary: "Memories have been waiting for git for a quarter of an hour."}
      - alert: CairnPushSuspended
        expr: cairn_push_suspended == 1
        annotations: {summary: "Pushing {{ $labels.repository }} is suspended."}
      - alert: CairnSlowCues
        expr: histogram_quantile(0.99, sum by (le) (rate(cairn_http_request_seconds_bucket{route="get-cues"}[10m]))) > 0.25
        for: 10m
        annotations: {summary: "Cues are nearing the 300 ms at which hooks give up."}
