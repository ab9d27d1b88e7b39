"""Percentages and p-values in words."""

import numpy as np


def percent(share: float) -> str:
    """`31%`, `4.0%`."""
    return "–" if np.isnan(share) else f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"


def percent_change(change: float) -> str:
    """`+0.4%`, `−1.2%`."""
    return f"{round(change, 3) + 0.0:+.1%}".replace("-", "−")


def percent_with_error(share: float, error: float) -> str:
    """`0.42 ± 0.03`, to the error's precision and without the sign."""
    digits = int(np.clip(-np.floor(np.log10(max(100 * error, 1e-6) / 2)), 0, 5))
    return f"{100 * share:.{digits}f} ± {100 * error:.{digits}f}"


def p_value_text(p_value: float, least: float = 0.001) -> str:
    return f"<\u00a0{least:g}" if p_value < least else f"{p_value:.2g}"
