# A layer for 25,000 agent steps on walker, ball_in_cup and finger, which repeats each action half as often.
frames: 100k
when_task:
  finger-*: {frames: 50k}
