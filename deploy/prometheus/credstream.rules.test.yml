# promtool test rules credstream.rules.test.yml
# In each case, the alert must fire for the job `bad` and for no other.
rule_files: [credstream.rules.yml]
evaluation_interval: 1m

tests:
  - name: silence counts only with a live source that has budget left
    interval: 1m
    input_series:
      - {series: 'credstream_ledger_items_total{job="bad", outcome="stored"}', values: 0+5x10 50x20}
      - {series: 'credstream_source_connected{job="bad"}', values: 1x30}
      - {series: 'credstream_ledger_items_total{job="busy", outcome="stored"}', values: 0+5x30}
      - {series: 'credstream_source_connected{job="busy"}', values: 1x30}
      - {series: 'credstream_ledger_items_total{job="archive", outcome="stored"}', values: 50x30}
      - {series: 'credstream_ledger_items_total{job="spent", outcome="stored"}', values: 50x30}
      - {series: 'credstream_source_connected{job="spent"}', values: 0x30}
      - {series: 'credstream_budget_posts{job="spent"}', values: 50x30}
      - {series: 'credstream_budget_spent_posts{job="spent"}', values: 50x30}
    alert_rule_test:
      - {alertname: CredstreamSilent, eval_time: 20m, exp_alerts: []}
      - alertname: CredstreamSilent
        eval_time: 27m
        exp_alerts:
          - exp_labels: {job: bad, severity: warning}
            exp_annotations:
              summary: A live source runs, but no post has been stored for over ten minutes.
              runbook: docs/monitoring.md#credstreamsilent

  - name: lag that shrinks or is small is fine, and two servers do not double it
    interval: 1m
    input_series:
      - {series: 'credstream_lag{job="bad", instance="a", group="score"}', values: 0+2000x30}
      - {series: 'credstream_lag{job="bad", instance="b", group="score"}', values: 0+2000x30}
      - {series: 'credstream_lag{job="draining", group="score"}', values: 900000-2000x30}
      - {series: 'credstream_lag{job="small", group="ingest"}', values: 0+10x30}
    alert_rule_test:
      - alertname: CredstreamLagGrowing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: bad, group: score, severity: warning}
            exp_annotations:
              summary: The score group is 40k behind and is not catching up.
              runbook: docs/monitoring.md#credstreamlaggrowing

  - name: rejects must be both many and a large share
    interval: 1m
    input_series:
      - {series: 'credstream_read_items_total{job="bad"}', values: 0+100x30}
      - {series: 'credstream_ledger_items_total{job="bad", outcome="rejected"}', values: 0+5x30}
      - {series: 'credstream_read_items_total{job="busy"}', values: 0+10000x30}
      - {series: 'credstream_ledger_items_total{job="busy", outcome="rejected"}', values: 0+5x30}
      - {series: 'credstream_read_items_total{job="quiet"}', values: 0+1x30}
      - {series: 'credstream_ledger_items_total{job="quiet", outcome="rejected"}', values: 0x14 2x15}
    alert_rule_test:
      - alertname: CredstreamRejects
        eval_time: 25m
        exp_alerts:
          - exp_labels: {job: bad, severity: warning}
            exp_annotations:
              summary: 5% of the items that were read could not be used.
              runbook: docs/monitoring.md#credstreamrejects

  - name: a source without a budget never runs low
    interval: 1m
    input_series:
      - {series: 'credstream_budget_posts{job="bad", source="x"}', values: 1000x10}
      - {series: 'credstream_budget_spent_posts{job="bad", source="x"}', values: 0+95x10}
      - {series: 'credstream_budget_spent_posts{job="unlimited", source="x"}', values: 0+9500x10}
    alert_rule_test:
      - {alertname: CredstreamBudgetLow, eval_time: 9m, exp_alerts: []}
      - alertname: CredstreamBudgetLow
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: bad, source: x, severity: warning}
            exp_annotations:
              summary: 95% of today's budget for x is spent.
              runbook: docs/monitoring.md#credstreambudgetlow

  - name: old gaps and those that were filled are not news
    interval: 1m
    input_series:
      - {series: 'credstream_gaps{job="bad", origin="x", state="open"}', values: 0x5 1x25}
      - {series: 'credstream_gaps{job="filled", origin="x", state="open"}', values: 0x5 1 1 0x23}
      - {series: 'credstream_gaps{job="old", origin="x", state="open"}', values: 3x30}
    alert_rule_test:
      - alertname: CredstreamPostsMissed
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: bad, origin: x, severity: info}
            exp_annotations:
              summary: A new gap (x) has not been filled.
              runbook: docs/monitoring.md#credstreampostsmissed

  - name: a role is down when one replica is stuck or all are gone, but not after scaling down
    interval: 1m
    input_series:
      - {series: 'credstream_role_up{job="bad", instance="a", role="ingest"}', values: 1x5 stale}
      - {series: 'credstream_role_up{job="bad", instance="b", role="score"}', values: 1x5 0x10}
      - {series: 'credstream_role_up{job="bad", instance="c", role="score"}', values: 1x15}
      - {series: 'credstream_role_up{job="scaled", instance="d", role="score"}', values: 1x5 stale}
      - {series: 'credstream_role_up{job="scaled", instance="e", role="score"}', values: 1x15}
    alert_rule_test:
      - {alertname: CredstreamRoleDown, eval_time: 7m, exp_alerts: []}
      - alertname: CredstreamRoleDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: bad, role: ingest, severity: critical}
            exp_annotations:
              summary: The ingest role is stuck, or runs nowhere.
              runbook: docs/monitoring.md#credstreamroledown
          - exp_labels: {job: bad, role: score, severity: critical}
            exp_annotations:
              summary: The score role is stuck, or runs nowhere.
              runbook: docs/monitoring.md#credstreamroledown

  - name: one restart is fine, and so are other programs' restarts
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="bad", instance="a", role="score"}', values: 1 1 2 2 3 3 4}
      - {series: 'credstream_build_info{job="bad", instance="a"}', values: 1x6}
      - {series: 'process_start_time_seconds{job="upgraded", instance="b", role="main"}', values: 1 1 2x4}
      - {series: 'credstream_build_info{job="upgraded", instance="b"}', values: 1x6}
      - {series: 'process_start_time_seconds{job="other", instance="c"}', values: 1+1x6}
    alert_rule_test:
      - alertname: CredstreamRoleRestarting
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: bad, instance: a, severity: warning}
            exp_annotations:
              summary: A process of a has started 3 times in 15 minutes.
              runbook: docs/monitoring.md#credstreamrolerestarting

  - name: an outage shows in a scrape or in a waiting role, and a blip is no alert
    interval: 1m
    input_series:
      - {series: 'credstream_store_up{job="bad"}', values: 1x20}
      - {series: 'credstream_bus_up{job="bad"}', values: 0x5 1x15}
      - {series: 'credstream_role_waiting{job="bad", role="ingest"}', values: 0x10 1x10}
      - {series: 'credstream_store_up{job="blip"}', values: 1x3 0 1x15}
    alert_rule_test:
      - alertname: CredstreamDependencyDown
        eval_time: 4m
        exp_alerts: &dependency
          - exp_labels: {job: bad, severity: critical}
            exp_annotations:
              summary: The store or Kafka does not answer.
              runbook: docs/monitoring.md#credstreamdependencydown
      - {alertname: CredstreamDependencyDown, eval_time: 8m, exp_alerts: []}
      - {alertname: CredstreamDependencyDown, eval_time: 15m, exp_alerts: *dependency}

  - name: the store's metrics must come from somewhere
    interval: 1m
    input_series:
      - {series: 'credstream_build_info{job="bad"}', values: 1x2 stale}
      - {series: 'credstream_store_up{job="bad"}', values: 1x2 stale}
      - {series: 'credstream_build_info{job="watched"}', values: 1x10}
      - {series: 'credstream_store_up{job="watched"}', values: 1x10}
    alert_rule_test:
      - alertname: CredstreamStoreUnwatched
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: bad, severity: warning}
            exp_annotations:
              summary: Nothing reports the store's metrics, so most other alerts cannot fire.
              runbook: docs/monitoring.md#credstreamstoreunwatched

  - name: drift is a change of shares, in a topic that is large enough
    interval: 5m
    input_series:
      - series: credstream_topic_class_accounts{job="bad", network="x", topic="tide", score="predicted", class="1"}
        values: 500x280 2000x30
      - series: credstream_topic_class_accounts{job="bad", network="x", topic="tide", score="predicted", class="2"}
        values: 500x310
      - {series: 'credstream_topic_class_accounts{job="growing", class="1"}', values: 500+10x310}
      - {series: 'credstream_topic_class_accounts{job="growing", class="2"}', values: 500+10x310}
      - {series: 'credstream_topic_class_accounts{job="small", class="1"}', values: 5x280 20x30}
      - {series: 'credstream_topic_class_accounts{job="small", class="2"}', values: 5x310}
    alert_rule_test:
      - alertname: CredstreamScoreDrift
        eval_time: 25h
        exp_alerts:
          - exp_labels: {job: bad, network: x, topic: tide, score: predicted, severity: info}
            exp_annotations:
              summary: The predicted classes of tide on x have moved by 30% in a day.
              runbook: docs/monitoring.md#credstreamscoredrift
