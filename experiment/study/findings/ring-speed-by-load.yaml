name: ring-speed-by-load
finding:
  claim: Load lowers the speed limit even with only two objects on each ring.
  topic: Rings
  citation: Holcombe & Chen (2012), Cognition 123, 218–228; Holcombe's abstract for the Vision Sciences Society (2014)
  evidence: Computed from Holcombe's public data, of 6 people.
  guessed: The innermost radius and the objects' size. The other radii are from a sister experiment.
  measure: speed_limit
  by: load
  people: {1: 2.277, 2: 1.750, 3: 1.333}
  shows:
    - {says: The limit with 1 target over that with 3, statistic: ratio, of: {1: 1, 3: -1}, times_people: [0.5, 2]}
design:
  arena_deg: [25.5, 25.5]
  objects: {size_deg: 0.8}
  motion: orbit
  orbits: {radii_deg: [1.5, 4.5, 12], objects_each: 2}
  load: [1, 2, 3]
  speed_rev_s: 0.4
  duration_s: 3.4
procedure:
  central_fixation: requeue
  response: pick
  # People's limits are for this criterion. With 2 targets, following just one reaches it, so `shows` omits that load.
  adaptive_speed: {adapt: quest, accuracy: 0.75, trials: 60, speed_range: [0.2, 4.5], main_blocks: false}
