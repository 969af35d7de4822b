# landmarks-alone without its landmarks: sim, scored on the moving average of its policy.
extends: [no-landmarks.yaml, cpu]
objectives: {restoration: null}
