# promtool test rules deploy/prometheus/alerts.test.yml
# Each case lists every alert of its kind that fires, so its healthy series show what does not.
rule_files: [alerts.yml]
tests:
  - name: expiry is seen in an old worker, and in one that counted before its first scrape, for an hour
    interval: 1m
    input_series:
      - { series: 'vinculum_expired_messages_total{stage="types", instance="old"}', values: 0x70 5x100 }
      - { series: 'process_start_time_seconds{instance="old"}', values: 0x170 }
      - { series: 'vinculum_expired_messages_total{stage="coref", instance="new"}', values: _x70 9x100 }
      - { series: 'process_start_time_seconds{instance="new"}', values: _x70 4200x100 }
      - { series: 'vinculum_expired_messages_total{stage="mentions", instance="well"}', values: _x70 0x100 }
      - { series: 'process_start_time_seconds{instance="well"}', values: _x70 4200x100 }
    promql_expr_test:
      - expr: count by (stage) (ALERTS{alertname="VinculumInputExpired", alertstate="firing"})
        eval_time: 75m
        exp_samples: [{ labels: '{stage="types"}', value: 1 }, { labels: '{stage="coref"}', value: 1 }]
    alert_rule_test:
      - { alertname: VinculumInputExpired, eval_time: 65m }
      - { alertname: VinculumInputExpired, eval_time: 140m }

  - name: a topic that was made again is seen for an hour
    interval: 1m
    input_series:
      - { series: 'vinculum_topic_remade_time_seconds{stage="mentions"}', values: 0x9 600x80 }
      - { series: 'vinculum_topic_remade_time_seconds{stage="types"}', values: 0x90 }
    promql_expr_test:
      - expr: count by (stage) (ALERTS{alertname="VinculumTopicRemade", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{ labels: '{stage="mentions"}', value: 1 }]
    alert_rule_test:
      - { alertname: VinculumTopicRemade, eval_time: 5m }
      - { alertname: VinculumTopicRemade, eval_time: 75m }

  - name: dead letters are seen in the same two ways
    interval: 1m
    input_series:
      - { series: 'vinculum_dead_letters_total{stage="types", instance="old"}', values: 2x70 3x10 }
      - { series: 'process_start_time_seconds{instance="old"}', values: 0x80 }
      - { series: 'vinculum_dead_letters_total{stage="coref", instance="new"}', values: _x70 1x10 }
      - { series: 'process_start_time_seconds{instance="new"}', values: _x70 4200x10 }
    promql_expr_test:
      - expr: count by (stage) (ALERTS{alertname="VinculumDeadLetters", alertstate="firing"})
        eval_time: 75m
        exp_samples: [{ labels: '{stage="types"}', value: 1 }, { labels: '{stage="coref"}', value: 1 }]
    alert_rule_test:
      - { alertname: VinculumDeadLetters, eval_time: 65m }

  - name: a stage is down once its last worker has been gone for five minutes
    interval: 1m
    input_series:
      - { series: 'vinculum_lag_messages{stage="mentions", instance="a"}', values: 0x5 stale }
      - { series: 'vinculum_lag_messages{stage="mentions", instance="b"}', values: 0x20 }
      - { series: 'vinculum_lag_messages{stage="candidates"}', values: 0x20 }
      - { series: 'vinculum_lag_messages{stage="types"}', values: 0x5 stale }
      - { series: 'vinculum_lag_messages{stage="coref"}', values: 0x20 }
      - { series: 'vinculum_lag_messages{stage="coherence"}', values: 0x20 }
    alert_rule_test:
      - { alertname: VinculumStageDown, eval_time: 8m }
      - alertname: VinculumStageDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: { stage: types, severity: critical }
            exp_annotations: { summary: The types stage has no worker. }

  - name: a worker is stalled only if it has work and delivers nothing
    interval: 1m
    input_series:
      - { series: 'vinculum_lag_messages{stage="types"}', values: 40x20 }
      - { series: 'vinculum_documents_total{stage="types"}', values: 7x20 }
      - { series: 'vinculum_dead_letters_total{stage="types"}', values: 0x20 }
      - { series: 'vinculum_lag_messages{stage="coref"}', values: 0x20 }
      - { series: 'vinculum_documents_total{stage="coref"}', values: 7x20 }
      - { series: 'vinculum_dead_letters_total{stage="coref"}', values: 0x20 }
      - { series: 'vinculum_lag_messages{stage="mentions"}', values: 40x20 }
      - { series: 'vinculum_documents_total{stage="mentions"}', values: 0+9x20 }
      - { series: 'vinculum_dead_letters_total{stage="mentions"}', values: 0x20 }
    alert_rule_test:
      - alertname: VinculumWorkerStalled
        eval_time: 12m
        exp_alerts:
          - exp_labels: { stage: types, severity: critical }
            exp_annotations: { summary: "A worker of the types stage has messages waiting, and delivers none." }

  - name: restarts count only when they repeat, and only for workers
    interval: 1m
    input_series:
      - { series: 'vinculum_lag_messages{stage="types", instance="often"}', values: 0x10 }
      - { series: 'process_start_time_seconds{instance="often"}', values: 0+60x10 }
      - { series: 'vinculum_lag_messages{stage="coref", instance="once"}', values: 0x10 }
      - { series: 'process_start_time_seconds{instance="once"}', values: 0x5 360x4 }
      - { series: 'process_start_time_seconds{instance="another program"}', values: 0+60x10 }
    alert_rule_test:
      - alertname: VinculumWorkerRestarting
        eval_time: 10m
        exp_alerts:
          - exp_labels: { stage: types, instance: often, severity: warning }
            exp_annotations: { summary: A worker of the types stage keeps restarting. Read its log. }

  - name: a backlog that clears is no alarm
    interval: 1m
    input_series:
      - { series: 'vinculum_oldest_waiting_seconds{stage="mentions"}', values: 0+60x20 }
      - { series: 'vinculum_oldest_waiting_seconds{stage="types"}', values: 0x12 900x7 }
    alert_rule_test:
      - alertname: VinculumFallingBehind
        eval_time: 18m
        exp_alerts:
          - exp_labels: { stage: mentions, severity: warning }
            exp_annotations: { summary: The mentions stage is over five minutes behind. Add workers. }

  - name: updates are behind in a worker that stopped applying them, and not in one that is a scrape late
    interval: 1m
    input_series:
      - { series: 'vinculum_update_offset{stage="mentions"}', values: 10+10x30 }
      - { series: 'vinculum_update_offset{stage="candidates"}', values: 0+10x30 }
      - { series: 'vinculum_update_offset{stage="coherence"}', values: 10x30 }
      - { series: 'vinculum_update_offset{stage="types"}', values: 0x30 }
    alert_rule_test:
      - alertname: VinculumUpdatesBehind
        eval_time: 25m
        exp_alerts:
          - exp_labels: { stage: coherence, severity: warning }
            exp_annotations: { summary: A worker of the coherence stage lacks live updates that others have applied. }

  - name: a gap in Wikipedia's changes is an alarm, and so is a follower that has stopped
    interval: 5m
    input_series:
      - { series: vinculum_wikipedia_gap_seconds, values: 0x5 86400x5 }
      - { series: vinculum_wikipedia_followed_until_seconds, values: 0+300x60 }
    alert_rule_test:
      - { alertname: VinculumWikipediaGap, eval_time: 20m }
      - alertname: VinculumWikipediaGap
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Some of Wikipedia's changes since the snapshot are lost. Build a newer snapshot.
      - { alertname: VinculumWikipediaBehind, eval_time: 5h }
      - alertname: VinculumWikipediaBehind
        eval_time: 10h
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: "The follower of Wikipedia is hours behind, or is down. Read its log." }
