# Format 1, on simulated data. Never edit this folder: later releases must open it as it is.
name: released
title: A study in format 1
authors: [First author, {name: Second author, affiliation: An institute}]
simulated: true
reference: {name: Simulated meals, standard: weighed records, year: 2026}
data:
  file: meals.csv
  decimal: point
  resample_by: person
  id: [person, item]
  weight: w
  missing: exclude
  missing_codes: [-99, unsure]
  real_values: [999]
outcomes:
  energy: {unit: kcal, floor: 5, floor_prespecified: true, reference: energy, label: Energy,
           equivalence_margin: 10, tolerance: 20}
methods:
  a: {label: App A, version: 1.10, year: 2027, provenance: independent, estimates: {energy: a_energy}}
  b: {provenance: vendor, estimates: {energy: b_energy}, units: {energy: kcal}, scale_checked: true,
      file: meals.csv, key: [person, item]}
published:
  - {method: b, outcome: energy, mape: 9.5, low: 8, high: 11, provenance: vendor, source: simulated}
conventions: {resamples: 200, confidence: 0.9, min_stratum: 10, seed: 3}
analyses: {comparator: a, sensitivity: false}
gates:
  - {method: a, outcome: energy, statistic: mape, bound: high, max: 25}
nouns: {observation: dish, cluster: [person, people]}
report: {paper: letter, line_numbers: true}
