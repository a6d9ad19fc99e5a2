# Prometheus rules for Awda. Counters belong to one process and gauges to the shared
# database, so the first are summed and of the second the greatest is taken.
groups:
  - name: awda
    rules:
      - alert: AwdaAbsent
        expr: absent(awda_inbox_lag_seconds >= 0)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Awda process is being scraped, or none can reach its database.
      - alert: AwdaInboxLagging
        expr: max(awda_inbox_lag_seconds) > 60
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Events have waited for over a minute, and hold back the reminders that they name.
      - alert: AwdaDeadLetters
        expr: max(awda_dead_letters) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Events wait for an operator to replay or discard them.
      - alert: AwdaSignatureFailures
        expr: sum(increase(awda_signature_failures_total[10m])) > 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Webhooks are being refused. Check AWDA_SALLA_WEBHOOK_SECRET and the channels' secrets.
      - alert: AwdaCartReadsFailing
        expr: >
          sum(increase(awda_cart_read_failures_total[15m])) >= 10
          and sum(increase(awda_cart_read_failures_total[15m])) > 0.2 * sum(increase(awda_store_reads_total[15m]))
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Over a fifth of reads from stores fail, and nothing is sent without one.

      - record: awda:messages:increase1h
        expr: sum(increase(awda_message_changes_total{status="sending"}[1h])) or vector(0)
      - alert: AwdaStaleMessages
        expr: sum(increase(awda_stale_messages_total[1h])) > clamp_min(0.01 * awda:messages:increase1h, 5)
        labels: {severity: critical}
        annotations:
          summary: Over 1% of reminders reached shoppers who had already bought.
      - alert: AwdaUnknownOutcomes
        expr: sum(increase(awda_unknown_outcomes_total[1h])) > clamp_min(0.02 * awda:messages:increase1h, 5)
        labels: {severity: warning}
        annotations:
          summary: Providers left over 2% of messages in doubt.
      - alert: AwdaOptOuts
        expr: sum(increase(awda_opt_outs_total[1h])) > clamp_min(0.03 * awda:messages:increase1h, 20)
        labels: {severity: warning}
        annotations:
          summary: There are over 3 opt-outs for every hundred messages.
      - alert: AwdaComplaints
        expr: sum(increase(awda_complaints_total[1h])) > clamp_min(0.001 * awda:messages:increase1h, 3)
        labels: {severity: critical}
        annotations:
          summary: Over one reminder in a thousand is reported as spam.
