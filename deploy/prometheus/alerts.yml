# docs/operations.md says what to do about each. Every replica on a ledger gives the same
# clarigate_report_* values, so those are taken with max and never summed.
groups:
  - name: clarigate-questions
    rules:
      - alert: ClarigateProceedAfterSilence
        # The ledger's figure outlives the process that saw the call; the counter needs no read.
        expr: |
          max by (job, namespace) (clarigate_report_proceeds_after_silence) > 0
          or
          sum by (job, namespace) (increase(clarigate_proceeds_after_silence_total[1h])) > 0
        labels:
          severity: critical
        annotations:
          summary: A task call went ahead while a blocking question was unanswered.

      - alert: ClarigateAsksWithoutFills
        # The gauge also falls as questions age out, so any minute's rise counts as a fill.
        expr: |
          sum by (job, namespace) (increase(clarigate_verdicts_total{mode="enforce", outcome="ask"}[30m])) >= 10
          unless
          max by (job, namespace) (max_over_time(delta(clarigate_report_questions{state=~"filled|confirmed"}[3m])[30m:1m])) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Questions are being asked, and none has got its value in half an hour.

      - alert: ClarigateTooManyClarifications
        expr: |
          max by (job, namespace, users) (clarigate_report_clarifications_per_session) > 1.5
          and
          max by (job, namespace, users) (clarigate_report_sessions) >= 20
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Sessions of {{ $labels.users }} users need more than 1.5 clarifications each.

      - alert: ClarigateEscalationWaiting
        expr: max by (job, namespace) (clarigate_report_escalation_wait_seconds) > 15 * 60
        labels:
          severity: warning
        annotations:
          summary: An escalation has waited over 15 minutes for a person.

  - name: clarigate-stops
    rules:
      - alert: ClarigateWrongStops
        expr: |
          max by (job, namespace, task) (clarigate_report_right_stop_ratio) < 0.8
          and
          max by (job, namespace, task) (clarigate_report_task_events{event="reviewed"}) >= 10
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Under 80% of the reviewed stops of {{ $labels.task }} were right.

      - alert: ClarigateStopsSurging
        # Both sides are stops per turn, so that more traffic alone raises nothing. A rule with no
        # series in the day before counts as having stopped nothing then.
        expr: |
          (
            sum by (job, namespace, rule) (increase(clarigate_stops_total{mode="enforce"}[30m])) >= 20
          )
          / on (job, namespace) group_left
          sum by (job, namespace) (increase(clarigate_verdicts_total{mode="enforce"}[30m]))
          > 3 * (
            sum by (job, namespace, rule) (increase(clarigate_stops_total{mode="enforce"}[1d] offset 30m))
            or
            0 * sum by (job, namespace, rule) (clarigate_stops_total{mode="enforce"})
          )
          / on (job, namespace) group_left
          sum by (job, namespace) (increase(clarigate_verdicts_total{mode="enforce"}[1d] offset 30m))
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The rule {{ $labels.rule }} stops calls over three times as often as in the day before.

      - alert: ClarigateSecondLooksFailing
        expr: |
          (sum by (job, namespace) (increase(clarigate_second_looks_total{outcome="failed"}[15m])) >= 5)
          / sum by (job, namespace) (increase(clarigate_second_looks_total[15m])) > 0.25
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Over a quarter of second looks fail, so people get questions that could be spared.

  - name: clarigate-budgets
    rules:
      - alert: ClarigateBudgetNearlyUsed
        expr: |
          max by (job, namespace, key) (clarigate_budget_spent)
          / max by (job, namespace, key) (clarigate_budget_limit) >= 0.8 < 1
        labels:
          severity: warning
        annotations:
          summary: The key {{ $labels.key }} has used {{ $value | humanizePercentage }} of its budget.

      - alert: ClarigateBudgetUsed
        expr: |
          max by (job, namespace, key) (clarigate_budget_spent)
          >= max by (job, namespace, key) (clarigate_budget_limit)
        labels:
          severity: critical
        annotations:
          summary: The key {{ $labels.key }} has used its budget, and its requests are refused.

  - name: clarigate-service
    rules:
      - alert: ClarigateDown
        expr: absent(up{job="clarigate"} == 1)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No replica can be scraped.

      - alert: ClarigateProviderDown
        # The breaker lets a probe through now and then, so one scrape may miss the outage.
        expr: min by (job, namespace, provider) (min_over_time(clarigate_provider_up[1m])) == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: The provider {{ $labels.provider }} is failing and is being skipped.

      - alert: ClarigateLedgerFailing
        expr: clarigate_ledger_up == 0 or increase(clarigate_unrecorded_turns_total[5m]) > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: Turns are judged but not recorded on {{ $labels.instance }}.

      - alert: ClarigateSharedLimitsDown
        expr: clarigate_shared_limits_up == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Valkey is out of reach, so {{ $labels.instance }} applies limits on its own.

      - alert: ClarigateReloadFailed
        expr: clarigate_config_up_to_date == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The config on {{ $labels.instance }} is broken, and a restart would fail.
