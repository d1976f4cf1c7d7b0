# Alert rules for one pipeline's workers. docs/deployment.md says what to do about each.
groups:
  - name: vinculum
    rules:
      # A worker may count before its first scrape, which increase() cannot see. So a new worker's whole count is new.
      - alert: VinculumInputExpired
        expr: |
          sum by (stage) (
            increase(vinculum_expired_messages_total[1h]) > 0
            or vinculum_expired_messages_total > 0 and on (job, instance) time() - process_start_time_seconds < 3600
          )
        labels: { severity: critical }
        annotations:
          summary: Documents expired before the {{ $labels.stage }} stage read them. Send them again.

      - alert: VinculumTopicRemade
        expr: time() - max by (stage) (vinculum_topic_remade_time_seconds > 0) < 3600
        labels: { severity: critical }
        annotations:
          summary: A topic of the {{ $labels.stage }} stage was deleted and made again. Send what it held again.

      - alert: VinculumDeadLetters
        expr: |
          sum by (stage) (
            increase(vinculum_dead_letters_total[1h]) > 0
            or vinculum_dead_letters_total > 0 and on (job, instance) time() - process_start_time_seconds < 3600
          )
        labels: { severity: warning }
        annotations:
          summary: The {{ $labels.stage }} stage refused messages. Run `vinculum dead-letters list`.

      - alert: VinculumStageDown
        expr: |
          absent(vinculum_lag_messages{stage="mentions"})
          or absent(vinculum_lag_messages{stage="candidates"})
          or absent(vinculum_lag_messages{stage="types"})
          or absent(vinculum_lag_messages{stage="coref"})
          or absent(vinculum_lag_messages{stage="coherence"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The {{ $labels.stage }} stage has no worker.

      - alert: VinculumWorkerStalled
        expr: |
          vinculum_lag_messages > 0
          and rate(vinculum_documents_total[5m]) + rate(vinculum_dead_letters_total[5m]) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A worker of the {{ $labels.stage }} stage has messages waiting, and delivers none.

      - alert: VinculumWorkerRestarting
        expr: |
          max_over_time(vinculum_lag_messages[30m])
          and on (job, instance) changes(process_start_time_seconds[30m]) >= 3
        labels: { severity: warning }
        annotations:
          summary: A worker of the {{ $labels.stage }} stage keeps restarting. Read its log.

      - alert: VinculumFallingBehind
        expr: max by (stage) (vinculum_oldest_waiting_seconds) > 300
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The {{ $labels.stage }} stage is over five minutes behind. Add workers.

      # The other two stages read no knowledge.
      - alert: VinculumUpdatesBehind
        expr: |
          min by (stage) (vinculum_update_offset{stage=~"mentions|candidates|coherence"})
          < scalar(max(vinculum_update_offset offset 5m))
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: A worker of the {{ $labels.stage }} stage lacks live updates that others have applied.

      - alert: VinculumWikipediaGap
        expr: max(vinculum_wikipedia_gap_seconds) > 0
        labels: { severity: warning }
        annotations:
          summary: Some of Wikipedia's changes since the snapshot are lost. Build a newer snapshot.

      # It also fires for a day after the follower has gone.
      - alert: VinculumWikipediaBehind
        expr: time() - max(max_over_time(vinculum_wikipedia_followed_until_seconds[1d])) > 7200
        for: 2h
        labels: { severity: warning }
        annotations:
          summary: The follower of Wikipedia is hours behind, or is down. Read its log.
