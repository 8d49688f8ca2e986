format: 1
title: Vans that stand
parameters:
  gap: ${$speed_kph / 3.6 * $headway_s}
  limit: {of: $speed_kph, up_to: {40: 0, 60: 20}}
families:
  - name: van
    sweep:
      speed_kph: {from: 36, to: 54, step: 18}
      headway_s: [1, 2]
    criteria: {max_impact_kph: $limit}
    scene:
      map: track
      scenery: false
      target: van
      end_when: [{ego_stopped_s: 0}]
      ego: {speed_kph: $speed_kph, driver: true}
      actors: [{name: van, blueprint: vehicle.mercedes.sprinter, gap_m: $gap}]
