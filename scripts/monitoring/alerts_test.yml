# Each alert fires when it should, and not for the near miss beside it. Samples are a minute apart.
rule_files: [alerts.yml]

tests:
  - name: a PoP is down, and another only restarts
    interval: 1m
    input_series:
      - {series: 'up{job="edgehop-edge", instance="lis"}', values: 1 1 0 0 0}
      - {series: 'up{job="edgehop-edge", instance="nrt"}', values: 1 1 1 0 1}
      - {series: 'up{job="other", instance="db"}', values: 0x4}
    alert_rule_test:
      - eval_time: 3m
        alertname: EdgehopPoPDown
        exp_alerts:
          - exp_labels: {severity: critical, job: edgehop-edge, instance: lis}
            exp_annotations: {summary: "The PoP at lis does not answer."}

  - name: one PoP fails many visits, one a few, and one has none
    interval: 1m
    input_series:
      - {series: 'edgehop_pop_responses_total{instance="lis", status="302"}', values: 0+90x15}
      - {series: 'edgehop_pop_responses_total{instance="lis", status="503"}', values: 0+10x15}
      - {series: 'edgehop_pop_responses_total{instance="nrt", status="302"}', values: 0+1000x15}
      - {series: 'edgehop_pop_responses_total{instance="nrt", status="503"}', values: 0+1x15}
      - {series: 'edgehop_pop_responses_total{instance="sfo", status="503"}', values: 0x15}
    alert_rule_test:
      - eval_time: 15m
        alertname: EdgehopVisitsFailing
        exp_alerts:
          - exp_labels: {severity: critical, instance: lis}
            exp_annotations: {summary: "lis answers 10% of visits with 503."}

  - name: misses are slow at one PoP
    interval: 1m
    input_series:
      - {series: 'edgehop_pop_miss_seconds_bucket{instance="lis", le="0.256"}', values: 0+50x20}
      - {series: 'edgehop_pop_miss_seconds_bucket{instance="lis", le="1.024"}', values: 0+100x20}
      - {series: 'edgehop_pop_miss_seconds_bucket{instance="lis", le="+Inf"}', values: 0+100x20}
      - {series: 'edgehop_pop_miss_seconds_bucket{instance="nrt", le="0.256"}', values: 0+95x20}
      - {series: 'edgehop_pop_miss_seconds_bucket{instance="nrt", le="1.024"}', values: 0+100x20}
      - {series: 'edgehop_pop_miss_seconds_bucket{instance="nrt", le="+Inf"}', values: 0+100x20}
    alert_rule_test:
      - eval_time: 20m
        alertname: EdgehopMissesSlow
        exp_alerts:
          - exp_labels: {severity: warning, instance: lis}
            exp_annotations: {summary: "A tenth of the misses at lis take over half a second."}

  - name: a module is set aside, or fails
    interval: 1m
    input_series:
      - {series: 'edgehop_pop_uploaded_module_set_aside{instance="lis"}', values: 0 0 1}
      - {series: 'edgehop_pop_module_errors_total{instance="nrt"}', values: 3 3 4}
    alert_rule_test:
      - {eval_time: 1m, alertname: EdgehopModuleFailing}
      - eval_time: 2m
        alertname: EdgehopModuleFailing
        exp_alerts:
          - exp_labels: {severity: warning, instance: lis}
            exp_annotations: {summary: "The WebAssembly module fails at lis."}
          - exp_labels: {severity: warning, instance: nrt}
            exp_annotations: {summary: "The WebAssembly module fails at nrt."}

  - name: certificates are missing, have 10 days left, or have 30
    interval: 1m
    input_series:
      - {series: 'edgehop_certificate_expiry_timestamp_seconds{name="new.example"}', values: 0x40}
      - {series: 'edgehop_certificate_expiry_timestamp_seconds{name="old.example"}', values: 864000x40}
      - {series: 'edgehop_certificate_expiry_timestamp_seconds{name="go.example"}', values: 2592000x40}
      - {series: 'edgehop_pop_certificate_expiry_timestamp_seconds{instance="lis"}', values: 0x40}
      - {series: 'edgehop_pop_certificate_expiry_timestamp_seconds{instance="nrt"}', values: 864000x40}
      - {series: 'edgehop_pop_certificate_expiry_timestamp_seconds{instance="sfo"}', values: 2592000x40}
    alert_rule_test:
      - {eval_time: 20m, alertname: EdgehopCertificateMissing}
      - eval_time: 40m
        alertname: EdgehopCertificateMissing
        exp_alerts:
          - exp_labels: {severity: critical, name: new.example}
            exp_annotations: {summary: "new.example has no certificate."}
          - exp_labels: {severity: critical, instance: lis}
            exp_annotations: {summary: "lis has no certificate."}
      - eval_time: 40m
        alertname: EdgehopCertificateExpiring
        exp_alerts:
          - exp_labels: {severity: warning, name: old.example}
            exp_annotations: {summary: "A certificate of old.example has under 14 days left."}
          - exp_labels: {severity: warning, instance: nrt}
            exp_annotations: {summary: "A certificate of nrt has under 14 days left."}

  - name: the only control node stops
    interval: 1m
    input_series:
      - {series: 'up{job="edgehop", instance="a"}', values: 1 1 0x10}
      - {series: 'edgehop_leader{instance="a"}', values: 1 1 stale}
    alert_rule_test:
      - {eval_time: 3m, alertname: EdgehopControlPlaneDown}
      - eval_time: 10m
        alertname: EdgehopControlPlaneDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No control node leads, so no change reaches the PoPs."}
      - {eval_time: 10m, alertname: EdgehopControlNodeDown}

  - name: one node stops, and another leads for a while
    interval: 1m
    input_series:
      - {series: 'up{job="edgehop", instance="a"}', values: 1 1 0x18}
      - {series: 'up{job="edgehop", instance="b"}', values: 1x20}
      - {series: 'edgehop_leader{instance="a"}', values: 1 1 stale}
      - {series: 'edgehop_leader{instance="b"}', values: 0 0 0 1x9 0x7}
    alert_rule_test:
      - {eval_time: 10m, alertname: EdgehopControlPlaneDown}
      - eval_time: 10m
        alertname: EdgehopControlNodeDown
        exp_alerts:
          - exp_labels: {severity: warning, job: edgehop, instance: a}
            exp_annotations: {summary: "The control node at a does not answer, and another leads."}
      - eval_time: 20m
        alertname: EdgehopControlPlaneDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No control node leads, so no change reaches the PoPs."}

  - name: an idle system has a PoP cut off, one stuck, and one well
    interval: 1m
    input_series:
      - {series: 'edgehop_links_created_total', values: 7x10}
      - {series: 'edgehop_fleet_connected{pop="lis"}', values: 0x10}
      - {series: 'edgehop_fleet_lag{pop="lis"}', values: 1x10}
      - {series: 'edgehop_fleet_connected{pop="nrt"}', values: 1x10}
      - {series: 'edgehop_fleet_lag{pop="nrt"}', values: 1x10}
      - {series: 'edgehop_fleet_connected{pop="sfo"}', values: 1x10}
      - {series: 'edgehop_fleet_lag{pop="sfo"}', values: 0x10}
    alert_rule_test:
      - eval_time: 10m
        alertname: EdgehopPoPCutOff
        exp_alerts:
          - exp_labels: {severity: critical, pop: lis}
            exp_annotations: {summary: "The PoP lis is not connected, and misses takedowns."}
      - eval_time: 10m
        alertname: EdgehopPoPBehind
        exp_alerts:
          - exp_labels: {severity: critical, pop: nrt}
            exp_annotations: {summary: "The PoP nrt is connected, but does not confirm changes."}

  - name: at 1,000 links a second, one PoP is stuck and one keeps up
    interval: 1m
    input_series:
      - {series: 'edgehop_links_created_total', values: 0+60000x10}
      - {series: 'edgehop_fleet_connected{pop="lis"}', values: 1x10}
      - {series: 'edgehop_fleet_lag{pop="lis"}', values: 0+60000x10}
      - {series: 'edgehop_fleet_connected{pop="nrt"}', values: 1x10}
      - {series: 'edgehop_fleet_lag{pop="nrt"}', values: 200x10}
    alert_rule_test:
      - eval_time: 10m
        alertname: EdgehopPoPBehind
        exp_alerts:
          - exp_labels: {severity: critical, pop: lis}
            exp_annotations: {summary: "The PoP lis is connected, but does not confirm changes."}

  - name: one PoP reloads three times, and one twice
    interval: 1m
    input_series:
      - {series: 'edgehop_pop_reloads_total{instance="lis"}', values: 0x55 1 2 3 3 3}
      - {series: 'edgehop_pop_reloads_total{instance="nrt"}', values: 0x55 1 2 2 2 2}
    alert_rule_test:
      - eval_time: 1h
        alertname: EdgehopPoPReloading
        exp_alerts:
          - exp_labels: {severity: warning, instance: lis}
            exp_annotations: {summary: "lis keeps dropping all that it holds."}

  - name: one node fails requests, and one refuses them
    interval: 1m
    input_series:
      - {series: 'edgehop_api_request_seconds_count{instance="a", status="201"}', values: 0+80x15}
      - {series: 'edgehop_api_request_seconds_count{instance="a", status="500"}', values: 0+20x15}
      - {series: 'edgehop_api_request_seconds_count{instance="b", status="422"}', values: 0+100x15}
    alert_rule_test:
      - eval_time: 15m
        alertname: EdgehopAPIFailing
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a fails 20% of API requests."}

  - name: a blocklist fails for hours
    interval: 1m
    input_series:
      - {series: 'edgehop_blocklists_failing', values: 1x370}
    alert_rule_test:
      - {eval_time: 5h, alertname: EdgehopBlocklistStale}
      - eval_time: 370m
        alertname: EdgehopBlocklistStale
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "A subscribed blocklist cannot be refreshed."}

  - name: reports are turned away
    interval: 1m
    input_series:
      - {series: 'edgehop_reports_refused_total', values: 2 2 3}
    alert_rule_test:
      - {eval_time: 1m, alertname: EdgehopReviewQueueFull}
      - eval_time: 2m
        alertname: EdgehopReviewQueueFull
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Visitors' reports are being turned away."}

  - name: a webhook gives an event up, and later misses one
    interval: 1m
    input_series:
      - {series: 'edgehop_webhook_abandoned_total', values: 0 1x50}
      - {series: 'edgehop_webhook_missed_total', values: 0x45 1x5}
    alert_rule_test:
      - eval_time: 2m
        alertname: EdgehopWebhookEventsLost
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "A webhook has lost events."}
      - {eval_time: 40m, alertname: EdgehopWebhookEventsLost}
      - eval_time: 50m
        alertname: EdgehopWebhookEventsLost
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "A webhook has lost events."}

  - name: a spool fills, and then drops clicks
    interval: 1m
    input_series:
      - {series: 'edgehop_pop_spool_bytes{instance="lis"}', values: 200000000x10}
      - {series: 'edgehop_pop_spool_bytes{instance="nrt"}', values: 100000000x10}
      - {series: 'edgehop_pop_clicks_dropped_total{instance="lis", reason="spool_full"}', values: 0x9 50}
      - {series: 'edgehop_pop_clicks_dropped_total{instance="lis", reason="queue_full"}', values: 4x10}
    alert_rule_test:
      - eval_time: 10m
        alertname: EdgehopSpoolFilling
        exp_alerts:
          - exp_labels: {severity: warning, instance: lis}
            exp_annotations: {summary: "The spool of clicks at lis is over half full."}
      - eval_time: 10m
        alertname: EdgehopClicksDropped
        exp_alerts:
          - exp_labels: {severity: warning, instance: lis, reason: spool_full}
            exp_annotations: {summary: "lis has dropped clicks (spool_full)."}

  - name: counting falls behind
    interval: 1m
    input_series:
      - {series: 'edgehop_clicks_behind_seconds', values: 0+60x20}
    alert_rule_test:
      - {eval_time: 12m, alertname: EdgehopCountingBehind}
      - eval_time: 20m
        alertname: EdgehopCountingBehind
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Clicks wait over five minutes to be counted."}

  - name: the archive fails once, and later for good
    interval: 1m
    input_series:
      - {series: 'edgehop_archive_failures_total', values: 0 1x29 2+1x20}
    alert_rule_test:
      - {eval_time: 18m, alertname: EdgehopArchiveFailing}
      - eval_time: 50m
        alertname: EdgehopArchiveFailing
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The archive of raw clicks cannot be written."}

  - name: one disk is low, one fills fast, one fills slowly, and one has only just been seen
    interval: 1m
    input_series:
      - {series: 'edgehop_disk_size_bytes{instance="low"}', values: 100000x70}
      - {series: 'edgehop_disk_free_bytes{instance="low"}', values: 9000x70}
      - {series: 'edgehop_disk_size_bytes{instance="fast"}', values: 100000x70}
      - {series: 'edgehop_disk_free_bytes{instance="fast"}', values: 90000-100x70}
      - {series: 'edgehop_disk_size_bytes{instance="slow"}', values: 100000x70}
      - {series: 'edgehop_disk_free_bytes{instance="slow"}', values: 20000-10x70}
      - {series: 'edgehop_disk_size_bytes{instance="new"}', values: _x60 100000x10}
      - {series: 'edgehop_disk_free_bytes{instance="new"}', values: _x60 90000-100x10}
    alert_rule_test:
      - eval_time: 70m
        alertname: EdgehopDiskFilling
        exp_alerts:
          - exp_labels: {severity: warning, instance: low}
            exp_annotations: {summary: "The disk of low will soon be full."}
          - exp_labels: {severity: warning, instance: fast}
            exp_annotations: {summary: "The disk of fast will soon be full."}

  - name: one PoP loses a peer, and another only briefly
    interval: 1m
    input_series:
      - {series: 'edgehop_pop_peers_unheard{instance="a"}', values: 1x6}
      - {series: 'edgehop_pop_peers_unheard{instance="b"}', values: 0 0 0 0 0 1 1}
    alert_rule_test:
      - eval_time: 6m
        alertname: EdgehopPeerUnheard
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a gets no answer from some other PoP."}

  - name: one disk stays full, and another has room again
    interval: 1m
    input_series:
      - {series: 'edgehop_disk_full{instance="a"}', values: 0 1 1}
      - {series: 'edgehop_disk_full{instance="b"}', values: 0 1 0}
    alert_rule_test:
      - eval_time: 2m
        alertname: EdgehopDiskFull
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "The disk of a is full."}

  - name: one replica is down, one was for a while, and one keeps up
    interval: 1m
    input_series:
      - {series: 'edgehop_replica_lag_seconds{instance="a"}', values: 0+60x10}
      - {series: 'edgehop_replica_lag_seconds{instance="b"}', values: 1 1 1 1 1 1 60 120 180 1 1}
      - {series: 'edgehop_replica_lag_seconds{instance="c"}', values: 1x10}
    alert_rule_test:
      - eval_time: 10m
        alertname: EdgehopReplicaBehind
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "The replica of a is 10m 0s behind."}
