# For `promtool test rules`. Each series is calm for 20 minutes, and then in trouble.
rule_files: [../../app/deploy/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="steadfast"}', values: 1x20 0x20 }
    alert_rule_test:
      - { alertname: SteadfastDown, eval_time: 19m }
      - alertname: SteadfastDown
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: steadfast, severity: critical }
            exp_annotations:
              summary: The app does not answer Prometheus.
  - interval: 1m
    input_series:
      - { series: 'sf_requests_total{job="steadfast",status="200"}', values: 0+100x40 }
      - { series: 'sf_requests_total{job="steadfast",status="500"}', values: 0+2x20 60+20x19 }
    alert_rule_test:
      - { alertname: SteadfastServerErrors, eval_time: 19m }
      - alertname: SteadfastServerErrors
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: steadfast, severity: critical }
            exp_annotations:
              summary: More than one request in twenty fails.
  - interval: 1m
    input_series:
      - { series: 'sf_login_attack{job="steadfast",instance="a"}', values: 0x20 1x20 }
      - { series: 'sf_login_attack{job="steadfast",instance="b"}', values: 0x20 1x20 }
    alert_rule_test:
      - { alertname: SteadfastSignInAttack, eval_time: 19m }
      - alertname: SteadfastSignInAttack
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: steadfast, severity: warning }
            exp_annotations:
              summary: Many sign-ins fail. Run "limits top" and "user audit".
  - interval: 1m
    input_series:
      - { series: 'sf_hash_queue_refused_total{job="steadfast"}', values: 0+6x20 720+600x19 }
    alert_rule_test:
      - { alertname: SteadfastHashQueueFull, eval_time: 19m }
      - alertname: SteadfastHashQueueFull
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: steadfast, severity: warning }
            exp_annotations:
              summary: More passwords arrive than can be hashed.
  - interval: 1m
    input_series:
      - { series: 'sf_limit_decisions_total{job="steadfast",limit="ping",result="allowed"}', values: 0+6000x40 }
      - { series: 'sf_limit_decisions_total{job="steadfast",limit="ping",result="refused"}', values: 0+60x20 7200+6000x19 }
    alert_rule_test:
      - { alertname: SteadfastManyRefusals, eval_time: 19m }
      - alertname: SteadfastManyRefusals
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: steadfast, limit: ping, severity: warning }
            exp_annotations:
              summary: A limit refuses more than ten requests a second. Run "limits top".
  - interval: 1m
    input_series:
      - { series: 'sf_limit_store_up{job="steadfast"}', values: 1x20 0x20 }
    alert_rule_test:
      - { alertname: SteadfastLimitStoreDown, eval_time: 19m }
      - alertname: SteadfastLimitStoreDown
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: steadfast, severity: critical }
            exp_annotations:
              summary: The limit store is away, so limits count in one process or answer 503.
  - interval: 1m
    input_series:
      - { series: 'sf_limit_overflow_total{job="steadfast"}', values: 5x20 6+1x19 }
    alert_rule_test:
      - { alertname: SteadfastLimitMemoryFull, eval_time: 19m }
      - alertname: SteadfastLimitMemoryFull
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: steadfast, severity: warning }
            exp_annotations:
              summary: New clients share one budget. Raise RATE_LIMIT_MAX_KEYS.
  - interval: 1m
    input_series:
      - { series: 'sf_queue_oldest_seconds{job="steadfast"}', values: 30x20 660+60x19 }
    alert_rule_test:
      - { alertname: SteadfastQueueLate, eval_time: 19m }
      - alertname: SteadfastQueueLate
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: steadfast, severity: warning }
            exp_annotations:
              summary: Mail or another job has been due for more than ten minutes.
