format: 1
title: A standing start towards a parked car, which drives off after the stop
map: straight
duration_s: 30
ego:
  blueprint: vehicle.tesla.model3
actors:
  - name: parked car
    blueprint: vehicle.audi.tt
    ahead_m: 50
    events:
      - when: {ego_stopped_s: 1}
        speed: {to_kph: 60, rate_mps2: 3}
      - when: {gap_above_m: 40}
        end: true
