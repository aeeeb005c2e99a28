name: position-lag
finding:
  claim: The reported position of a target lags behind it, and more so with more targets.
  topic: What is known of a target
  citation: Howard & Holcombe (2008); Howard, Masom & Holcombe (2011)
  evidence: Read in the source of Holcombe's open book. The later paper's abstract has 10 to 70 ms, so the bounds span both papers.
  guessed: The whole stimulus.
  contested: The 2011 paper found no clear effect of load, and Iordanescu, Grabowecky & Suzuki (2009) found a lead.
  measure: position_lag
  by: targets
  people: {1: 40, 2: 50, 4: 90}
  shows:
    - {says: The lag with 1 target, of: {1: 1}, at_least: 10, at_most: 180}
    - {says: The lag with 4 targets, of: {4: 1}, at_least: 10, at_most: 180}
    - {says: The rise from 1 to 4 targets, of: {4: 1, 1: -1}, at_least: 10}
  model_scenes: 150
design:
  arena_deg: [20, 20]
  objects: {size_deg: 1}
  speed_deg_s: 5
  duration_s: 3
  scenes_per_condition: 50
  practice_scenes: 2
procedure: {central_fixation: requeue, response: locate}
conditions:
  targets:
    1: {design: {load: 1, nontargets: 7}}
    2: {design: {load: 2, nontargets: 6}}
    4: {design: {load: 4, nontargets: 4}}
