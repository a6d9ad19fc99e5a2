# promtool test rules monitoring/alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: a busy installation in good health raises nothing
    interval: 1m
    input_series:
      - {series: 'awda_inbox_lag_seconds', values: 2+0x60}
      - {series: 'awda_dead_letters', values: 0+0x60}
      - {series: 'awda_signature_failures_total', values: 0+0x30 1+0x30}
      - {series: 'awda_store_reads_total{of="cart"}', values: 0+200x60}
      - {series: 'awda_cart_read_failures_total', values: 0+5x60}
      - {series: 'awda_message_changes_total{status="sending"}', values: 0+100x60}
      - {series: 'awda_stale_messages_total', values: 0+0.5x60}
      - {series: 'awda_unknown_outcomes_total', values: 0+1x60}
      - {series: 'awda_opt_outs_total', values: 0+1x60}
      - {series: 'awda_complaints_total', values: 0+0.05x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 1h, exp_samples: []}

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'awda_inbox_lag_seconds', values: 300+0x60}
      - {series: 'awda_dead_letters', values: 1+0x60}
      - {series: 'awda_signature_failures_total', values: 0+5x60}
      - {series: 'awda_store_reads_total{of="cart"}', values: 0+200x60}
      - {series: 'awda_cart_read_failures_total', values: 0+100x60}
      - {series: 'awda_message_changes_total{status="sending"}', values: 0+100x60}
      - {series: 'awda_stale_messages_total', values: 0+2x60}
      - {series: 'awda_unknown_outcomes_total', values: 0+3x60}
      - {series: 'awda_opt_outs_total', values: 0+4x60}
      - {series: 'awda_complaints_total', values: 0+1x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="AwdaInboxLagging"}', value: 1}
          - {labels: '{alertname="AwdaDeadLetters"}', value: 1}
          - {labels: '{alertname="AwdaSignatureFailures"}', value: 1}
          - {labels: '{alertname="AwdaCartReadsFailing"}', value: 1}
          - {labels: '{alertname="AwdaStaleMessages"}', value: 1}
          - {labels: '{alertname="AwdaUnknownOutcomes"}', value: 1}
          - {labels: '{alertname="AwdaOptOuts"}', value: 1}
          - {labels: '{alertname="AwdaComplaints"}', value: 1}

  - name: a lost database raises an alert
    interval: 1m
    input_series:
      - {series: awda_inbox_lag_seconds, values: NaN NaN NaN NaN NaN NaN NaN NaN}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 7m
        exp_samples:
          - {labels: '{alertname="AwdaAbsent"}', value: 1}
