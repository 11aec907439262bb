"""Pick the sensors that predict a machine's power draw, when a refit changes which ones do.

The readings are generated. Each row is predicted before it is learned.
"""

import random

from river import linear_model, metrics, preprocessing

import streamfeat

SENSORS = [f"sensor{i:02}" for i in range(16)]
PHASES = {"before the refit": ["sensor03", "sensor08"], "after the refit": ["sensor11", "sensor14"]}

selectors = {
    "remember all": streamfeat.FeatureSelector(k=2, target="number"),
    "half-life 200": streamfeat.FeatureSelector(k=2, target="number", half_life=200),
}
models = {
    name: selector | preprocessing.StandardScaler() | linear_model.LinearRegression()
    for name, selector in selectors.items()
}
rng = random.Random(0)
for phase, (first, second) in PHASES.items():
    errors = {name: metrics.MAE() for name in models}
    for _ in range(1500):
        readings = {sensor: rng.gauss(20, 1) for sensor in SENSORS}
        power = 3 * readings[first] - 2 * readings[second] + rng.gauss(0, 0.5)
        for name, model in models.items():
            errors[name].update(power, model.predict_one(readings))
            model.learn_one(readings, power)
    print(f"{phase}, power follows {first} and {second}")
    for name, selector in selectors.items():
        picks = " ".join(sorted(sensor for sensor, _ in selector.top_k()))
        print(f"  {name:<14} picks {picks}, mean error {errors[name].get():.2f}")
