rule_files: [../../packaging/monitoring/prometheus-rules.yml]
tests:
  - interval: 1m
    input_series:
      # Universe 1 stays just within each threshold, and universe 2 just past it.
      - series: mayfly_memory_bytes{universe="1",scope="live"}
        values: 700x70
      - series: mayfly_memory_bytes{universe="2",scope="live"}
        values: 701x70
      - series: mayfly_memory_quota_bytes{universe="1",scope="live"}
        values: 1000x70
      - series: mayfly_memory_quota_bytes{universe="2",scope="live"}
        values: 1000x70
      - series: mayfly_requests_total{universe="1",scope="live",status="NoItemFound"}
        values: 0+4860x70
      - series: mayfly_requests_total{universe="1",scope="live",status="InvalidRequest"}
        values: 0+600x70
      - series: mayfly_requests_total{universe="1",scope="live",status="TotalRequestsOverLimit"}
        values: 0+540x70
      - series: mayfly_requests_total{universe="2",scope="live",status="Success"}
        values: 0+79x70
      - series: mayfly_requests_total{universe="2",scope="live",status="TotalMemoryOverLimit"}
        values: 0+10x70
      - series: mayfly_requests_total{universe="2",scope="live",status="TotalRequestsOverLimit"}
        values: 0+11x70
    promql_expr_test:
      - expr: count by (alertname, universe) (ALERTS{alertstate="firing"})
        eval_time: 65m
        exp_samples:
          - { labels: '{alertname="MayflyMemoryHigh",universe="2"}', value: 1 }
          - { labels: '{alertname="MayflyMemoryFull",universe="2"}', value: 1 }
          - { labels: '{alertname="MayflyRequestsFailing",universe="2"}', value: 1 }
          - { labels: '{alertname="MayflyRequestsThrottled",universe="2"}', value: 1 }
