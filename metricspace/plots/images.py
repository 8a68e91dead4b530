"""Figures as image files, through Kaleido, which is optional."""

from metricspace.errors import UnavailableError
from metricspace.plots.base import PlotlyFigure

IMAGE_FORMATS = ("pdf", "svg", "png")
PNG_SCALE = 3  # about 300 dots per inch across a page


def to_image(figure: PlotlyFigure, image_format: str) -> bytes:
    """Render a figure in a headless Chrome or Chromium, with no request to the internet."""
    needs = f"Saving a figure as {image_format.upper()} needs"
    try:
        import kaleido
        from kaleido.errors import ChromeNotFoundError
    except ImportError:
        raise UnavailableError(
            f'{needs} Kaleido 1.0 or later. Run: pip install "metricspace-explorer[images]". '
            "Or save it as .html, which needs nothing."
        ) from None
    options = {
        "format": image_format,
        "width": figure.layout.width,
        "height": figure.layout.height,
        "scale": PNG_SCALE if image_format == "png" else 1,
    }
    try:
        # By default Kaleido loads MathJax from the internet, and reads "$" in names as math.
        return kaleido.calc_fig_sync(figure.to_dict(), options, kopts={"mathjax": False})
    except ChromeNotFoundError:
        raise UnavailableError(
            f"{needs} Chrome or Chromium. Install one, or run: kaleido_get_chrome"
        ) from None
