# promtool test rules deploy/prometheus/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a healthy gateway raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="clarigate", instance="a"}', values: 1x60}
      - {series: 'up{job="clarigate", instance="b"}', values: 0x60}
      - {series: 'clarigate_report_proceeds_after_silence', values: 0x60}
      - {series: 'clarigate_verdicts_total{mode="enforce", outcome="ask"}', values: 0+5x60}
      # Older questions age out faster than these fills come.
      - {series: 'clarigate_report_questions{state="filled"}', values: 900-9x20 722+2x5 725-9x15 592+2x5 595-9x12}
      - {series: 'clarigate_report_clarifications_per_session{users="all"}', values: 1.5x60}
      - {series: 'clarigate_report_sessions{users="all"}', values: 500x60}
      - {series: 'clarigate_report_clarifications_per_session{users="returning"}', values: 2x60}
      - {series: 'clarigate_report_sessions{users="returning"}', values: 3x60}
      - {series: 'clarigate_report_escalation_wait_seconds', values: 600x60}
      - {series: 'clarigate_provider_up{provider="main"}', values: 1x58 0 1}
      - {series: 'clarigate_ledger_up', values: 1x60}
      - {series: 'clarigate_unrecorded_turns_total', values: 7x60}
      - {series: 'clarigate_shared_limits_up', values: 1x60}
      - {series: 'clarigate_config_up_to_date', values: 1x60}
      - {series: 'clarigate_stops_total{mode="enforce", rule="missing"}', values: 0+2x60}
      - {series: 'clarigate_report_right_stop_ratio{task="refund"}', values: 0.9x60}
      - {series: 'clarigate_report_task_events{task="refund", event="reviewed"}', values: 30x60}
      - {series: 'clarigate_second_looks_total{outcome="upheld"}', values: 0+9x60}
      - {series: 'clarigate_second_looks_total{outcome="failed"}', values: 0+1x60}
      - {series: 'clarigate_budget_limit{key="shop"}', values: 50x60}
      - {series: 'clarigate_budget_spent{key="shop"}', values: 39x60}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 60m, exp_samples: []}

  - name: observe mode asks nobody, so it expects no fills
    interval: 1m
    input_series:
      - {series: 'clarigate_verdicts_total{mode="observe", outcome="ask"}', values: 0+5x60}
      - {series: 'clarigate_report_questions{state="filled"}', values: 0x60}
    alert_rule_test:
      - {alertname: ClarigateAsksWithoutFills, eval_time: 60m, exp_alerts: []}

  - name: trouble with questions alerts once for two replicas
    interval: 1m
    input_series:
      - {series: 'clarigate_report_proceeds_after_silence{instance="a"}', values: 0x4 1x60}
      - {series: 'clarigate_report_proceeds_after_silence{instance="b"}', values: 0x4 1x60}
      - {series: 'clarigate_verdicts_total{mode="enforce", outcome="ask"}', values: 0+1x60}
      - {series: 'clarigate_report_questions{state="filled"}', values: 40x60}
      - {series: 'clarigate_report_clarifications_per_session{users="returning"}', values: 1.6x60}
      - {series: 'clarigate_report_sessions{users="returning"}', values: 20x60}
      - {series: 'clarigate_report_escalation_wait_seconds', values: 0+60x60}
    alert_rule_test:
      - alertname: ClarigateProceedAfterSilence
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: A task call went ahead while a blocking question was unanswered.
      - alertname: ClarigateAsksWithoutFills
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Questions are being asked, and none has got its value in half an hour.
      - alertname: ClarigateTooManyClarifications
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, users: returning}
            exp_annotations:
              summary: Sessions of returning users need more than 1.5 clarifications each.
      - alertname: ClarigateEscalationWaiting
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: An escalation has waited over 15 minutes for a person.

  - name: a proceed after silence alerts while the ledger cannot be read
    interval: 1m
    input_series:
      - {series: 'clarigate_proceeds_after_silence_total{instance="a"}', values: 0x4 1x5}
    alert_rule_test:
      - alertname: ClarigateProceedAfterSilence
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: A task call went ahead while a blocking question was unanswered.

  - name: wrong stops alert only for a task with enough reviews
    interval: 1m
    input_series:
      - {series: 'clarigate_report_right_stop_ratio{task="refund"}', values: 0.5x20}
      - {series: 'clarigate_report_task_events{task="refund", event="reviewed"}', values: 10x20}
      - {series: 'clarigate_report_right_stop_ratio{task="rebook"}', values: 0x20}
      - {series: 'clarigate_report_task_events{task="rebook", event="reviewed"}', values: 2x20}
      - {series: 'clarigate_report_task_events{task="rebook", event="stopped"}', values: 90x20}
    alert_rule_test:
      - alertname: ClarigateWrongStops
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, task: refund}
            exp_annotations:
              summary: Under 80% of the reviewed stops of refund were right.

  - name: a rule that outgrows the traffic alerts, and one that grows with it does not
    interval: 1m
    input_series:
      # Traffic is five times as heavy from the second hour.
      - {series: 'clarigate_verdicts_total{mode="enforce", outcome="deliver"}', values: 0+20x60 1300+100x29}
      - {series: 'clarigate_stops_total{mode="enforce", rule="missing"}', values: 0+1x60 65+5x29}
      - {series: 'clarigate_stops_total{mode="enforce", rule="constraint"}', values: 0+1x60 90+30x29}
      - {series: 'clarigate_stops_total{mode="enforce", rule="schema"}', values: _x62 1+5x28}
      - {series: 'clarigate_stops_total{mode="observe", rule="expression"}', values: 0x60 50+50x29}
    alert_rule_test:
      - alertname: ClarigateStopsSurging
        eval_time: 85m
        exp_alerts:
          - exp_labels: {severity: warning, rule: constraint}
            exp_annotations:
              summary: The rule constraint stops calls over three times as often as in the day before.
          - exp_labels: {severity: warning, rule: schema}
            exp_annotations:
              summary: The rule schema stops calls over three times as often as in the day before.

  - name: failing second looks alert
    interval: 1m
    input_series:
      - {series: 'clarigate_second_looks_total{outcome="cleared"}', values: 0+2x20}
      - {series: 'clarigate_second_looks_total{outcome="failed"}', values: 0+1x20}
    alert_rule_test:
      - alertname: ClarigateSecondLooksFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Over a quarter of second looks fail, so people get questions that could be spared.

  - name: a budget alerts once for two replicas, first as nearly used and then as used
    interval: 1m
    input_series:
      - {series: 'clarigate_budget_limit{key="shop", instance="a"}', values: 50x3}
      - {series: 'clarigate_budget_limit{key="shop", instance="b"}', values: 50x3}
      - {series: 'clarigate_budget_spent{key="shop", instance="a"}', values: 30 45 50 0}
      - {series: 'clarigate_budget_spent{key="shop", instance="b"}', values: 30 44 49 0}
    alert_rule_test:
      - {alertname: ClarigateBudgetNearlyUsed, eval_time: 0m, exp_alerts: []}
      - alertname: ClarigateBudgetNearlyUsed
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, key: shop}
            exp_annotations:
              summary: The key shop has used 90% of its budget.
      - {alertname: ClarigateBudgetNearlyUsed, eval_time: 2m, exp_alerts: []}
      - alertname: ClarigateBudgetUsed
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, key: shop}
            exp_annotations:
              summary: The key shop has used its budget, and its requests are refused.
      - {alertname: ClarigateBudgetUsed, eval_time: 3m, exp_alerts: []}

  - name: trouble with the service
    interval: 1m
    input_series:
      - {series: 'up{job="clarigate", instance="a"}', values: 1 0x10}
      - {series: 'clarigate_provider_up{provider="main"}', values: 1 0x10}
      - {series: 'clarigate_provider_up{provider="backup"}', values: 1x11}
      - {series: 'clarigate_ledger_up{instance="a"}', values: 1 0x10}
      - {series: 'clarigate_unrecorded_turns_total{instance="a"}', values: 0+3x11}
      - {series: 'clarigate_ledger_up{instance="b"}', values: 1x11}
      - {series: 'clarigate_unrecorded_turns_total{instance="b"}', values: 0+1x11}
      - {series: 'clarigate_shared_limits_up{instance="a"}', values: 1 0x10}
      - {series: 'clarigate_config_up_to_date{instance="a"}', values: 1 0x10}
    alert_rule_test:
      - alertname: ClarigateDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No replica can be scraped.
      - alertname: ClarigateProviderDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, provider: main}
            exp_annotations:
              summary: The provider main is failing and is being skipped.
      - alertname: ClarigateLedgerFailing
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: Turns are judged but not recorded on a.
          - exp_labels: {severity: critical, instance: b}
            exp_annotations:
              summary: Turns are judged but not recorded on b.
      - alertname: ClarigateSharedLimitsDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: Valkey is out of reach, so a applies limits on its own.
      - alertname: ClarigateReloadFailed
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: The config on a is broken, and a restart would fail.
