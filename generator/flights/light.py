"""Sun and weather."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import numpy as np
from astral import Observer, sun

from generator.arrays import Floats
from generator.scenes.scene import Site, Weather

WEATHERS: dict[Weather, float] = {"clear": 0.5, "overcast": 0.3, "haze": 0.1, "wet": 0.1}  # and their shares
_SUN_TO_SKY = {"clear": (4, 14), "haze": (1, 3), "overcast": (0, 0), "wet": (0, 0)}
_BAKED = 0.3  # a scan's pictures are already sunlit, so little more is added


@dataclass(frozen=True)
class Light:
    weather: Weather
    time: datetime
    to_sun: Floats  # (3,), a unit vector
    sun: float  # irradiance
    sky: float  # radiance
    visibility_m: float | None  # in haze

    def exposed(self, openness: float, sunlit: float) -> "Light":
        """Scaled as a camera would expose it, for a surface with these shares of the sky and the sun."""
        brightness = self.ambient(openness) + self.sun * sunlit / np.pi
        return replace(self, sun=self.sun / brightness, sky=self.sky / brightness)

    def ambient(self, openness: float) -> float:
        """The sky's light, and an estimate of what bounces off whatever hides the rest of it."""
        return self.sky * openness + (1 - openness) * 0.25 * (self.sky + 0.3 * self.sun / np.pi)


def to_sun(site: Site, time: datetime) -> Floats:
    observer = Observer(site.latitude, site.longitude)
    zenith, azimuth = np.radians(sun.zenith_and_azimuth(observer, time.astimezone(UTC)))
    bearing = azimuth + np.radians(site.north_deg)
    return np.array([np.sin(zenith) * np.sin(bearing), np.sin(zenith) * np.cos(bearing), np.cos(zenith)])


def draw_light(
    site: Site, time: datetime | None, weather: Weather, baked: bool, rng: np.random.Generator
) -> Light:
    """With no time given, some moment of the year when the sun is well up."""
    while time is None:  # every place on earth has a sun above 12 degrees for months
        moment = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(minutes=int(rng.integers(365 * 24 * 60)))
        time = moment if to_sun(site, moment)[2] > 0.2 else None
    strength = rng.uniform(*_SUN_TO_SKY[weather]) * (_BAKED if baked else 1)
    visibility_m = rng.uniform(200, 1000) if weather == "haze" else None
    return Light(weather, time, to_sun(site, time), strength, 1, visibility_m)
