# A job for 128 hosts that is small enough for ns-3.
workloads:
  - {name: gpt, kind: training, model: {layers: 16, hidden: 1024}, pp: 8, dp: 16, global-batch: 256}
