format: 1
title: UN Regulation No. 152, passenger car (M1) in running order

parameters:
  ego_width: 2.163
  ego_mps: ${$speed_kph / 3.6}
  start_ttc: 5
  target_kph: 0
  closing_kph: ${$speed_kph - $target_kph}
  gap: ${$closing_kph / 3.6 * $start_ttc}
  # A crossing target starts so far out that an unbraked ego meets it with the middle of its front.
  start_right: ${$crossing_kph / 3.6 * $start_ttc}
  limit_kph:
    of: $closing_kph
    up_to: {42: 0, 45: 15, 50: 25, 55: 30, 60: 35}

templates:
  - &track
    map: track
    scenery: false
    duration_s: 20
    target: target
    ego:
      size: {length_m: 4.792, width_m: $ego_width, height_m: 1.488}
      at: {road: 1, lane: -1, s_m: 20}
      speed_kph: $speed_kph
      driver: true
    end_when: [{ego_stopped_s: 0}, {ego_no_faster: true}, {passed_m: 0}]
  - &car
    <<: *track
    actors:
      - name: target
        size: {length_m: 4.023, width_m: 1.712, height_m: 1.427}
        gap_m: $gap
        speed_kph: $target_kph
  - &crossing {name: target, gap_m: $gap, right_m: $start_right, heading_deg: -90, speed_kph: $crossing_kph}
  - &car_criteria {max_impact_kph: $limit_kph, min_demand_mps2: 5, warning_lead_s: 0.8}
  - &crossing_criteria {max_impact_kph: $limit_kph, min_demand_mps2: 5, warning_lead_s: 0}

families:
  - name: stationary_car
    title: A car stands in the lane
    sweep:
      speed_kph: [{from: 10, to: 40, step: 5}, 42, {from: 45, to: 60, step: 5}]
    criteria: *car_criteria
    scene: *car

  - name: moving_car
    title: A car ahead drives at 20 km/h
    sweep:
      speed_kph: {from: 30, to: 60, step: 5}
    parameters: {target_kph: 20}
    criteria: *car_criteria
    scene: *car

  - name: pedestrian
    title: A child crosses from the right at 5 km/h
    sweep:
      speed_kph: [{from: 20, to: 40, step: 5}, 42, {from: 45, to: 60, step: 5}]
    parameters: {crossing_kph: 5}
    criteria: *crossing_criteria
    scene:
      <<: *track
      actors:
        - <<: *crossing
          blueprint: walker.pedestrian.0048
          size: {length_m: 0.711, width_m: 0.298, height_m: 1.154}

  - name: bicycle
    title: A cyclist crosses from the right at 15 km/h
    sweep:
      speed_kph: {from: 20, to: 60, step: 5}
    parameters:
      crossing_kph: 15
      limit_kph:
        of: $speed_kph
        up_to: {40: 0, 45: 25, 50: 30, 55: 35, 60: 40}
    criteria: *crossing_criteria
    scene:
      <<: *track
      actors:
        - <<: *crossing
          blueprint: vehicle.gazelle.omafiets
          size: {length_m: 1.89, width_m: 0.5, height_m: 1.8}
