site_limits:
  workers: 4
  timeout: 30
