"""Makes up a table of flights, so that the example needs no download."""

import numpy as np
import pandas as pd

CARRIERS = {"Albatross": -0.9, "Heron": -0.2, "Kestrel": 0.3, "Puffin": 1.0}
AIRPORTS = {"Bay": -0.6, "Cape": -0.2, "Dale": 0.0, "Fjord": 0.3, "Glen": 0.7}
WEATHER = {"clear": -0.6, "rain": 0.2, "fog": 0.7, "snow": 1.3}


def load_flights(count=5000):
    rng = np.random.default_rng(0)
    flights = pd.DataFrame(
        {
            "carrier": rng.choice(list(CARRIERS), count),
            "origin": rng.choice(list(AIRPORTS), count),
            "destination": rng.choice(list(AIRPORTS), count),
            "weather": rng.choice(list(WEATHER), count, p=[0.55, 0.25, 0.1, 0.1]),
            "month": rng.integers(1, 13, count),
            "weekday": rng.integers(1, 8, count),
            "hour": rng.integers(5, 24, count),
            "distance": rng.integers(200, 3000, count),
            "seats": rng.integers(70, 240, count),
        }
    )
    risk = (
        flights["carrier"].map(CARRIERS)
        + flights["origin"].map(AIRPORTS)
        + flights["destination"].map(AIRPORTS) / 2
        + flights["weather"].map(WEATHER)
        + (flights["hour"] - 14) / 8
    )
    flights["late"] = (risk + rng.logistic(size=count) > 0.8).astype(int)
    return flights
