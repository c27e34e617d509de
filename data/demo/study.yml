# Simulated by data/simulate.py. The apps and the quoted figure are made up.
name: demo
title: Energy estimates of two photo apps against weighed meals
simulated: true

reference:
  name: Simulated canteen meals
  standard: weighed food records
  year: 2026

data:
  file: meals.csv
  resample_by: occasion
  category: food_category

nouns:
  observation: eating occasion
  cluster: eating occasion

outcomes:
  energy: {unit: kcal, floor: 5, floor_prespecified: true, reference: weighed_kcal}

methods:
  app_a:
    label: App A
    provenance: independent
    estimates: {energy: a_kcal}
  app_b:
    label: App B
    provenance: vendor
    estimates: {energy: b_kcal}

published:
  - {method: App B, outcome: energy, mape: 9.5, provenance: vendor,
     source: simulated white paper, standard: menu labels, n: 500, year: 2025}
