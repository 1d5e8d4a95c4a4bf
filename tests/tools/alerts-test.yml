# For `promtool test rules`. Two weeks in hours: in the last day, partition bad goes wrong in every way, and good does not.
rule_files: [alerts.yml]
evaluation_interval: 1h
tests:
  - interval: 1h
    input_series:
      - {series: qwatt_data_end_timestamp_seconds, values: 0+3600x240 864000x96}
      - {series: 'qwatt_started_jobs{partition="bad"}', values: 100x336}
      - {series: 'qwatt_started_jobs{partition="good"}', values: 100x336}
      - {series: 'qwatt_wait_p90_seconds{partition="bad"}', values: 2000x311 7000x24}
      - {series: 'qwatt_wait_p90_seconds{partition="good"}', values: 7000x336}
      - {series: 'qwatt_job_energy_joules{partition="bad"}', values: 100x336}
      - {series: 'qwatt_job_energy_joules{partition="good"}', values: 100x336}
      - {series: 'qwatt_wasted_energy_joules{partition="bad"}', values: 10x311 30x24}
      - {series: 'qwatt_wasted_energy_joules{partition="good"}', values: 10x336}
      - {series: 'qwatt_gpu_utilization_ratio{partition="bad"}', values: 0.6x311 0.1x24}
      - {series: 'qwatt_gpu_utilization_ratio{partition="good"}', values: 0.1x336}
      - {series: 'qwatt_unused_gpu_seconds{partition="bad"}', values: 400000x336}
      - {series: 'qwatt_unused_gpu_seconds{partition="good"}', values: 4000x336}
      - {series: 'qwatt_metered_ratio{partition="bad"}', values: 0.9x311 0.2x24}
      - {series: 'qwatt_metered_ratio{partition="good"}', values: 0x336}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 280h, exp_samples: []}
      - expr: count by (alertname, partition) (ALERTS{alertstate="firing"})
        eval_time: 330h
        exp_samples:
          - {labels: '{alertname="QwattDataStale"}', value: 1}
          - {labels: '{alertname="QwattWaitsJumped", partition="bad"}', value: 1}
          - {labels: '{alertname="QwattEnergyWasted", partition="bad"}', value: 1}
          - {labels: '{alertname="QwattGpusUnused", partition="bad"}', value: 1}
          - {labels: '{alertname="QwattMetersSilent", partition="bad"}', value: 1}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 350h
        exp_samples:
          - {labels: '{alertname="QwattMetricsMissing"}', value: 1}
