name: hemifield-speed-limits
finding:
  claim: A second target lowers the speed limit if it is on the same side, and hardly if it is on the other.
  topic: Hemifields
  citation: Holcombe & Chen (2012), Cognition 123, 218–228; Chen, Howe & Holcombe (2013)
  evidence: Read in their abstract for the Vision Sciences Society (2012), and in Holcombe's open book. Directions only.
  guessed: All sizes, and the criterion.
  measure: speed_limit
  by: targets
  shows:
    - says: The limit with both sides over that with the same side
      statistic: ratio
      of: {both sides: 1, same side: -1}
      at_least: 1.1
    - says: The cost on the other side, less half of that on the same side
      of: {one: 0.5, both sides: -1, same side: 0.5}
      at_most: 0
  model_scenes: 200
design:
  arena_deg: [22, 22]
  objects: {size_deg: 1}
  motion: orbit
  orbits: {radii_deg: 2.5, centres_deg: [[-6, 6], [6, 6], [-6, -6], [6, -6]], objects_each: 2}
  load: 2
  speed_rev_s: 0.3
  duration_s: 4
  practice_scenes: 2
procedure:
  central_fixation: requeue
  response: pick
  # Following just one of two targets gives 0.75. The criterion is halfway from that to perfect.
  adaptive_speed: {adapt: quest, accuracy: 0.875, trials: 60, speed_range: [0.2, 4], main_blocks: false}
conditions:
  targets:
    one: {design: {load: 1}}
    both sides: {design: {target_regions: bilateral}}
    same side: {design: {target_regions: unilateral}}
