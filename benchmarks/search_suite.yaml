format: 1
title: Short scenes for the search benchmark
parameters:
  ego_mps: ${$speed_kph / 3.6}
  closing_mps: ${$ego_mps * (1 - $lead_share)}
templates:
  - &track
    map: track
    step_s: 0.1
    scenery: false
    duration_s: 6
    # With ideal sensors a run is an error if the laser reads as blocked, as it does 0.3 m from a car.
    errors: {odometry: {gyro_noise_dps: 0.1}}
    ego: {speed_kph: $speed_kph, driver: true}
    environment: {friction: $friction}
    vehicle: {brakes: {delay_s: $delay_s}}
    target: car
families:
  - name: slower_car
    sweep:
      speed_kph: [30, 80]
      lead_share: [0, 0.5]
      spare_s: [0.3, 1.2]
      right_m: [-1.5, 1.5]
      friction: [0.7, 1.0]
      delay_s: [0.05, 0.25]
    criteria: {braking: any}
    scene:
      <<: *track
      end_when: [{ego_no_faster: true}, {ego_stopped_s: 0}]
      actors:
        - name: car
          gap_m: ${pow($closing_mps, 2) / 14 + $closing_mps * ($spare_s + 0.4)}
          right_m: $right_m
          speed_kph: ${$speed_kph * $lead_share}
  - name: braking_car
    sweep:
      speed_kph: [30, 70]
      headway_s: [0.7, 1.6]
      lead_mps2: [3, 8]
      right_m: [-1.5, 1.5]
      friction: [0.7, 1.0]
      delay_s: [0.05, 0.25]
    scene:
      <<: *track
      duration_s: 8
      end_when: [{ego_stopped_s: 0}]
      actors:
        - name: car
          gap_m: ${$headway_s * $ego_mps}
          right_m: $right_m
          speed_kph: $speed_kph
          events: [{when: {time_s: 0}, speed: {to_kph: 0, rate_mps2: $lead_mps2}}]
    criteria: {braking: any}
  - name: parked_car
    sweep:
      speed_kph: [20, 60]
      spare_s: [0.6, 1.2]
      right_m: [2.4, 4.5]
      friction: [0.85, 0.95]
      delay_s: [0.05, 0.15]
    criteria: {braking: never}
    scene:
      <<: *track
      duration_s: 4
      end_when: [{ego_stopped_s: 0}, {travelled_m: "${$gap_m + 3}"}]
      actors: [{name: car, gap_m: $gap_m, right_m: $right_m}]
    parameters:
      gap_m: ${pow($ego_mps, 2) / 14 + $ego_mps * ($spare_s + 0.4)}
