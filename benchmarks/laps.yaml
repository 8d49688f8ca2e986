format: 1
title: Round and round a loop behind another car
map: bends
ego:
  blueprint: vehicle.tesla.model3
  speed_kph: 30
  driver: true
actors:
  - name: lead
    blueprint: vehicle.audi.tt
    ahead_m: 45
    speed_kph: 30
