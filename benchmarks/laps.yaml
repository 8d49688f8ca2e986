format: 1
title: Round and round a loop
map: bends
ego:
  blueprint: vehicle.tesla.model3
  speed_kph: 30
  driver: true
