# Simulated by data/simulate.py. The apps are made up.
name: nested
title: Energy and macronutrient estimates of two photo apps, item by item
simulated: true

reference:
  name: Simulated home meals
  standard: weighed food records
  year: 2026

data:
  file: items.csv
  resample_by: occasion
  category: food_category
  id: [occasion, item]

nouns:
  observation: food item
  cluster: eating occasion

outcomes:
  energy: {unit: kcal, floor: 5, reference: weighed_kcal, equivalence_margin: 10}
  protein: {unit: g, floor: 1, reference: weighed_protein}
  carbohydrate: {unit: g, floor: 1, reference: weighed_carbohydrate, tolerance: 10}
  fat: {unit: g, floor: 1, reference: weighed_fat}

methods:
  app_a:
    label: App A
    provenance: independent
    estimates: {energy: a_kcal, protein: a_protein, carbohydrate: a_carbohydrate, fat: a_fat}
  app_b:
    label: App B
    provenance: vendor
    estimates: {energy: b_kcal, protein: b_protein, carbohydrate: b_carbohydrate, fat: b_fat}
