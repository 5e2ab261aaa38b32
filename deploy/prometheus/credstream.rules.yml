# One job is one pipeline. Every `serve` reports the same store, so its metrics are joined with max, not sum.
groups:
  - name: credstream-pipeline
    rules:
      - record: job_group:credstream_lag:max
        expr: max by (job, group) (credstream_lag)

      - alert: CredstreamSilent
        expr: |
          max by (job) (rate(credstream_ledger_items_total{outcome="stored"}[5m])) == 0
          and on (job) credstream_source_connected
          unless on (job) credstream_budget_spent_posts >= credstream_budget_posts
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A live source runs, but no post has been stored for over ten minutes.
          runbook: docs/monitoring.md#credstreamsilent

      - alert: CredstreamLagGrowing
        expr: job_group:credstream_lag:max > 10000 and deriv(job_group:credstream_lag:max[10m]) >= 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.group }} group is {{ $value | humanize }} behind and is not catching up."
          runbook: docs/monitoring.md#credstreamlaggrowing

      - alert: CredstreamRejects
        expr: |
          (max by (job) (increase(credstream_ledger_items_total{outcome="rejected"}[15m])) >= 10)
          / max by (job) (increase(credstream_read_items_total[15m])) > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the items that were read could not be used."
          runbook: docs/monitoring.md#credstreamrejects

      - alert: CredstreamBudgetLow
        expr: max by (job, source) (credstream_budget_spent_posts / credstream_budget_posts) >= 0.9
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of today's budget for {{ $labels.source }} is spent."
          runbook: docs/monitoring.md#credstreambudgetlow

      - alert: CredstreamPostsMissed
        expr: max by (job, origin) (delta(credstream_gaps{state="open"}[1h])) > 0
        for: 10m
        labels: {severity: info}
        annotations:
          summary: "A new gap ({{ $labels.origin }}) has not been filled."
          runbook: docs/monitoring.md#credstreampostsmissed

      # X is checked every 12 hours, and allows 24. A scan of Bluesky can take long, and its first has no age.
      - alert: CredstreamDeletionsOverdue
        expr: |
          time() - min by (job, source) (credstream_deletions_checked_timestamp_seconds{source="x"}) > 17 * 3600
          or
          time() - min by (job, source) (credstream_deletions_checked_timestamp_seconds{source="bluesky"} > 0)
          > 48 * 3600
        for: 1h
        labels: {severity: critical}
        annotations:
          summary: "The check for posts and accounts that are gone from {{ $labels.source }} is overdue."
          runbook: docs/monitoring.md#credstreamdeletionsoverdue

      - alert: CredstreamAnswerWanted
        expr: |
          max by (job, source) (credstream_answer_wanted) == 1 and on (job, source) credstream_source_connected
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Deletions on {{ $labels.source }} do not reach the posts of an earlier release."
          runbook: docs/monitoring.md#credstreamanswerwanted

  - name: credstream-roles
    rules:
      # Service discovery drops a dead container, and its `up` with it. So this looks for what has gone.
      - alert: CredstreamRoleDown
        expr: |
          min by (job, role) (credstream_role_up) == 0
          or (
            max by (job, role) (max_over_time(credstream_role_up{role=~"source|ingest|score|analyse"}[1d]))
            unless on (job, role) credstream_role_up
          )
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.role }} role is stuck, or runs nowhere."
          runbook: docs/monitoring.md#credstreamroledown

      - alert: CredstreamRoleRestarting
        expr: |
          max by (job, instance) (
            changes(process_start_time_seconds[15m]) and on (job, instance) credstream_build_info
          ) >= 3
        labels: {severity: warning}
        annotations:
          summary: "A process of {{ $labels.instance }} has started {{ $value }} times in 15 minutes."
          runbook: docs/monitoring.md#credstreamrolerestarting

      - alert: CredstreamDependencyDown
        expr: |
          min by (job) ({__name__=~"credstream_(store|bus)_up"}) == 0
          or max by (job) (credstream_role_waiting) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The store or Kafka does not answer.
          runbook: docs/monitoring.md#credstreamdependencydown

      - alert: CredstreamStoreUnwatched
        expr: max by (job) (max_over_time(credstream_build_info[1d])) unless on (job) credstream_store_up
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Nothing reports the store's metrics, so most other alerts cannot fire.
          runbook: docs/monitoring.md#credstreamstoreunwatched

  - name: credstream-findings
    rules:
      # Not increase(): a rebuild counts the old groups afresh, and may reach another total.
      - alert: CredstreamNewGroup
        expr: |
          max by (job, network) (credstream_groups_formed_total)
          - max by (job, network) (last_over_time(credstream_groups_formed_total[1h] offset 10m)) > 0
          unless on (job) min_over_time(credstream_analysed[12m]) == 0
        labels: {severity: info}
        annotations:
          summary: "New groups of accounts that act together on {{ $labels.network }}: {{ $value }}."
          runbook: docs/monitoring.md#credstreamnewgroup

      # Each scrape is judged by itself, since two servers may report different top stories.
      # Adding 3 to the earlier posts keeps a quiet earlier period from making any share look tripled.
      - record: job:credstream_surge_story_posts:surging
        expr: |
          max by (job) (
            credstream_surge_story_posts{period="recent"} >= 50
            >= ignoring (period) 3 * credstream_surge_story_posts{period="earlier"}
            and (
              credstream_surge_story_posts{period="recent"} / credstream_surge_all_posts >= 0.05
              >= ignoring (period)
              3 * (credstream_surge_story_posts{period="earlier"} + 3) / credstream_surge_all_posts
            )
            and ignoring (period) time() - credstream_surge_timestamp_seconds < 600
          )

      # A rise is soon over on a fast stream, so it is held for 10 minutes. Prometheus before 2.42 has no keep_firing_for.
      - alert: CredstreamStorySurging
        expr: max_over_time(job:credstream_surge_story_posts:surging[10m])
        labels: {severity: info}
        annotations:
          summary: "A story has at least tripled, to {{ $value }} posts in a period."
          runbook: docs/monitoring.md#credstreamstorysurging

  - name: credstream-scores
    rules:
      # Shares of fewer accounts move by chance.
      - record: job_class:credstream_topic_class_accounts:share
        expr: |
          max by (job, network, topic, score, class) (credstream_topic_class_accounts)
          / ignoring (class) group_left ()
          (sum without (class) (max by (job, network, topic, score, class) (credstream_topic_class_accounts)) >= 200)

      # Total variation distance: the least share of accounts that would have to change class.
      - alert: CredstreamScoreDrift
        expr: |
          sum without (class) (abs(
            job_class:credstream_topic_class_accounts:share
            - job_class:credstream_topic_class_accounts:share offset 1d
          )) / 2 > 0.2
        for: 30m
        labels: {severity: info}
        annotations:
          summary: >-
            The {{ $labels.score }} classes of {{ $labels.topic }} on {{ $labels.network }}
            have moved by {{ $value | humanizePercentage }} in a day.
          runbook: docs/monitoring.md#credstreamscoredrift
