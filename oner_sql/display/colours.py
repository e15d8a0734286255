"""One colour per class, the same in plots and pages."""

import colorsys

# The Okabe and Ito palette, which stays distinct under colour blindness.
_PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#777777")
_GOLDEN_TURN = 0.381966
_SATURATION = 0.6


def colours(count: int) -> list[str]:
    """Return that many colours that are easy to tell apart."""
    if count <= len(_PALETTE):
        return list(_PALETTE[:count])
    return [_generated(position) for position in range(count)]


def _generated(position: int) -> str:
    """Return a colour whose hue and lightness are both far from those of its neighbours."""
    hue = position * _GOLDEN_TURN % 1
    lightness = 0.4 + 0.12 * (position % 3)
    rgb = colorsys.hls_to_rgb(hue, lightness, _SATURATION)
    return "#" + bytes(round(255 * part) for part in rgb).hex()
