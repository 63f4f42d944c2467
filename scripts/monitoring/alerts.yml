# docs/operations.md says what each alert means, and what to do about it.
groups:
  - name: edgehop-visitors
    rules:
      - alert: EdgehopPoPDown
        expr: up{job="edgehop-edge"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The PoP at {{ $labels.instance }} does not answer.

      - alert: EdgehopVisitsFailing
        expr: |
          sum by (instance) (rate(edgehop_pop_responses_total{status="503"}[5m]))
            / sum by (instance) (rate(edgehop_pop_responses_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} answers {{ $value | humanizePercentage }} of visits with 503."

      - alert: EdgehopMissesSlow
        expr: histogram_quantile(0.9, sum by (instance, le) (rate(edgehop_pop_miss_seconds_bucket[5m]))) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A tenth of the misses at {{ $labels.instance }} take over half a second.

      - alert: EdgehopModuleFailing
        expr: |
          edgehop_pop_uploaded_module_set_aside == 1
            or increase(edgehop_pop_module_errors_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: The WebAssembly module fails at {{ $labels.instance }}.

      - alert: EdgehopCertificateMissing
        expr: |
          max by (name) (edgehop_certificate_expiry_timestamp_seconds) == 0
            or max by (instance) (edgehop_pop_certificate_expiry_timestamp_seconds) == 0
        for: 30m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.name $labels.instance }} has no certificate."

      - alert: EdgehopCertificateExpiring
        expr: |
          min by (name) (edgehop_certificate_expiry_timestamp_seconds > 0) < time() + 14 * 86400
            or min by (instance) (edgehop_pop_certificate_expiry_timestamp_seconds > 0) < time() + 14 * 86400
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A certificate of {{ or $labels.name $labels.instance }} has under 14 days left.

  - name: edgehop-changes
    rules:
      - alert: EdgehopControlPlaneDown
        expr: absent(edgehop_leader == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No control node leads, so no change reaches the PoPs.

      - alert: EdgehopControlNodeDown
        expr: up{job="edgehop"} == 0 and on () edgehop_leader == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The control node at {{ $labels.instance }} does not answer, and another leads.

      - alert: EdgehopPoPCutOff
        expr: max by (pop) (edgehop_fleet_connected) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The PoP {{ $labels.pop }} is not connected, and misses takedowns.

      # Some changes are always on their way to a busy system's PoPs, so ten seconds' worth of new links is allowed.
      - alert: EdgehopPoPBehind
        expr: |
          min by (pop) (edgehop_fleet_lag) > 10 * scalar(sum(rate(edgehop_links_created_total[5m])))
            and max by (pop) (edgehop_fleet_connected) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The PoP {{ $labels.pop }} is connected, but does not confirm changes.

      - alert: EdgehopPeerUnheard
        expr: edgehop_pop_peers_unheard > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} gets no answer from some other PoP."

      - alert: EdgehopPoPReloading
        expr: increase(edgehop_pop_reloads_total[1h]) > 2.5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps dropping all that it holds."

      - alert: EdgehopAPIFailing
        expr: |
          sum by (instance) (rate(edgehop_api_request_seconds_count{status=~"5.."}[5m]))
            / sum by (instance) (rate(edgehop_api_request_seconds_count[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} fails {{ $value | humanizePercentage }} of API requests."

      - alert: EdgehopBlocklistStale
        expr: max(edgehop_blocklists_failing) > 0
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: A subscribed blocklist cannot be refreshed.

      - alert: EdgehopReviewQueueFull
        expr: sum(increase(edgehop_reports_refused_total[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Visitors' reports are being turned away.

      - alert: EdgehopWebhookEventsLost
        expr: sum(increase(edgehop_webhook_abandoned_total[30m]) + increase(edgehop_webhook_missed_total[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A webhook has lost events.

  - name: edgehop-storage
    rules:
      - alert: EdgehopDiskFilling
        expr: |
          edgehop_disk_free_bytes < edgehop_disk_size_bytes / 10
            or predict_linear(edgehop_disk_free_bytes[1h], 86400) < 0 and edgehop_disk_free_bytes offset 1h
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The disk of {{ $labels.instance }} will soon be full.

      - alert: EdgehopDiskFull
        expr: edgehop_disk_full == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The disk of {{ $labels.instance }} is full.

      - alert: EdgehopReplicaBehind
        expr: edgehop_replica_lag_seconds > 60
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The replica of {{ $labels.instance }} is {{ $value | humanizeDuration }} behind.

  - name: edgehop-clicks
    rules:
      - alert: EdgehopSpoolFilling
        expr: edgehop_pop_spool_bytes > 128 * 1024 * 1024
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The spool of clicks at {{ $labels.instance }} is over half full.

      - alert: EdgehopClicksDropped
        expr: increase(edgehop_pop_clicks_dropped_total[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has dropped clicks ({{ $labels.reason }})."

      - alert: EdgehopCountingBehind
        expr: max(edgehop_clicks_behind_seconds) > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Clicks wait over five minutes to be counted.

      - alert: EdgehopArchiveFailing
        expr: sum(increase(edgehop_archive_failures_total[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The archive of raw clicks cannot be written.
