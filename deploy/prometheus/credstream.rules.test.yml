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

  - name: failing compliance jobs are reported six hours before X's day is over
    interval: 5m
    input_series:
      - {series: 'credstream_deletions_checked_timestamp_seconds{job="bad", source="x", kind="posts"}', values: 1x600}
      - series: 'credstream_deletions_checked_timestamp_seconds{job="bad", source="x", kind="accounts"}'
        values: 0+300x600
      - {series: 'credstream_deletions_checked_timestamp_seconds{job="bad", source="bluesky"}', values: 1x600}
      - series: 'credstream_deletions_checked_timestamp_seconds{job="slow", source="x"}'
        values: 1x179 43200x143 86400x143 129600x143
      - {series: 'credstream_deletions_checked_timestamp_seconds{job="first", source="bluesky"}', values: 0x600}
    alert_rule_test:
      - {alertname: CredstreamDeletionsOverdue, eval_time: 17h55m, exp_alerts: []}
      - alertname: CredstreamDeletionsOverdue
        eval_time: 18h5m
        exp_alerts:
          - &x_is_overdue
            exp_labels: {job: bad, source: x, severity: critical}
            exp_annotations:
              summary: The check for posts and accounts that are gone from x is overdue.
              runbook: docs/monitoring.md#credstreamdeletionsoverdue
      - alertname: CredstreamDeletionsOverdue
        eval_time: 49h5m
        exp_alerts:
          - *x_is_overdue
          - exp_labels: {job: bad, source: bluesky, severity: critical}
            exp_annotations:
              summary: The check for posts and accounts that are gone from bluesky is overdue.
              runbook: docs/monitoring.md#credstreamdeletionsoverdue

  - name: an answer is wanted only while that network is followed
    interval: 1m
    input_series:
      - {series: 'credstream_answer_wanted{job="bad", source="x"}', values: 1x15}
      - {series: 'credstream_answer_wanted{job="bad", source="bluesky"}', values: 1x15}
      - {series: 'credstream_source_connected{job="bad", source="x"}', values: 1x15}
      - {series: 'credstream_answer_wanted{job="answered", source="x"}', values: 0x15}
      - {series: 'credstream_source_connected{job="answered", source="x"}', values: 1x15}
    alert_rule_test:
      - alertname: CredstreamAnswerWanted
        eval_time: 12m
        exp_alerts:
          - exp_labels: {job: bad, source: x, severity: warning}
            exp_annotations:
              summary: Deletions on x do not reach the posts of an earlier release.
              runbook: docs/monitoring.md#credstreamanswerwanted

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

  - name: the first group is news for ten minutes, once for two servers, and old groups are not
    interval: 1m
    input_series:
      - {series: 'credstream_groups_formed_total{job="bad", instance="a", network="x"}', values: 0x19 1x20}
      - {series: 'credstream_groups_formed_total{job="bad", instance="b", network="x"}', values: 0x19 1x20}
      - {series: 'credstream_analysed{job="bad"}', values: 1x40}
      - {series: 'credstream_groups_formed_total{job="steady", network="x"}', values: 7x40}
      - {series: 'credstream_analysed{job="steady"}', values: 1x40}
      - {series: 'credstream_groups_formed_total{job="newly_scraped", network="x"}', values: _x20 7x20}
      - {series: 'credstream_analysed{job="newly_scraped"}', values: _x20 1x20}
    alert_rule_test:
      - {alertname: CredstreamNewGroup, eval_time: 19m, exp_alerts: []}
      - alertname: CredstreamNewGroup
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: bad, network: x, severity: info}
            exp_annotations:
              summary: "New groups of accounts that act together on x: 1."
              runbook: docs/monitoring.md#credstreamnewgroup
      - {alertname: CredstreamNewGroup, eval_time: 31m, exp_alerts: []}

  - name: a rebuild is no news, whatever total it reaches, but a group after it is
    interval: 1m
    input_series:
      - {series: 'credstream_groups_formed_total{job="bad", network="x"}', values: 5x14 stale _ 6x22 7x10}
      - {series: 'credstream_analysed{job="bad"}', values: 1x14 0 0 1x33}
      - {series: 'credstream_groups_formed_total{job="long", network="x"}', values: 5x4 stale _x14 9x30}
      - {series: 'credstream_analysed{job="long"}', values: 1x4 0x14 1x30}
      - {series: 'credstream_groups_formed_total{job="between_scrapes", network="x"}', values: 5x16 4x33}
      - {series: 'credstream_analysed{job="between_scrapes"}', values: 1x50}
    alert_rule_test:
      - {alertname: CredstreamNewGroup, eval_time: 17m, exp_alerts: []}
      - {alertname: CredstreamNewGroup, eval_time: 20m, exp_alerts: []}
      - {alertname: CredstreamNewGroup, eval_time: 26m, exp_alerts: []}
      - {alertname: CredstreamNewGroup, eval_time: 29m, exp_alerts: []}
      - {alertname: CredstreamNewGroup, eval_time: 31m, exp_alerts: []}
      - {alertname: CredstreamNewGroup, eval_time: 39m, exp_alerts: []}
      - alertname: CredstreamNewGroup
        eval_time: 40m
        exp_alerts:
          - exp_labels: {job: bad, network: x, severity: info}
            exp_annotations:
              summary: "New groups of accounts that act together on x: 1."
              runbook: docs/monitoring.md#credstreamnewgroup

  - name: a group that formed while nothing was scraped is still news
    interval: 1m
    input_series:
      - {series: 'credstream_groups_formed_total{job="bad", network="x"}', values: 2x4 stale _x24 3x5}
      - {series: 'credstream_analysed{job="bad"}', values: 1x4 stale _x24 1x5}
    alert_rule_test:
      - alertname: CredstreamNewGroup
        eval_time: 31m
        exp_alerts:
          - exp_labels: {job: bad, network: x, severity: info}
            exp_annotations:
              summary: "New groups of accounts that act together on x: 1."
              runbook: docs/monitoring.md#credstreamnewgroup

  - name: a surge is a story that triples, in posts and in share, and does so now
    interval: 1m
    input_series:
      # From 2 % of the posts to 15 %, for three minutes.
      - {series: 'credstream_surge_story_posts{job="bad", period="recent"}', values: 22x19 180x2 22x17}
      - {series: 'credstream_surge_story_posts{job="bad", period="earlier"}', values: 20x40}
      - {series: 'credstream_surge_all_posts{job="bad", period="recent"}', values: 1000x19 1200x2 1000x17}
      - {series: 'credstream_surge_all_posts{job="bad", period="earlier"}', values: 1000x40}
      - {series: 'credstream_surge_timestamp_seconds{job="bad"}', values: 0+60x40}
      # Large, and steady.
      - {series: 'credstream_surge_story_posts{job="large", period="recent"}', values: 4100x40}
      - {series: 'credstream_surge_story_posts{job="large", period="earlier"}', values: 4000x40}
      - {series: 'credstream_surge_all_posts{job="large", period="recent"}', values: 10000x40}
      - {series: 'credstream_surge_all_posts{job="large", period="earlier"}', values: 10000x40}
      - {series: 'credstream_surge_timestamp_seconds{job="large"}', values: 0+60x40}
      # Too few posts.
      - {series: 'credstream_surge_story_posts{job="small", period="recent"}', values: 30x40}
      - {series: 'credstream_surge_story_posts{job="small", period="earlier"}', values: 0x40}
      - {series: 'credstream_surge_all_posts{job="small", period="recent"}', values: 200x40}
      - {series: 'credstream_surge_all_posts{job="small", period="earlier"}', values: 200x40}
      - {series: 'credstream_surge_timestamp_seconds{job="small"}', values: 0+60x40}
      # Too small a share.
      - {series: 'credstream_surge_story_posts{job="busy", period="recent"}', values: 90x40}
      - {series: 'credstream_surge_story_posts{job="busy", period="earlier"}', values: 5x40}
      - {series: 'credstream_surge_all_posts{job="busy", period="recent"}', values: 6000x40}
      - {series: 'credstream_surge_all_posts{job="busy", period="earlier"}', values: 6000x40}
      - {series: 'credstream_surge_timestamp_seconds{job="busy"}', values: 0+60x40}
      # The stream has just started, or resumed after a gap.
      - {series: 'credstream_surge_story_posts{job="started", period="recent"}', values: 200x40}
      - {series: 'credstream_surge_story_posts{job="started", period="earlier"}', values: 0x40}
      - {series: 'credstream_surge_all_posts{job="started", period="recent"}', values: 1000x40}
      - {series: 'credstream_surge_all_posts{job="started", period="earlier"}', values: 0x9 8x30}
      - {series: 'credstream_surge_timestamp_seconds{job="started"}', values: 0+60x40}
      # Everything has risen.
      - {series: 'credstream_surge_story_posts{job="morning", period="recent"}', values: 400x40}
      - {series: 'credstream_surge_story_posts{job="morning", period="earlier"}', values: 100x40}
      - {series: 'credstream_surge_all_posts{job="morning", period="recent"}', values: 4000x40}
      - {series: 'credstream_surge_all_posts{job="morning", period="earlier"}', values: 1000x40}
      - {series: 'credstream_surge_timestamp_seconds{job="morning"}', values: 0+60x40}
      # Everything else has fallen.
      - {series: 'credstream_surge_story_posts{job="evening", period="recent"}', values: 110x40}
      - {series: 'credstream_surge_story_posts{job="evening", period="earlier"}', values: 100x40}
      - {series: 'credstream_surge_all_posts{job="evening", period="recent"}', values: 500x40}
      - {series: 'credstream_surge_all_posts{job="evening", period="earlier"}', values: 4000x40}
      - {series: 'credstream_surge_timestamp_seconds{job="evening"}', values: 0+60x40}
      # The posts are old.
      - {series: 'credstream_surge_story_posts{job="archive", period="recent"}', values: 180x40}
      - {series: 'credstream_surge_story_posts{job="archive", period="earlier"}', values: 20x40}
      - {series: 'credstream_surge_all_posts{job="archive", period="recent"}', values: 1200x40}
      - {series: 'credstream_surge_all_posts{job="archive", period="earlier"}', values: 1000x40}
      - {series: 'credstream_surge_timestamp_seconds{job="archive"}', values: -86400x40}
    alert_rule_test:
      - {alertname: CredstreamStorySurging, eval_time: 5m, exp_alerts: []}
      - {alertname: CredstreamStorySurging, eval_time: 19m, exp_alerts: []}
      - alertname: CredstreamStorySurging
        eval_time: 20m
        exp_alerts: &surge
          - exp_labels: {job: bad, severity: info}
            exp_annotations:
              summary: A story has at least tripled, to 180 posts in a period.
              runbook: docs/monitoring.md#credstreamstorysurging
      - {alertname: CredstreamStorySurging, eval_time: 30m, exp_alerts: *surge}
      - {alertname: CredstreamStorySurging, eval_time: 35m, exp_alerts: []}
