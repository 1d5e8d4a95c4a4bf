# Alert rules on the metrics of `qwatt export prometheus`. The thresholds are a start; set your own.
groups:
  - name: qwatt
    rules:
      - alert: QwattDataStale
        expr: time() - qwatt_data_end_timestamp_seconds > 2 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The newest job that qwatt knows is over two days old, so its ingest or export has stopped.
      - alert: QwattMetricsMissing
        expr: absent(qwatt_data_end_timestamp_seconds)
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: No metrics from qwatt are being scraped.
      - alert: QwattWaitsJumped
        expr: >-
          qwatt_wait_p90_seconds > 3600
          and qwatt_wait_p90_seconds > 3 * quantile_over_time(0.5, qwatt_wait_p90_seconds[4w] offset 1w)
          and qwatt_started_jobs >= 30
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Waits in {{ $labels.partition }} are over three times as long as usual. See `qwatt show bottlenecks`.
      - alert: QwattEnergyWasted
        expr: qwatt_wasted_energy_joules / qwatt_job_energy_joules > 0.25 and qwatt_started_jobs >= 30
        for: 1h
        labels: {severity: info}
        annotations:
          summary: Failed jobs took over a quarter of the energy in {{ $labels.partition }}. See `qwatt show waste-owners`.
      - alert: QwattGpusUnused
        expr: qwatt_gpu_utilization_ratio < 0.2 and qwatt_unused_gpu_seconds > 100 * 3600
        for: 1h
        labels: {severity: info}
        annotations:
          summary: Jobs in {{ $labels.partition }} use under a fifth of the GPUs that they hold. See `qwatt show gpu-underuse`.
      - alert: QwattMetersSilent
        expr: qwatt_metered_ratio < 0.5 * quantile_over_time(0.5, qwatt_metered_ratio[4w] offset 1w)
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Far fewer jobs than usual in {{ $labels.partition }} have an energy reading.
