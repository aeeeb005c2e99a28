name: frequency-limit-by-load
finding:
  claim: On crowded rings the limit falls steeply with load, from about 7 Hz to 4 Hz and under 3 Hz.
  topic: Rings
  citation: Holcombe & Chen (2013), Journal of Vision 13(1):12; Roudaia & Faubert (2017)
  evidence: >-
    Computed from Holcombe's public data with 9 objects a ring: 1 target from Experiment 1, 3 from Experiment 2,
    and 2 from both. The abstract has 7, 4 and 2.6 Hz.
  guessed: The innermost radius and the objects' size. The other radii are from a sister experiment.
  measure: speed_limit
  by: load
  people: {1: 0.754, 2: 0.455, 3: 0.258}
  shows:
    - {says: The limit with 1 target over that with 3, statistic: ratio, of: {1: 1, 3: -1}, times_people: [0.5, 2]}
  model_scenes: 200
design:
  arena_deg: [25.5, 25.5]
  objects: {size_deg: 0.8}
  motion: orbit
  orbits: {radii_deg: [1.5, 4.5, 12], objects_each: 9}
  load: [1, 2, 3]
  speed_rev_s: 0.1
  duration_s: 3.4
procedure:
  central_fixation: requeue
  response: pick
  # People's limits are for this criterion. With 2 targets, following just one reaches it, so `shows` omits that load.
  adaptive_speed: {adapt: quest, accuracy: 0.556, trials: 50, speed_range: [0.05, 2.4], main_blocks: false}
