# The figures are those of Vector Informatik's scenario files for the protocol (vectorgrp/OSC-NCAP-scenarios).
format: 1
title: Euro NCAP 2026 frontal collisions, standard range

parameters:
  ego_length: 4.358
  ego_width: 1.815
  ego_mps: ${$speed_kph / 3.6}
  target_mps: ${$target_kph / 3.6}
  target_mps2: ${pow($target_mps, 2) / (2 * $run_up_m)}
  # The impact location is a percentage of the ego's width, from its right side.
  impact_right: ${(0.5 - $location / 100) * $ego_width}
  # Rear axles 5 s of ego travel apart, but no more than 5 s of closing once that is above 25 m.
  rear_gap: ${min(5 * $ego_mps - 4.212, max(5 * ($ego_mps - $target_mps), 25))}
  # A crossing target starts start_m from the ego's centre line, and is at full speed for its last steady_m.
  # Its middle is past_m beyond the point of it that is aimed at the impact location.
  side: 1
  wait_s: 1
  path_m: ${$start_m - $side * $impact_right + $past_m}
  run_up_m: ${$path_m - $steady_m}
  crossing_gap: ${$ego_mps * ($wait_s + ($path_m + $run_up_m) / $target_mps)}
  start_right: ${$side * $start_m}
  crossing_deg: ${-90 * $side}
  # A target in the lane waits, gathers speed over run_up_m, and is hit steady_m later.
  along_gap: ${$ego_mps * ($wait_s + (2 * $run_up_m + $steady_m) / $target_mps) - $run_up_m - $steady_m}
  # Two cars stand nose to tail beside a cyclist's path: clear_m before it, and from steady_m outwards.
  clear_m: 1
  cars_from_m: $steady_m
  cars_deg: ${90 * $side}
  large_ahead: ${$ego_length / 2 + $crossing_gap - $clear_m - 1.82 / 2}
  small_ahead: ${$ego_length / 2 + $crossing_gap - $clear_m - 1.79 / 2}
  large_right: ${$side * ($cars_from_m + 4.418 / 2)}
  small_right: ${$side * ($cars_from_m + 6.796)}

templates:
  - &car {name: target, size: {length_m: 4.023, width_m: 1.712, height_m: 1.427}, right_m: $impact_right}
  - &adult {blueprint: walker.pedestrian.0015, size: {length_m: 0.6, width_m: 0.5, height_m: 1.8}}
  - &child {blueprint: walker.pedestrian.0048, size: {length_m: 0.711, width_m: 0.298, height_m: 1.154}}
  - &bicycle {blueprint: vehicle.gazelle.omafiets, size: {length_m: 1.89, width_m: 0.5, height_m: 1.2}}
  - &small {name: small car, blueprint: vehicle.seat.leon, size: {length_m: 4.316, width_m: 1.79, height_m: 1.48}}
  - &large {name: large car, blueprint: vehicle.seat.leon, size: {length_m: 4.418, width_m: 1.82, height_m: 1.533}}
  - &sets_off {when: {time_s: $wait_s}, speed: {to_kph: $target_kph, rate_mps2: $target_mps2}}
  - &crosser {name: target, gap_m: $crossing_gap, right_m: $start_right, heading_deg: $crossing_deg, events: [*sets_off]}
  - &in_lane {name: target, gap_m: $along_gap, right_m: $impact_right, events: [*sets_off]}
  - &track
    map: track
    scenery: false
    duration_s: 25
    target: target
    ego:
      blueprint: vehicle.seat.leon
      size: {length_m: $ego_length, width_m: $ego_width, height_m: 1.577}
      at: {road: 1, lane: -1, s_m: 20}
      speed_kph: $speed_kph
      driver: true
    end_when: [{ego_stopped_s: 0}, {ego_no_faster: true}, {passed_m: 0}]
  - &rear_end {<<: *track, actors: [{<<: *car, gap_m: $rear_gap, speed_kph: $target_kph}]}
  - &adult_crossing {<<: *track, actors: [{<<: [*crosser, *adult]}]}
  - &cyclist_crossing
    <<: *track
    actors:
      - {<<: [*crosser, *bicycle]}
      - {<<: *large, ahead_m: $large_ahead, right_m: $large_right, heading_deg: $cars_deg}
      - {<<: *small, ahead_m: $small_ahead, right_m: $small_right, heading_deg: $cars_deg}
  - &adult_ahead {<<: *track, actors: [{<<: [*in_lane, *adult]}]}
  - &cyclist_ahead {<<: *track, actors: [{<<: [*in_lane, *bicycle]}]}
  - &cyclist {wait_s: 0, past_m: -0.015}
  - &all_locations [0, 25, 50, 75, 100]
  - &town_speeds {from: 10, to: 60, step: 10}
  - &warning_speeds {from: 50, to: 80, step: 10}
  - &scored {score: ncap_2026}
  - &warning_scored {score: ncap_2026, warning_ttc_s: 1.7, max_impact_kph: $speed_kph}

families:
  - name: CCRs
    title: Car-to-car rear, stationary
    sweep: {speed_kph: {from: 10, to: 50, step: 10}, location: *all_locations}
    parameters: {target_kph: 0}
    criteria: *scored
    scene: *rear_end

  - name: CCRs_FCW
    title: Car-to-car rear, stationary, at the speeds of the warning test
    sweep: {speed_kph: {from: 60, to: 80, step: 10}, location: *all_locations}
    parameters: {target_kph: 0}
    criteria: *scored
    scene: *rear_end

  - name: CCRm
    title: Car-to-car rear, moving
    sweep: {speed_kph: {from: 30, to: 130, step: 10}, location: *all_locations}
    parameters:
      target_kph: ${max(20, $speed_kph - 60)}
    criteria: *scored
    scene: *rear_end

  - name: CCRb
    title: Car-to-car rear, braking at 4 m/s2 from a gap of 1 s
    sweep: {speed_kph: {from: 30, to: 80, step: 10}, location: *all_locations}
    parameters:
      braked_s: ${3 + $ego_mps / 4}
    criteria: *scored
    scene:
      <<: *track
      actors:
        - <<: *car
          gap_m: $ego_mps
          speed_kph: $speed_kph
          events: [{when: {time_s: 3}, speed: {to_kph: 2, rate_mps2: 4}}]
      end_when: [{ego_stopped_s: 0}, {time_s: $braked_s, ego_no_faster: true}]

  - name: CPNA
    title: An adult crosses from the near side at 5 km/h
    sweep: {speed_kph: *town_speeds, location: [25, 50, 75]}
    parameters: {target_kph: 5, start_m: 4, steady_m: 3, past_m: 0.06}
    criteria: *scored
    scene: *adult_crossing

  - name: CPFA
    title: An adult crosses from the far side at 8 km/h
    sweep: {speed_kph: *town_speeds, location: 50}
    parameters: {side: -1, target_kph: 8, start_m: 6, steady_m: 4.5, past_m: 0.06}
    criteria: *scored
    scene: *adult_crossing

  - name: CPNCO
    title: A child crosses from behind two parked cars at 5 km/h
    sweep: {speed_kph: *town_speeds, location: 50}
    parameters:
      target_kph: 5
      start_m: 4
      steady_m: 3
      past_m: 0.0405
      parked_right: ${$ego_width / 2 + 1 + 1.82 / 2}
      small_ahead: ${$ego_length / 2 + $crossing_gap - 1 - 4.316 / 2}
      large_ahead: ${$small_ahead - 4.316 / 2 - 1 - 4.418 / 2}
    criteria: *scored
    scene:
      <<: *track
      actors:
        - {<<: [*crosser, *child]}
        - {<<: *small, ahead_m: $small_ahead, right_m: $parked_right}
        - {<<: *large, ahead_m: $large_ahead, right_m: $parked_right}

  - name: CPLA
    title: An adult walks ahead at 5 km/h
    sweep: {speed_kph: *town_speeds, location: 50}
    parameters: {target_kph: 5, run_up_m: 1, steady_m: 10}
    criteria: *scored
    scene: *adult_ahead

  - name: CPLA_FCW
    title: An adult walks ahead at 5 km/h, warning test
    sweep: {speed_kph: *warning_speeds, location: 25}
    parameters: {target_kph: 5, run_up_m: 1, steady_m: 18}
    criteria: *warning_scored
    scene: *adult_ahead

  - name: CBNA
    title: A cyclist crosses from the near side at 15 km/h
    sweep: {speed_kph: *town_speeds, location: [50, 75]}
    parameters: {<<: *cyclist, target_kph: 15, start_m: 23.395, steady_m: 17}
    criteria: *scored
    scene: *cyclist_crossing

  - name: CBNAO
    title: A cyclist crosses from behind two parked cars at 10 km/h
    sweep: {speed_kph: *town_speeds, location: [50, 75]}
    parameters: {<<: *cyclist, target_kph: 10, start_m: 10.895, steady_m: 4.5, clear_m: 4.8, cars_from_m: 3.55}
    criteria: *scored
    scene: *cyclist_crossing

  - name: CBFA
    title: A cyclist crosses from the far side at 20 km/h
    sweep: {speed_kph: *town_speeds, location: [25, 50]}
    parameters: {<<: *cyclist, side: -1, target_kph: 20, start_m: 28.395, steady_m: 22}
    criteria: *scored
    scene: *cyclist_crossing

  - name: CBLA
    title: A cyclist rides ahead at 15 km/h
    sweep: {speed_kph: {from: 20, to: 60, step: 10}, location: 50}
    parameters: {target_kph: 15, run_up_m: 3.5, steady_m: 28}
    criteria: *scored
    scene: *cyclist_ahead

  - name: CBLA_FCW
    title: A cyclist rides ahead at 20 km/h, warning test
    sweep: {speed_kph: *warning_speeds, location: 25}
    parameters: {target_kph: 20, run_up_m: 6.2, steady_m: 28}
    criteria: *warning_scored
    scene: *cyclist_ahead
