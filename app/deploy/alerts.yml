# Example alerts for Prometheus. Name this file under rule_files, and scrape the app as the job
# "steadfast". The figures suit a small site.
groups:
  - name: steadfast
    rules:
      - alert: SteadfastDown
        expr: up{job="steadfast"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The app does not answer Prometheus.

      - alert: SteadfastServerErrors
        expr: >
          sum by (job) (rate(sf_requests_total{status=~"5.."}[5m]))
          / sum by (job) (rate(sf_requests_total[5m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: More than one request in twenty fails.

      # Processes that share a store all see the same attack, so they make one alert.
      - alert: SteadfastSignInAttack
        expr: max by (job) (sf_login_attack) == 1
        labels: { severity: warning }
        annotations:
          summary: Many sign-ins fail. Run "limits top" and "user audit".

      - alert: SteadfastHashQueueFull
        expr: sum by (job) (rate(sf_hash_queue_refused_total[5m])) > 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: More passwords arrive than can be hashed.

      - alert: SteadfastManyRefusals
        expr: sum by (job, limit) (rate(sf_limit_decisions_total{result="refused"}[5m])) > 10
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A limit refuses more than ten requests a second. Run "limits top".

      - alert: SteadfastLimitStoreDown
        expr: sf_limit_store_up == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The limit store is away, so limits count in one process or answer 503.

      - alert: SteadfastLimitMemoryFull
        expr: rate(sf_limit_overflow_total[5m]) > 0
        labels: { severity: warning }
        annotations:
          summary: New clients share one budget. Raise RATE_LIMIT_MAX_KEYS.

      - alert: SteadfastQueueLate
        expr: max by (job) (sf_queue_oldest_seconds) > 600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Mail or another job has been due for more than ten minutes.
