"""The colours of the layout views. All are light enough to carry black labels, in either theme."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Palette = NDArray[np.uint8]
"""RGB by [colour, channel]."""

HUES = np.array(
    [
        [70, 170, 233],  # sky blue
        [230, 150, 0],  # orange
        [0, 158, 115],  # bluish green
        [235, 220, 40],  # yellow
        [204, 110, 162],  # reddish purple
        [213, 84, 20],  # vermilion
        [98, 104, 214],  # indigo
        [150, 115, 80],  # brown
    ]
)
"""After Okabe and Ito's set for colour-blind readers, with indigo for a blue whose tints would be sky blue.

Tinted, green and purple both look grey without red-green vision, so they are not neighbours or both in the first four.
"""

RAMP = np.array([[250, 240, 140], [160, 220, 110], [80, 195, 160], [85, 155, 200], [145, 125, 205]])
"""Yellow to violet with falling lightness, as in viridis, so that order shows without any sense of hue."""

LONGEST_RAMP = 256

NEUTRAL: Palette = np.array([[225, 225, 225]], dtype=np.uint8)

MIDDLE_STRENGTH, WIDEST_SPREAD, LARGEST_STEP = 0.62, 0.6, 0.12


def tinted(hues: ArrayLike, strengths: ArrayLike) -> Palette:
    """Each numbered hue mixed with white, from none of the hue at strength 0 to all of it at 1."""
    full = HUES[np.asarray(hues) % len(HUES)]
    mixed: NDArray[np.float64] = 255 + (full - 255) * np.asarray(strengths)[..., np.newaxis]
    return np.rint(mixed).astype(np.uint8).reshape(-1, 3)


def shaded_hues(hues: int, shades: int = 1) -> Palette:
    """Colour `hue * shades + shade`, with the shades from pale to deep."""
    spread = min(WIDEST_SPREAD, LARGEST_STEP * (shades - 1))
    strengths = MIDDLE_STRENGTH + np.linspace(-spread / 2, spread / 2, shades)
    return tinted(np.arange(hues)[:, np.newaxis], strengths)


def ramp(count: int) -> Palette:
    """Colours in a clear order."""
    stops = np.linspace(0, count - 1, len(RAMP)) if count > 1 else np.arange(len(RAMP))
    channels = [np.interp(np.arange(count), stops, channel) for channel in RAMP.T]
    return np.rint(np.stack(channels, axis=1)).astype(np.uint8)


def css_colour(colour: Palette) -> str:
    return "#" + colour.tobytes().hex()
